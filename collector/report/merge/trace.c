/* Merges a record's ring buffers of trace events, and its history of device memory. */
#include "record/trace.h"
#include "record/cuda.h"
#include "record/regions.h"
#include "record/thread.h"
#include "report/merge/parts.h"

struct reading {
    struct profile *profile;
    const struct record *record;
    struct profile_trace *trace;
    struct index name_places; /* from a name id to its index in the trace */
};

static int64_t epoch_ns(const struct record *record, uint64_t ticks)
{
    return record_epoch_ns(record, record_instant_ns(&record->header->clock, ticks));
}

static int64_t time_between(int64_t start_ns, int64_t end_ns)
{
    return end_ns > start_ns ? profile_number((uint64_t)end_ns - (uint64_t)start_ns) : 0;
}

static int64_t name_place(struct reading *reading, uint32_t id)
{
    int64_t *place = index_find(&reading->name_places, id, NULL, NULL);
    if (place)
        return *place;
    const char *name = record_name(reading->record, id);
    if (!name)
        return PROFILE_NULL;
    struct pool *pool = reading->profile->pool;
    place = pool_alloc(reading->record->pool, sizeof *place);
    *place = (int64_t)reading->trace->names.count;
    list_append(pool, &reading->trace->names, pool_text(pool, name));
    index_add(reading->record->pool, &reading->name_places, id, place);
    return *place;
}

static struct profile_event *add_event(struct reading *reading, const char *kind, int32_t tid,
                                       uint64_t start_ticks)
{
    struct profile_event *event = shape_new(reading->profile->pool, &event_shape);
    event->kind = kind;
    event->tid = tid;
    event->start_epoch_ns = epoch_ns(reading->record, start_ticks);
    list_append(reading->profile->pool, &reading->trace->events, event);
    return event;
}

/*
 * The writer may be reusing the slot. The acquire loads order the read of `sequence` last: if it
 * still matches `number`, the other fields belong to that event.
 */
static bool copy_event(const struct record_trace_ring *ring, uint64_t number,
                       struct record_trace_event *copy)
{
    const struct record_trace_event *slot = &ring->events[number % TRACE_RING_EVENTS];
    copy->start_ticks = __atomic_load_n(&slot->start_ticks, __ATOMIC_ACQUIRE);
    copy->end_ticks = __atomic_load_n(&slot->end_ticks, __ATOMIC_ACQUIRE);
    copy->value = __atomic_load_n(&slot->value, __ATOMIC_ACQUIRE);
    copy->name = __atomic_load_n(&slot->name, __ATOMIC_ACQUIRE);
    copy->tid = __atomic_load_n(&slot->tid, __ATOMIC_ACQUIRE);
    copy->kind = __atomic_load_n(&slot->kind, __ATOMIC_ACQUIRE);
    return __atomic_load_n(&slot->sequence, __ATOMIC_RELAXED) == (uint32_t)number &&
           copy->kind < TRACE_KIND_COUNT;
}

/* In a running process, an event may use a name that was added after the names were indexed. */
static bool is_too_new(const struct record *record, const struct record_trace_event *event)
{
    return event->kind != TRACE_MEMORY && event->name && !record_name(record, event->name) &&
           !record->is_partial;
}

static void place_on_device(struct profile_event *event, const struct record_trace_event *recorded)
{
    event->tid = 0;
    event->device = trace_place_device(recorded->value);
    if (recorded->kind == TRACE_IDLE)
        return;
    event->stream = trace_place_queue(recorded->value);
    event->submissions = trace_place_submissions(recorded->value);
}

static void read_ring(struct reading *reading, const struct record_trace_ring *ring)
{
    /* Acquire: the events that `written` counts have been stored in full. */
    uint64_t written = __atomic_load_n(&ring->written, __ATOMIC_ACQUIRE);
    uint64_t first = written > TRACE_RING_EVENTS ? written - TRACE_RING_EVENTS : 0;
    uint64_t lost = first;
    for (uint64_t number = first; number < written; number++) {
        struct record_trace_event copy;
        if (!copy_event(ring, number, &copy) || is_too_new(reading->record, &copy)) {
            lost++;
            continue;
        }
        struct profile_event *event =
            add_event(reading, trace_kind_names[copy.kind], copy.tid, copy.start_ticks);
        event->name = copy.kind == TRACE_MEMORY ? copy.name : name_place(reading, copy.name);
        event->duration_ns =
            time_between(event->start_epoch_ns, epoch_ns(reading->record, copy.end_ticks));
        if (copy.kind == TRACE_KERNEL || copy.kind == TRACE_STRETCH || copy.kind == TRACE_IDLE)
            place_on_device(event, &copy);
        else if (copy.value || copy.kind == TRACE_MEMORY)
            event->bytes = profile_number(copy.value);
    }
    reading->trace->lost_events = profile_sum(reading->trace->lost_events, profile_number(lost));
}

static void add_unfinished(struct reading *reading, const char *kind, uint32_t name, int32_t tid,
                           uint64_t start_ticks)
{
    struct profile_event *event = add_event(reading, kind, tid, start_ticks);
    event->name = name_place(reading, name);
    event->unfinished = true;
}

/* The regions and the call that a thread was in when its process was last seen. */
static void read_unfinished(struct reading *reading, const struct record_thread *thread,
                            const struct record_trace_ring *ring)
{
    static const char *const kinds[ACTIVITY_COUNT] = {
        [ACTIVITY_LAUNCH] = "launch", [ACTIVITY_COPY] = "copy",
        [ACTIVITY_SYNC] = "sync",     [ACTIVITY_QUERY_SPIN] = "sync",
        [ACTIVITY_MEMORY] = "alloc",  [ACTIVITY_LOCK_WAIT] = "lock_wait",
    };
    if (!__atomic_load_n(&thread->live, __ATOMIC_RELAXED))
        return;
    int32_t tid = __atomic_load_n(&thread->tid, __ATOMIC_RELAXED);
    uint32_t depth = ring ? __atomic_load_n(&ring->depth, __ATOMIC_ACQUIRE) : 0;
    for (uint32_t i = 0; i < depth && i < TRACE_OPEN_REGIONS; i++)
        add_unfinished(reading, trace_kind_names[TRACE_REGION],
                       __atomic_load_n(&ring->open[i].name, __ATOMIC_RELAXED), tid,
                       __atomic_load_n(&ring->open[i].start_ticks, __ATOMIC_RELAXED));
    uint64_t doing = __atomic_load_n(&thread->doing, __ATOMIC_RELAXED);
    uint32_t activity = record_doing_activity(doing);
    if (activity < ACTIVITY_COUNT && kinds[activity])
        add_unfinished(reading, kinds[activity], record_doing_name(doing), tid,
                       __atomic_load_n(&thread->since_ticks, __ATOMIC_RELAXED));
}

/*
 * Unfinished events last until the process was last seen or its latest
 * event, whichever is later.
 */
static void end_unfinished(const struct reading *reading)
{
    const struct record *record = reading->record;
    const struct list *events = &reading->trace->events;
    uint64_t seen_ns = record->header->end_ns ? record->header->end_ns : record->seen_ns;
    int64_t end_ns = seen_ns ? record_epoch_ns(record, seen_ns) : 0;
    for (size_t i = 0; i < events->count; i++) {
        const struct profile_event *event = events->items[i];
        int64_t event_end_ns = profile_sum(event->start_epoch_ns, event->duration_ns);
        end_ns = event_end_ns > end_ns ? event_end_ns : end_ns;
    }
    for (size_t i = 0; i < events->count; i++) {
        struct profile_event *event = events->items[i];
        if (event->unfinished)
            event->duration_ns = time_between(event->start_epoch_ns, end_ns);
    }
}

static int by_start_then_outermost(const void *a, const void *b)
{
    const struct profile_event *left = a, *right = b;
    if (left->start_epoch_ns != right->start_epoch_ns)
        return left->start_epoch_ns < right->start_epoch_ns ? -1 : 1;
    return (left->duration_ns < right->duration_ns) - (left->duration_ns > right->duration_ns);
}

static void merge_rings(struct profile *profile, const struct record *record, int64_t process)
{
    struct list rings = record_entries(record, RECORD_TRACE_RING, sizeof(struct record_trace_ring));
    if (rings.count == 0)
        return;
    struct reading reading = {.profile = profile, .record = record};
    reading.trace = pool_alloc(profile->pool, sizeof *reading.trace);
    reading.trace->process = process;
    struct index by_thread = {0};
    for (size_t i = 0; i < rings.count; i++) {
        struct record_trace_ring *ring = rings.items[i];
        read_ring(&reading, ring);
        index_add(record->pool, &by_thread, ring->thread, ring);
    }
    struct list threads = record_entries(record, RECORD_THREAD, sizeof(struct record_thread));
    for (size_t i = 0; i < threads.count; i++) {
        const struct record_thread *thread = threads.items[i];
        read_unfinished(&reading, thread, index_find(&by_thread, thread->index, NULL, NULL));
    }
    end_unfinished(&reading);
    list_sort(record->pool, &reading.trace->events, by_start_then_outermost);
    list_append(profile->pool, &profile->timeline.traces, reading.trace);
    if (reading.trace->lost_events)
        profile_miss(profile, "trace events that were overwritten, or written while being read",
                     reading.trace->lost_events, false);
}

static const char *uuid_of(const struct record *record, uint32_t ordinal)
{
    struct list devices =
        record_entries(record, RECORD_CUDA_DEVICE, sizeof(struct record_cuda_device));
    for (size_t i = 0; i < devices.count; i++) {
        const struct record_cuda_device *device = devices.items[i];
        if ((uint32_t)device->ordinal == ordinal)
            return record_name(record, device->uuid);
    }
    return NULL;
}

static void merge_chart(struct profile *profile, const struct record *record, int64_t process,
                        const struct record_memory_history *recorded)
{
    uint32_t shift = __atomic_load_n(&recorded->shift, __ATOMIC_RELAXED) % 64;
    struct profile_memory_history *history = pool_alloc(profile->pool, sizeof *history);
    history->process = process;
    history->device = recorded->device;
    history->device_uuid = pool_text(profile->pool, uuid_of(record, recorded->device));
    history->step_ns = profile_number(
        record_ticks_to_ns(UINT64_C(1) << shift, record->header->clock.ns_per_tick_q32));
    const struct record_window *window = record_first(record, RECORD_WINDOW, sizeof *window);
    uint64_t opened = window ? window->opened_ticks : 0, closed = opened ? window->closed_ticks : 0;
    history->opened_epoch_ns = opened ? epoch_ns(record, opened) : PROFILE_NULL;
    history->closed_epoch_ns = closed ? epoch_ns(record, closed) : PROFILE_NULL;
    struct profile_memory_point *point = NULL;
    for (uint64_t i = 0; i < MEMORY_HISTORY_STEPS; i++) {
        uint64_t peak = __atomic_load_n(&recorded->steps[i].peak, __ATOMIC_RELAXED);
        uint64_t last = __atomic_load_n(&recorded->steps[i].last, __ATOMIC_RELAXED);
        if (!peak || !last)
            continue;
        point = pool_alloc(profile->pool, sizeof *point);
        point->epoch_ns = epoch_ns(record, recorded->origin_ticks + (i << shift));
        point->live_bytes = profile_number(last - 1);
        point->peak_bytes = profile_number(peak - 1);
        list_append(profile->pool, &history->points, point);
    }
    if (!point)
        return;
    point->live_bytes = profile_number(__atomic_load_n(&recorded->latest_bytes, __ATOMIC_RELAXED));
    if (point->live_bytes > point->peak_bytes)
        point->peak_bytes = point->live_bytes;
    list_append(profile->pool, &profile->timeline.memory_history, history);
}

void merge_trace(struct profile *profile, const struct record *record, int64_t process)
{
    merge_rings(profile, record, process);
    struct list histories =
        record_entries(record, RECORD_MEMORY_HISTORY, sizeof(struct record_memory_history));
    for (size_t i = 0; i < histories.count; i++)
        merge_chart(profile, record, process, histories.items[i]);
}
