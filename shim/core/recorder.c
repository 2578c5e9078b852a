#include "core/recorder.h"

#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "core/clock.h"
#include "core/looks.h"
#include "core/private.h"
#include "core/record_file.h"
#include "core/settings.h"
#include "core/sources.h"
#include "core/sys.h"

enum {
    /* Each segment adds a quarter to the record, up to this. */
    GROWTH_MAX_BYTES = 16 * 1024 * 1024,
    ENTRY_MAX_BYTES = 1024 * 1024 * 1024,
};

/* While the record is being made, the state is the tid of the thread that makes it. */
enum { CLOSED = 0, OPEN = -1, UNAVAILABLE = -2 };

static int state;
static pid_t owner_pid;
static struct record_header *header;

static size_t segment_count;
static struct record_segment *segments[RECORDER_MAX_SEGMENTS];
/* Fixed by the first thread that needs the segment, so that all who race make the same one. */
static uint32_t planned_bytes[RECORDER_MAX_SEGMENTS];
/* For each segment, the offset at which the search for free space starts. */
static uint32_t cursors[RECORDER_MAX_SEGMENTS];

static size_t round_up(size_t bytes, size_t unit)
{
    return bytes + -bytes % unit;
}

/* One compare-and-swap claims an entry and sets its size, so the segment can always be walked. */
static struct record_entry *claim(size_t index, uint32_t bytes)
{
    char *segment = (char *)__atomic_load_n(&segments[index], __ATOMIC_ACQUIRE);
    size_t segment_bytes = __atomic_load_n(&planned_bytes[index], __ATOMIC_RELAXED);
    size_t at = __atomic_load_n(&cursors[index], __ATOMIC_RELAXED);
    for (at = at ? at : RECORD_ENTRY_ALIGN; at + bytes <= segment_bytes;) {
        struct record_entry *entry = (struct record_entry *)(segment + at);
        uint32_t taken_bytes = 0;
        /* Relaxed: only `type` tells a reader that the entry has anything in it. */
        if (__atomic_compare_exchange_n(&entry->size_bytes, &taken_bytes, bytes, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
            __atomic_store_n(&cursors[index], (uint32_t)(at + bytes), __ATOMIC_RELAXED);
            return entry;
        }
        at += taken_bytes;
    }
    return NULL;
}

/* Relaxed: threads that race for a segment of a file store the same values in the same place. */
static void label_segment(struct record_segment *segment, size_t offset_bytes, uint32_t bytes)
{
    for (size_t i = 0; i < RECORD_MAGIC_BYTES; i++)
        __atomic_store_n(&segment->magic[i], RECORD_MAGIC[i], __ATOMIC_RELAXED);
    __atomic_store_n(&segment->version, RECORD_VERSION, __ATOMIC_RELAXED);
    __atomic_store_n(&segment->size_bytes, bytes, __ATOMIC_RELAXED);
    __atomic_store_n(&segment->offset_bytes, offset_bytes, __ATOMIC_RELAXED);
}

static uint32_t plan_segment(size_t index, size_t offset_bytes, size_t entry_bytes)
{
    size_t bytes = offset_bytes / 4 < GROWTH_MAX_BYTES ? offset_bytes / 4 : GROWTH_MAX_BYTES;
    if (bytes < RECORD_ENTRY_ALIGN + entry_bytes)
        bytes = RECORD_ENTRY_ALIGN + entry_bytes;
    uint32_t planned = 0;
    uint32_t mine = (uint32_t)round_up(bytes, RECORD_SEGMENT_ALIGN);
    bool won = __atomic_compare_exchange_n(&planned_bytes[index], &planned, mine, false,
                                           __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return won ? mine : planned;
}

/* Sees to it that segment `index` exists. Any number of threads may do so at once. */
static bool add_segment(size_t index, size_t entry_bytes)
{
    if (index == RECORDER_MAX_SEGMENTS)
        return false;
    uint64_t offset_bytes = 0;
    for (size_t i = 0; i < index; i++)
        offset_bytes += __atomic_load_n(&planned_bytes[i], __ATOMIC_RELAXED);
    uint32_t bytes = plan_segment(index, offset_bytes, entry_bytes);

    struct record_segment *segment = record_file_map(offset_bytes, bytes);
    bool is_in_file = segment != NULL;
    if (!is_in_file) {
        __atomic_fetch_or(&header->flags, RECORD_SPILLED, __ATOMIC_RELAXED);
        segment = private_map(bytes);
    }
    if (!segment)
        return false;
    label_segment(segment, offset_bytes, bytes);
    /* Release, all three: the segment is labelled before any reader or writer comes to it. */
    if (is_in_file)
        __atomic_compare_exchange_n(&header->size_bytes, &offset_bytes, offset_bytes + bytes, false,
                                    __ATOMIC_RELEASE, __ATOMIC_RELAXED);
    struct record_segment *none = NULL;
    if (!__atomic_compare_exchange_n(&segments[index], &none, segment, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE))
        sys_unmap(segment, bytes);
    __atomic_compare_exchange_n(&segment_count, &index, index + 1, false, __ATOMIC_RELEASE,
                                __ATOMIC_RELAXED);
    return true;
}

static bool make_record(void)
{
    struct record_segment *first = record_file_create(RECORD_SEGMENT_ALIGN);
    if (!first)
        first = private_map(RECORD_SEGMENT_ALIGN);
    if (!first)
        return false;
    label_segment(first, 0, RECORD_SEGMENT_ALIGN);
    segments[0] = first;
    planned_bytes[0] = RECORD_SEGMENT_ALIGN;

    struct record_header *made = (void *)claim(0, round_up(sizeof *made, RECORD_ENTRY_ALIGN));
    clock_start(&made->clock);
    made->size_bytes = RECORD_SEGMENT_ALIGN;
    made->exit_code = -1;
    made->pid = sys_getpid();
    recorder_publish(made, RECORD_HEADER, 0);
    /* Release: whoever sees either of them sees the header and the clock. */
    __atomic_store_n(&segment_count, 1, __ATOMIC_RELEASE);
    __atomic_store_n(&header, made, __ATOMIC_RELEASE);

    sources_record_opened();
    record_file_show(first, made);
    return true;
}

/*
 * Makes the record, or waits for the thread that is making it: the recorder's only wait. It ends,
 * since that thread has signals blocked and passes no cancellation point.
 */
static bool open_first(void)
{
    if (!shim_enabled() || !recorder_is_ours())
        return false;
    pid_t tid = sys_gettid();
    uint64_t mask = sys_block_signals(UINT64_MAX);
    int seen = CLOSED;
    /* Acquire and release: the record is whole before others see it open. */
    if (__atomic_compare_exchange_n(&state, &seen, tid, false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_ACQUIRE)) {
        seen = make_record() ? OPEN : UNAVAILABLE;
        __atomic_store_n(&state, seen, __ATOMIC_RELEASE);
    }
    sys_restore_signals(mask);
    while (seen > 0 && seen != tid) {
        sys_call(SYS_nanosleep, (long)&(struct timespec){.tv_nsec = 50000}, 0, 0, 0);
        seen = __atomic_load_n(&state, __ATOMIC_ACQUIRE);
    }
    return seen == OPEN || (seen == tid && header);
}

bool recorder_open(void)
{
    looks_keep_unless_looking();
    int seen = __atomic_load_n(&state, __ATOMIC_ACQUIRE);
    return seen == OPEN || (seen != UNAVAILABLE && open_first());
}

struct record_header *recorder_header(void)
{
    return __atomic_load_n(&header, __ATOMIC_ACQUIRE);
}

void *recorder_alloc(size_t bytes)
{
    if (!recorder_open())
        return NULL;
    clock_refine();
    while (bytes <= ENTRY_MAX_BYTES) {
        size_t count = __atomic_load_n(&segment_count, __ATOMIC_ACQUIRE);
        size_t entry_bytes = round_up(bytes ? bytes : 1, RECORD_ENTRY_ALIGN);
        struct record_entry *entry = claim(count - 1, (uint32_t)entry_bytes);
        if (entry)
            return entry;
        if (!add_segment(count, entry_bytes))
            break;
    }
    __atomic_fetch_add(&header->dropped_entries, 1, __ATOMIC_RELAXED);
    return NULL;
}

void recorder_publish(void *entry, unsigned type, size_t reset_from)
{
    struct record_entry *head = entry;
    head->reset_from = (uint16_t)reset_from;
    /* Release: a reader that sees the type sees what the entry was made with. */
    __atomic_store_n(&head->type, (uint16_t)type, __ATOMIC_RELEASE);
}

const struct record_segment *const *recorder_segments(size_t *count)
{
    *count = __atomic_load_n(&segment_count, __ATOMIC_ACQUIRE);
    return (const struct record_segment *const *)segments;
}

void recorder_visit(unsigned type, void (*visit)(void *entry, void *context), void *context)
{
    size_t count = __atomic_load_n(&segment_count, __ATOMIC_ACQUIRE);
    for (size_t i = 0; i < count; i++) {
        char *segment = (char *)__atomic_load_n(&segments[i], __ATOMIC_ACQUIRE);
        size_t segment_bytes = __atomic_load_n(&planned_bytes[i], __ATOMIC_RELAXED);
        for (size_t at = RECORD_ENTRY_ALIGN; at < segment_bytes;) {
            struct record_entry *entry = (struct record_entry *)(segment + at);
            unsigned found = __atomic_load_n(&entry->type, __ATOMIC_ACQUIRE);
            uint32_t bytes = __atomic_load_n(&entry->size_bytes, __ATOMIC_RELAXED);
            if (bytes == 0)
                break;
            if (found && (!type || found == type))
                visit(entry, context);
            at += bytes;
        }
    }
}

static void reset_entry(void *entry, void *unused)
{
    (void)unused;
    const struct record_entry *head = entry;
    if (head->reset_from)
        memset((char *)entry + head->reset_from, 0, head->size_bytes - head->reset_from);
}

void recorder_reset(void)
{
    recorder_visit(0, reset_entry, NULL);
}

/* Relaxed, here and below: all threads of a process store the same pid. */
void recorder_start_up(void)
{
    __atomic_store_n(&owner_pid, sys_getpid(), __ATOMIC_RELAXED);
}

bool recorder_is_ours(void)
{
    pid_t owner = __atomic_load_n(&owner_pid, __ATOMIC_RELAXED);
    return owner == 0 || owner == sys_getpid();
}

void recorder_pause(void)
{
    state = UNAVAILABLE;
}

void recorder_after_fork(void)
{
    /*
     * The segments are replaced by anonymous memory, not unmapped: a fork from a signal handler
     * returns into a hook that still uses them.
     */
    for (size_t i = 0; i < RECORDER_MAX_SEGMENTS && (planned_bytes[i] || segments[i]); i++) {
        if (segments[i] && planned_bytes[i])
            sys_map(segments[i], planned_bytes[i], MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
        segments[i] = NULL;
        planned_bytes[i] = cursors[i] = 0;
    }
    record_file_after_fork();
    segment_count = 0;
    header = NULL;
    recorder_start_up();
    state = CLOSED;
}
