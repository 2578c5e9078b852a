#include "command/live/sampled_process.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "command/machine/procfs.h"

enum { LIFE_CHECK_NS = 10 * 1000 * 1000 };

/* NULL unless it is a plain file of at least `*length` bytes, which becomes its length. */
static void *map_file(const char *path, size_t *length)
{
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return NULL;
    struct stat info;
    void *bytes = MAP_FAILED;
    if (fstat(fd, &info) == 0 && S_ISREG(info.st_mode) && (size_t)info.st_size >= *length) {
        *length = (size_t)info.st_size;
        bytes = mmap(NULL, *length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    }
    close(fd);
    return bytes == MAP_FAILED ? NULL : bytes;
}

static bool remap(struct subject *subject)
{
    size_t length = sizeof(struct record_segment);
    void *bytes = map_file(subject->path, &length);
    if (!bytes)
        return false;
    if (subject->bytes)
        munmap(subject->bytes, subject->length);
    subject->bytes = bytes;
    subject->length = length;
    return true;
}

void subject_end(struct subject *subject)
{
    if (subject->bytes)
        munmap(subject->bytes, subject->length);
    if (subject->shared_window)
        munmap(subject->shared_window, sizeof *subject->shared_window);
    pool_free(&subject->pool);
    *subject = (struct subject){.path = subject->path, .state = SUBJECT_OVER};
}

static struct record_region *find_region(void *context, uint32_t id)
{
    struct subject *subject = context;
    struct record_region *region = index_find(&subject->regions, hash_number(0, id), NULL, NULL);
    subject->is_behind |= !region;
    return region;
}

static void find_window(struct subject *subject, const struct record *record)
{
    const struct record_window *entry = record_first(record, RECORD_WINDOW, sizeof *entry);
    if (entry && entry->shared_file && !subject->shared_window) {
        char path[PATH_MAX];
        size_t length = sizeof *subject->shared_window;
        snprintf(path, sizeof path, "%s/" RECORD_WINDOW_FILE "%" PRIu64, subject->folder,
                 entry->shared_file);
        subject->shared_window = map_file(path, &length);
    }
    subject->window = subject->shared_window ? subject->shared_window
                      : entry                ? &entry->state
                                             : NULL;
}

static void index_entries(struct subject *subject, const struct record *record)
{
    struct list regions = record_entries(record, RECORD_REGION, sizeof(struct record_region));
    subject->regions = (struct index){0};
    for (size_t i = 0; i < regions.count; i++) {
        struct record_region *region = regions.items[i];
        index_add(&subject->pool, &subject->regions, hash_number(0, region->id), region);
    }
    subject->header = record->header;
    subject->threads = record_entries(record, RECORD_THREAD, sizeof(struct record_thread));
    subject->sampling.find_region = find_region;
    subject->sampling.context = subject;
    subject->is_behind = false;
    find_window(subject, record);
}

/* A process that was killed leaves its threads marked as live. */
static bool is_gone(struct subject *subject, const struct record_process *identity, pid_t own_pid)
{
    struct proc_state state;
    uint64_t now_ns = monotonic_ns();
    if (!subject->checked_ns) {
        subject->checked_ns = now_ns;
        return proc_locate(identity, own_pid, &subject->pid) == PROCESS_GONE;
    }
    if (identity->flags & RECORD_PROCESS_GONE)
        return true;
    if (!subject->pid || now_ns - subject->checked_ns < LIFE_CHECK_NS)
        return false;
    subject->checked_ns = now_ns;
    return !proc_read(subject->pid, &state) || state.has_ended;
}

void subject_refresh(struct subject *subject)
{
    if (subject->state == SUBJECT_OVER)
        return;
    bool has_grown =
        subject->state == SUBJECT_WAITING || subject->header->size_bytes > subject->length;
    subject->state = SUBJECT_WAITING;
    pool_free(&subject->pool);
    struct record record;
    if ((has_grown && !remap(subject)) ||
        record_from_bytes(&record, &subject->pool, subject->bytes, subject->length))
        return;

    const struct record_process *identity = record_first(&record, RECORD_PROCESS, sizeof *identity);
    if (!identity)
        return;
    if (strncmp(identity->run_id, subject->run_id, sizeof identity->run_id - 1) != 0 ||
        !proc_is_local(identity) || record.header->end == RECORD_END_EXIT ||
        is_gone(subject, identity, record.header->pid)) {
        subject_end(subject);
        return;
    }
    subject->sampling.entry =
        (void *)record_first(&record, RECORD_SAMPLER, sizeof *subject->sampling.entry);
    if (subject->sampling.entry && subject->sampling.entry->is_outside) {
        index_entries(subject, &record);
        subject->state = SUBJECT_SAMPLING;
    }
}

static bool knows_current_regions(struct subject *subject)
{
    for (size_t i = 0; i < subject->threads.count; i++) {
        const struct record_thread *thread = subject->threads.items[i];
        uint32_t id = __atomic_load_n(&thread->region, __ATOMIC_RELAXED);
        if (id)
            find_region(subject, id);
    }
    return !subject->is_behind;
}

void subject_sample(struct subject *subject, uint64_t elapsed_ns)
{
    if (subject->state == SUBJECT_SAMPLING && !knows_current_regions(subject))
        subject_refresh(subject);
    if (subject->state != SUBJECT_SAMPLING || subject->header->end != RECORD_END_NONE ||
        (subject->window &&
         !window_word_is_open(__atomic_load_n(&subject->window->word, __ATOMIC_RELAXED))))
        return;
    sampling_begin_round(&subject->sampling, elapsed_ns);
    for (size_t i = 0; i < subject->threads.count; i++)
        sampling_look(&subject->sampling, subject->threads.items[i]);
}
