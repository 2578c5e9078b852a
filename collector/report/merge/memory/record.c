/* Turns a record's readings of memory in use, and what NVML showed for it, into memory spans. */
#include "report/merge/memory/record.h"

#include <string.h>

#include "base/numbers.h"
#include "record/cuda.h"
#include "record/levels.h"
#include "record/trace.h"
#include "report/merge/parts.h"

static const char *const census_reasons[CENSUS_VERDICT_COUNT] = {
    [CENSUS_FOREIGN_PIDS] = REASON_FOREIGN_PIDS, [CENSUS_LISTED] = REASON_NOT_LISTED,
    [CENSUS_REFUSED] = REASON_NVML_REFUSED,      [CENSUS_NO_NVML] = REASON_NO_NVML,
    [CENSUS_NO_ANSWER] = REASON_NVML_SILENT,
};

struct profile_memory_span *memory_add_span(struct memory_merge *merge,
                                            struct profile_memory_span span, int64_t end_ns)
{
    if (span.start_ns < 0 || end_ns < span.start_ns)
        return NULL;
    span.process = merge->process->id;
    span.duration_ns = end_ns - span.start_ns;
    if (!memory_span_is_sane(&span))
        return NULL;
    struct pool *pool = merge->profile->pool;
    struct profile_memory_span *added = memcpy(pool_alloc(pool, sizeof span), &span, sizeof span);
    list_append(pool, &merge->profile->sharing.memory_spans, added);
    return added;
}

static int by_device_and_time(const void *left, const void *right)
{
    const struct record_level_entry *a = left, *b = right;
    int order = compare_numbers(a->uuid, b->uuid);
    return order ? order
                 : compare_numbers(profile_number(a->first_ns), profile_number(b->first_ns));
}

struct list memory_levels(const struct record *record, unsigned type)
{
    struct list pages = record_entries(record, type, sizeof(struct record_levels)), levels = {0};
    for (size_t i = 0; i < pages.count * LEVEL_PAGE_LEVELS; i++) {
        const struct record_levels *page = pages.items[i / LEVEL_PAGE_LEVELS];
        const struct record_level_entry *slot = &page->levels[i % LEVEL_PAGE_LEVELS];
        /* Acquire: pairs with the shim's store, when the record is a running process's. */
        uint64_t first_ns = __atomic_load_n(&slot->first_ns, __ATOMIC_ACQUIRE);
        if (!first_ns)
            continue;
        struct record_level_entry *level = pool_alloc(record->pool, sizeof *level);
        *level = (struct record_level_entry){
            first_ns,
            __atomic_load_n(&slot->last_ns, __ATOMIC_RELAXED),
            __atomic_load_n(&slot->bytes, __ATOMIC_RELAXED),
            __atomic_load_n(&slot->uuid, __ATOMIC_RELAXED),
            __atomic_load_n(&slot->number, __ATOMIC_RELAXED),
        };
        list_append(record->pool, &levels, level);
    }
    list_sort(record->pool, &levels, by_device_and_time);
    return levels;
}

static void merge_readings(struct memory_merge *merge)
{
    struct list levels = memory_levels(merge->record, RECORD_USED_LEVELS);
    struct profile_memory_span span = {.kind = MEMORY_IN_USE};
    int64_t lost_ns = INT64_MAX;
    for (size_t i = 0; i < levels.count; i++) {
        const struct record_level_entry *level = levels.items[i];
        const char *uuid = record_name(merge->record, level->uuid);
        if (compare_texts(uuid, span.device_uuid) != 0) {
            span.device_uuid = pool_text(merge->profile->pool, uuid);
            if (level->number > 1)
                lost_ns = lower(lost_ns, profile_number(level->first_ns));
        }
        span.start_ns = profile_number(level->first_ns);
        span.bytes = profile_number(level->bytes);
        memory_add_span(merge, span, profile_number(level->last_ns));
    }
    memory_add_span(merge, lost_readings(merge->process->id, lost_ns), lost_ns);
}

static void describe(struct pool *pool, const struct record_memory_sightings *census,
                     struct profile_memory_sighting *sighting)
{
    for (size_t i = 0; i < CENSUS_STRANGERS; i++) {
        const struct record_stranger *stranger = &census->strangers[i];
        if (stranger->pid != sighting->pid)
            continue;
        sighting->uid = stranger->uid < 0 ? PROFILE_NULL : stranger->uid;
        if (stranger->start_jiffies)
            sighting->start_jiffies = profile_number(stranger->start_jiffies);
        sighting->command = noted_command(pool, stranger->command, sizeof stranger->command);
    }
}

static void add_sighting(struct memory_merge *merge, const struct record_memory_sightings *census,
                         const struct record_census_note *note, struct profile_memory_span span)
{
    struct pool *pool = merge->profile->pool;
    struct profile_memory_sighting *sighting = shape_new(pool, &memory_sighting_shape);
    span.kind = MEMORY_LISTED;
    span.process = merge->process->id;
    /* Nobody cut an open note back once its process had gone. */
    span.duration_ns = lower(profile_number(note->last_ns),
                             higher(merge->process->last_ns, profile_number(census->read_ns))) -
                       span.start_ns;
    sighting->span = span;
    sighting->pid = note->pid;
    if (census->pid_namespace)
        sighting->pid_namespace = profile_number(census->pid_namespace);
    describe(pool, census, sighting);
    list_append(pool, &merge->profile->sharing.memory_sightings, sighting);
}

/* NVML knows which GPU a script means by a number. */
static void resolve_numbers(struct memory_merge *merge,
                            const struct record_memory_sightings *census, const struct list *waits)
{
    for (size_t gpu = 0; gpu < CENSUS_GPUS && *census->uuids[gpu]; gpu++) {
        const char *uuid = census->uuids[gpu];
        uint32_t key =
            gpu_key(pool_text_bytes(merge->record->pool, uuid, strnlen(uuid, CENSUS_UUID_BYTES)));
        for (size_t i = 0; i < waits->count; i++) {
            const struct list *asked = &((const struct profile_lock_span *)waits->items[i])->asked;
            for (size_t at = 0; at < asked->count; at++) {
                struct profile_gpu_key *its = asked->items[at];
                its->key = its->key == census->number_keys[gpu] ? key : its->key;
            }
        }
    }
}

static void merge_census(struct memory_merge *merge, const struct list *waits)
{
    const struct record_memory_sightings *census =
        record_first(merge->record, RECORD_MEMORY_SIGHTINGS, sizeof *census);
    uint32_t verdict = census ? census->verdict : CENSUS_NONE;
    if (verdict == CENSUS_NONE || verdict >= CENSUS_VERDICT_COUNT)
        return;
    resolve_numbers(merge, census, waits);
    const char *uuids[CENSUS_GPUS] = {0};
    for (size_t i = 0; i < CENSUS_NOTES && i < census->written; i++) {
        struct record_census_note note = census->notes[i];
        if (note.state == NOTE_NONE || note.gpu >= CENSUS_GPUS)
            continue;
        const char *uuid = census->uuids[note.gpu];
        if (!uuids[note.gpu])
            uuids[note.gpu] =
                pool_text_bytes(merge->profile->pool, uuid, strnlen(uuid, CENSUS_UUID_BYTES));
        struct profile_memory_span span = {MEMORY_IN_USE, .device_uuid = uuids[note.gpu],
                                           .start_ns = profile_number(note.first_ns),
                                           .bytes = profile_number(note.bytes)};
        if (note.pid) {
            add_sighting(merge, census, &note, span);
        } else {
            if (verdict == CENSUS_LISTED) {
                span.kind = MEMORY_UNLISTED;
                span.bytes = profile_number(note.others_bytes);
            }
            memory_add_span(merge, span, profile_number(note.last_ns));
        }
    }
    struct profile_memory_span span = {MEMORY_CENSUS, .start_ns = profile_number(census->first_ns),
                                       .bytes = profile_number(census->lost_bytes),
                                       .reason = REASON_MEMORY_BLURRED};
    if (memory_add_span(merge, span, profile_number(census->lost_ns)))
        span.start_ns = profile_number(census->lost_ns);
    span.bytes = PROFILE_NULL;
    span.reason = census_reasons[verdict];
    memory_add_span(merge, span,
                    higher(profile_number(census->looked_ns), merge->process->last_ns));
}

static bool ran_out(const struct record *record)
{
    struct list devices =
        record_entries(record, RECORD_CUDA_DEVICE, sizeof(struct record_cuda_device));
    for (size_t i = 0; i < devices.count; i++)
        if (((const struct record_cuda_device *)devices.items[i])->failures.count)
            return true;
    return false;
}

void merge_memory(struct profile *profile, const struct record *record,
                  const struct profile_process *process, struct memory_log *log)
{
    struct memory_merge merge = {profile, record, process,
                                 .has_no_end = end_is_unseen(record, process)};
    memory_merge_held(&merge);
    memory_merge_reservations(&merge, log);
    if (log->waits.count)
        merge_readings(&merge);
    if (log->waits.count || ran_out(record))
        merge_census(&merge, &log->waits);
}
