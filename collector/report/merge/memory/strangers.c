/* The processes that only NVML showed. */
#include <string.h>

#include "base/hash.h"
#include "base/numbers.h"
#include "record/trace.h"
#include "report/merge/memory/scene.h"

struct strangers {
    struct scene *scene;
    struct index recorded; /* lists of the rows that have a record, by start_jiffies */
    struct index rows;     /* of those that have none, by host and pid */
    struct list spans;
};

static void index_recorded(struct strangers *strangers)
{
    struct scene *scene = strangers->scene;
    for (size_t i = 0; i < scene->profile->job.processes.count; i++) {
        struct profile_process *row = scene->profile->job.processes.items[i];
        if (row->start_ns == PROFILE_NULL || row->start_jiffies == PROFILE_NULL)
            continue;
        uint64_t key = (uint64_t)row->start_jiffies;
        struct list *rows = index_find(&strangers->recorded, key, NULL, NULL);
        if (!rows) {
            rows = pool_alloc(scene->pool, sizeof *rows);
            index_add(scene->pool, &strangers->recorded, key, rows);
        }
        list_append(scene->pool, rows, row);
    }
}

/* Until when a record tells better what the process had. An exec may have ended the record. */
static int64_t recorded_until_ns(const struct strangers *strangers,
                                 const struct profile_memory_sighting *sighting)
{
    struct profile_process seen =
        *profile_process(strangers->scene->profile, sighting->span.process);
    seen.pid = sighting->pid;
    seen.pid_namespace = sighting->pid_namespace;
    seen.start_jiffies = sighting->start_jiffies;
    seen.start_ns = PROFILE_NULL;
    const struct list *rows =
        index_find(&strangers->recorded, (uint64_t)seen.start_jiffies, NULL, NULL);
    int64_t until_ns = 0;
    for (size_t i = 0; rows && i < rows->count; i++) {
        const struct profile_process *row = rows->items[i];
        if (processes_are_one(row, &seen))
            until_ns = higher(until_ns, process_ended_by(row, END_EXEC) ? row->last_ns : INT64_MAX);
    }
    return until_ns;
}

static const struct profile_process *row_of(struct strangers *strangers,
                                            const struct profile_memory_sighting *sighting)
{
    struct scene *scene = strangers->scene;
    uint64_t key = hash_number((uintptr_t)scene_facts(scene, sighting->span.process)->host,
                               (uint64_t)sighting->pid);
    struct profile_process *row = index_find(&strangers->rows, key, NULL, NULL);
    if (!row) {
        row = profile_unprofiled_process(scene->profile, sighting->span.process, sighting->pid,
                                         sighting->uid, sighting->command);
        row->start_jiffies = sighting->start_jiffies;
        index_add(scene->pool, &strangers->rows, key, row);
    }
    return row;
}

static void add_sighting(struct strangers *strangers, struct profile_memory_sighting *sighting)
{
    struct profile_memory_span *span = &sighting->span;
    const struct gpu *gpu = scene_gpu(strangers->scene, span->process, span->device_uuid);
    if (!gpu || !gpu->is_wanted || !memory_span_is_sane(span))
        return;
    int64_t end_ns = memory_span_end_ns(span);
    span->start_ns = higher(span->start_ns, recorded_until_ns(strangers, sighting));
    if (span->start_ns >= end_ns)
        return;
    span->duration_ns = end_ns - span->start_ns;
    /* The row is made beside the process for which NVML was asked. */
    struct profile_memory_span *own =
        shape_copy(strangers->scene->profile->pool, &memory_span_shape, span);
    own->process = row_of(strangers, sighting)->id;
    own->device_uuid = gpu->uuid;
    list_append(strangers->scene->pool, &strangers->spans, own);
}

static int by_holder(const void *left, const void *right)
{
    const struct profile_memory_span *a = left, *b = right;
    int order = compare_numbers(a->process, b->process);
    return order ? order : compare_texts(a->device_uuid, b->device_uuid);
}

static int64_t number_of(const struct profile *profile, const char *uuid)
{
    for (size_t i = 0; i < profile->cuda.devices.count; i++) {
        const struct profile_device *device = profile->cuda.devices.items[i];
        if (compare_texts(device->uuid, uuid) == 0)
            return higher(0, device->number);
    }
    return 0;
}

static void add_point(struct pool *pool, struct profile_memory_history *history, int64_t epoch_ns,
                      int64_t bytes)
{
    struct list *points = &history->points;
    struct profile_memory_point *point = points->count ? points->items[points->count - 1] : NULL;
    if (!point || epoch_ns - point->epoch_ns >= history->step_ns) {
        point = pool_alloc(pool, sizeof *point);
        point->epoch_ns = epoch_ns;
        list_append(pool, points, point);
    }
    point->live_bytes = bytes;
    point->peak_bytes = higher(point->peak_bytes, bytes);
}

/* The spans are one process's on one GPU, in order. */
static void add_history(struct scene *scene, void *const *spans, size_t count)
{
    struct profile *profile = scene->profile;
    const struct profile_memory_span *first = spans[0];
    const struct profile_process *clock = scene_facts(scene, first->process)->host->first;
    if (!times_are_sane(clock->start_ns, 0) || clock->start_epoch_ns < 0)
        return;
    int64_t shift_ns = clock->start_epoch_ns - clock->start_ns;
    struct profile_memory_history *history = shape_new(profile->pool, &memory_history_shape);
    history->process = first->process;
    history->device = number_of(profile, first->device_uuid);
    history->device_uuid = first->device_uuid;
    history->step_ns =
        (memory_span_end_ns(spans[count - 1]) - first->start_ns) / (MEMORY_HISTORY_STEPS - 1) + 1;
    for (size_t i = 0; i < count; i++) {
        const struct profile_memory_span *span = spans[i],
                                         *next = i + 1 < count ? spans[i + 1] : NULL;
        add_point(profile->pool, history, profile_sum(span->start_ns, shift_ns), span->bytes);
        if (!next || next->start_ns > memory_span_end_ns(span))
            add_point(profile->pool, history, profile_sum(memory_span_end_ns(span), shift_ns), 0);
    }
    list_append(profile->pool, &profile->timeline.memory_history, history);
}

/* Several waiters may have seen one process, so its spans are cut to follow one another. */
static void add_stranger(struct scene *scene, void **spans, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct profile_memory_span *span = spans[i], *last = kept ? spans[kept - 1] : NULL;
        int64_t end_ns = memory_span_end_ns(span);
        if (last && span->start_ns <= memory_span_end_ns(last)) {
            end_ns = higher(end_ns, span->bytes == last->bytes ? memory_span_end_ns(last) : 0);
            if (span->bytes == last->bytes || span->start_ns == last->start_ns) {
                last->duration_ns = end_ns - last->start_ns;
                last->bytes = span->bytes;
                continue;
            }
            last->duration_ns = span->start_ns - last->start_ns;
        }
        spans[kept++] = span;
    }
    for (size_t i = 0; i < kept; i++) {
        struct profile_memory_span *span = spans[i];
        list_append(scene->profile->pool, &scene->profile->sharing.memory_spans, span);
        span_index_add(scene->pool, &scene_gpu(scene, span->process, span->device_uuid)->held,
                       span);
    }
    add_history(scene, spans, kept);
}

/* Those of finished profiles are worked in anew, and so are their histories. */
static void take_listed(struct strangers *strangers)
{
    struct scene *scene = strangers->scene;
    struct list *spans = &scene->profile->sharing.memory_spans;
    struct list *histories = &scene->profile->timeline.memory_history;
    size_t kept = 0;
    for (size_t i = 0; i < spans->count; i++) {
        struct profile_memory_span *span = spans->items[i];
        if (!memory_span_is(span, MEMORY_LISTED))
            spans->items[kept++] = span;
        else if (memory_span_is_sane(span) && scene_gpu(scene, span->process, span->device_uuid))
            list_append(scene->pool, &strangers->spans, span);
    }
    spans->count = kept;
    kept = 0;
    for (size_t i = 0; i < histories->count; i++) {
        struct profile_memory_history *history = histories->items[i];
        const struct profile_process *row = profile_process(scene->profile, history->process);
        if (!row || row->profiled || row->start_ns != PROFILE_NULL)
            histories->items[kept++] = history;
    }
    histories->count = kept;
}

void scene_add_strangers(struct scene *scene)
{
    struct strangers strangers = {.scene = scene};
    struct list *sightings = &scene->profile->sharing.memory_sightings, *spans = &strangers.spans;
    take_listed(&strangers);
    if (sightings->count)
        index_recorded(&strangers);
    for (size_t i = 0; i < sightings->count; i++)
        add_sighting(&strangers, sightings->items[i]);
    list_sort(scene->pool, spans, memory_spans_by_start);
    list_sort(scene->pool, spans, by_holder);
    for (size_t first = 0, end = 0; first < spans->count; first = end) {
        while (end < spans->count && by_holder(spans->items[first], spans->items[end]) == 0)
            end++;
        add_stranger(scene, spans->items + first, end - first);
    }
}
