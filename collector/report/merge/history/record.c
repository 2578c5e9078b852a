/* Merges a record's curves, and what has happened since their last instants, into histories. */
#include "report/merge/history/record.h"

#include "base/numbers.h"
#include "record/activity.h"
#include "record/thread.h"
#include "report/merge/history/curves.h"
#include "report/merge/history/history.h"

/* More than a process is likely to write. The totals still have the calls of any others. */
enum { MOST_DEVICES = 128, MOST_CURVES = 16384 };

/* A quick launch follows the one before it within a brief pause. Its call may take as long. */
enum { QUICK_LAUNCH_NS = 2 * BRIEF_PAUSE_NS };

enum { FULL_HISTORIES = 64, FULL_QUEUE = 256 };

/* A thread that has waited for so long shows work that no total has yet. */
enum { BLOCKED_NS = 100 * 1000 * 1000 };

/* A thread that has not asked for so long has stopped polling. */
enum { POLL_NS = 1000 * 1000 * 1000 };

struct curve_copy {
    struct record_curve curve;
    struct history_device *device;
};

static void add_device(struct history_merge *merge, int64_t ordinal, const char *uuid)
{
    struct pool *scratch = merge->record->pool;
    struct history_device *device = pool_alloc(scratch, sizeof *device);
    *device = (struct history_device){.ordinal = ordinal,
                                      .uuid = uuid,
                                      .key = uuid ? gpu_key(uuid) : 0,
                                      .canvas = {.scratch = scratch, .is_one_process = true}};
    list_append(scratch, &merge->devices, device);
}

static void add_devices(struct history_merge *merge)
{
    const struct record *record = merge->record;
    struct list entries =
        record_entries(record, RECORD_CUDA_DEVICE, sizeof(struct record_cuda_device));
    for (int is_used = 1; is_used >= 0; is_used--) {
        for (size_t i = 0; i < entries.count && i < MOST_DEVICES; i++) {
            const struct record_cuda_device *entry = entries.items[i];
            if ((entry->ordinal >= 0) == is_used)
                add_device(merge, is_used ? entry->ordinal : PROFILE_NULL,
                           record_name(record, entry->uuid));
        }
        if (merge->devices.count == 0)
            add_device(merge, PROFILE_NULL, NULL);
    }
}

struct history_device *history_device_of_key(const struct history_merge *merge, uint32_t key)
{
    for (size_t i = 0; key && i < merge->devices.count; i++) {
        struct history_device *device = merge->devices.items[i];
        if (device->key == key)
            return device;
    }
    return merge->devices.items[0];
}

static struct history_device *device_of(const struct history_merge *merge,
                                        const struct record_curve *curve)
{
    for (size_t i = 0; i < merge->devices.count; i++) {
        struct history_device *device = merge->devices.items[i];
        if (device->ordinal == curve->ordinal)
            return device;
    }
    return history_device_of_key(merge, curve->gpu_key);
}

/* Lists of struct record_knots, by their curve's id. */
static struct index index_pages(const struct record *record)
{
    struct list entries = record_entries(record, RECORD_KNOTS, sizeof(struct record_knots));
    struct index by_curve = {0};
    for (size_t i = 0; i < entries.count; i++) {
        struct record_knots *page = entries.items[i];
        struct list *pages = index_find(&by_curve, page->curve, NULL, NULL);
        if (!pages) {
            pages = pool_alloc(record->pool, sizeof *pages);
            index_add(record->pool, &by_curve, page->curve, pages);
        }
        list_append(record->pool, pages, page);
    }
    return by_curve;
}

/* Returns them, of struct curve_copy. */
static struct list paint_curves(struct history_merge *merge)
{
    const struct record *record = merge->record;
    struct list entries = record_entries(record, RECORD_CURVE, sizeof(struct record_curve));
    struct list copies = {0};
    struct index by_curve = index_pages(record);
    for (size_t i = 0; i < entries.count && i < MOST_CURVES; i++) {
        struct curve_copy *copy = pool_alloc(record->pool, sizeof *copy);
        struct record_curve *curve = memcpy(&copy->curve, entries.items[i], sizeof *curve);
        if (curve->kind >= CURVE_KINDS)
            continue;
        struct history_device *device = copy->device = device_of(merge, curve);
        struct list none = {0}, *pages = index_find(&by_curve, curve->id, NULL, NULL);
        curve_paint(&device->canvas, curve, pages ? pages : &none,
                    (int64_t)(record->header->clock.origin_epoch_ns - curve->origin_epoch_ns));
        if (pages)
            pages->count = 0;
        merge->has_curves = true;
        merge->was_reset |= !curve->is_before_reset;
        merge->end_ns = higher(merge->end_ns, curve->last_ns);
        if (curve->kind == CURVE_CALLS)
            device->last_call_ns = higher(device->last_call_ns, curve->last_ns);
        if (curve->kind == CURVE_BUSY)
            device->last_busy_ns = higher(device->last_busy_ns, curve->last_ns);
        list_append(record->pool, &copies, copy);
    }
    return copies;
}

/* Until when the thread is known to have waited for its device's work; 0 if it does not. */
static int64_t blocked_until_ns(const struct history_merge *merge, const struct record_curve *curve,
                                const struct record_thread *thread)
{
    if (!thread->live || !process_is_unfinished(merge->process) || merge->record->is_stopped)
        return 0;
    switch (record_doing_activity(thread->doing)) {
    case ACTIVITY_SYNC:
    case ACTIVITY_COPY:
        return merge->end_ns;
    case ACTIVITY_LAUNCH:
        /* With few queued, it is more likely to be loading the kernel. */
        return merge->process->unawaited_launches >= FULL_QUEUE ? merge->end_ns : 0;
    case ACTIVITY_QUERY_SPIN:
        return merge->end_ns - curve->anchor.ns < POLL_NS ? merge->end_ns : curve->anchor.ns;
    default:
        return 0;
    }
}

/* Adds the quick launches that the thread has made since it last wrote to the curve. */
static void follow_thread(const struct history_merge *merge, const struct curve_copy *copy,
                          struct record_thread thread)
{
    const struct record_curve *curve = &copy->curve;
    struct history_device *device = copy->device;
    uint64_t ticks = ns_between(curve->anchor.ticks, thread.since_ticks);
    int64_t since_ns = profile_sum(
        curve->anchor.ns,
        profile_number(record_ticks_to_ns(ticks, merge->record->header->clock.ns_per_tick_q32)));
    since_ns = higher(curve->last_ns, lower(since_ns, merge->end_ns));
    double launches = bounded(
        (double)(int64_t)(thread.gpu_calls - curve->other_calls) - curve->totals[0], UINT32_MAX);
    int64_t end_ns = lower(since_ns, curve->last_ns + (int64_t)launches * QUICK_LAUNCH_NS);
    canvas_add(&device->canvas, (struct stroke){curve->last_ns, end_ns, CURVE_SECOND_NS,
                                                CURVE_CALLS, .amounts = {launches}});
    device->last_call_ns = higher(device->last_call_ns, end_ns);
    int64_t until_ns = blocked_until_ns(merge, curve, &thread);
    if (record_doing_activity(thread.doing) == ACTIVITY_QUERY_SPIN)
        since_ns = curve->last_ns;
    if (until_ns - since_ns < BLOCKED_NS)
        return;
    /* A copy is work of its own. Any other wait is for work that has run since the last call. */
    if (record_doing_activity(thread.doing) == ACTIVITY_COPY)
        device->blocked_since_ns = higher(device->blocked_since_ns, since_ns);
    device->blocked_until_ns = higher(device->blocked_until_ns, until_ns);
    device->is_locked |= curve->level != 0;
}

/* Relaxed: in a report at exit the thread may still run, and each field stands alone. */
static struct record_thread thread_now(const struct record_thread *thread)
{
    return (struct record_thread){
        .live = __atomic_load_n(&thread->live, __ATOMIC_RELAXED),
        .doing = __atomic_load_n(&thread->doing, __ATOMIC_RELAXED),
        .since_ticks = __atomic_load_n(&thread->since_ticks, __ATOMIC_RELAXED),
        .gpu_calls = __atomic_load_n(&thread->gpu_calls, __ATOMIC_RELAXED),
    };
}

static void paint_tails(struct history_merge *merge, const struct list *copies)
{
    const struct record *record = merge->record;
    struct list threads = record_entries(record, RECORD_THREAD, sizeof(struct record_thread));
    struct index by_number = {0};
    for (size_t i = 0; i < threads.count && i < MOST_CURVES; i++) {
        struct record_thread *thread = threads.items[i];
        if (!index_find(&by_number, thread->index + UINT64_C(1), NULL, NULL))
            index_add(record->pool, &by_number, thread->index + UINT64_C(1), thread);
    }
    for (size_t i = 0; i < copies->count; i++) {
        const struct curve_copy *copy = copies->items[i];
        const struct record_curve *curve = &copy->curve;
        const struct record_thread *thread = index_find(&by_number, curve->thread, NULL, NULL);
        if (curve->kind == CURVE_MEMORY || curve->kind == CURVE_BLIND)
            curve_paint_level(&copy->device->canvas, curve,
                              higher(merge->end_ns, profile_sum(curve->last_ns, 1)));
        else if (curve->kind == CURVE_CALLS && thread && curve->first_ns > 0)
            follow_thread(merge, copy, thread_now(thread));
    }
}

/* finish_history shares the steps out. Until then, a crowd of records must not fill the memory. */
static size_t most_steps(const struct profile *profile)
{
    return profile->timeline.history.count < FULL_HISTORIES ? HISTORY_MOST_STEPS
                                                            : HISTORY_MOST_STEPS / 4;
}

static int64_t instant_of(const struct record *record, uint64_t ns)
{
    return lower(record_epoch_ns(record, ns), HISTORY_LIMIT);
}

void merge_history(struct profile *profile, const struct record *record, int64_t process,
                   struct added_spans spans)
{
    struct history_merge merge = {profile, record, .process = profile_process(profile, process)};
    merge.start_ns = instant_of(record, record->header->clock.origin_ns);
    merge.end_ns = higher(merge.start_ns, instant_of(record, (uint64_t)merge.process->last_ns));
    add_devices(&merge);
    struct list curves = paint_curves(&merge);
    paint_tails(&merge, &curves);
    history_paint_spans(&merge, spans);
    history_fit_totals(&merge);
    for (size_t i = 0; i < merge.devices.count; i++) {
        const struct history_device *device = merge.devices.items[i];
        struct list steps = canvas_steps(&device->canvas, profile->pool, most_steps(profile), true);
        if (steps.count == 0)
            continue;
        struct profile_history *history = pool_alloc(profile->pool, sizeof *history);
        *history = (struct profile_history){
            process, device->ordinal,      pool_text(profile->pool, device->uuid),
            steps,   device->last_call_ns, higher(device->last_busy_ns, device->blocked_until_ns)};
        list_append(profile->pool, &profile->timeline.history, history);
    }
}
