/*
 * Makes a record's histories agree with its totals. A kill may fall between the two, busy time is
 * an estimate that samples correct, and a record from before there were curves has only the totals.
 */
#include "base/numbers.h"
#include "record/options.h"
#include "record/regions.h"
#include "record/thread.h"
#include "report/merge/history/record.h"

static double busy_total_ns(const struct history_merge *merge, const struct history_device *device)
{
    const struct profile_activity *activity = merge->process->activity;
    for (size_t i = 0; activity && i < activity->devices.count; i++) {
        const struct profile_device_activity *its = activity->devices.items[i];
        if (its->device == device->ordinal)
            return (double)its->time.busy_ns;
    }
    return 0;
}

static int64_t last_call_ns(const struct history_merge *merge)
{
    const struct record *record = merge->record;
    struct list threads = record_entries(record, RECORD_THREAD, sizeof(struct record_thread));
    int64_t last_ns = merge->start_ns;
    for (size_t i = 0; i < threads.count; i++) {
        const struct record_thread *thread = threads.items[i];
        uint64_t since_ns = record_instant_ns(&record->header->clock, thread->since_ticks);
        if (thread->gpu_calls)
            last_ns = higher(last_ns, record_epoch_ns(record, since_ns));
    }
    return lower(last_ns, merge->end_ns);
}

/* Calls go to the devices as their busy time does, or else to the first. */
static void spread_totals(struct history_merge *merge, bool has_window)
{
    double all_busy_ns = 0, calls[CURVE_TOTALS] = {(double)higher(merge->process->launches, 0),
                                                   (double)higher(merge->process->syncs, 0)};
    for (size_t i = 0; i < merge->devices.count; i++)
        all_busy_ns += busy_total_ns(merge, merge->devices.items[i]);
    int64_t end_ns = last_call_ns(merge);
    for (size_t i = merge->devices.count; i-- > 0;) {
        struct history_device *device = merge->devices.items[i];
        double busy_ns = busy_total_ns(merge, device);
        int64_t length_ns = (int64_t)bounded(busy_ns, (double)(HISTORY_LIMIT - merge->start_ns));
        struct stroke stroke = {merge->start_ns, higher(end_ns, merge->start_ns + length_ns),
                                CURVE_SECOND_NS, CURVE_BUSY, .amounts = {busy_ns}};
        canvas_add(&device->canvas, stroke);
        stroke.kind = CURVE_CALLS;
        for (unsigned at = 0; at < CURVE_TOTALS; at++) {
            double share = i == 0 ? calls[at] : calls[at] * bounded(busy_ns / all_busy_ns, 1);
            stroke.amounts[at] = (double)(int64_t)bounded(share, (double)HISTORY_LIMIT);
            calls[at] -= stroke.amounts[at];
        }
        all_busy_ns -= busy_ns;
        canvas_add(&device->canvas, stroke);
        device->canvas.is_lock_unknown = merge->has_untimed_holds;
        device->canvas.is_untimed |=
            busy_ns == 0 &&
            (has_window || (!merge->process->activity && merge->process->launches > 0));
    }
}

static int latest_first(const void *left, const void *right)
{
    const struct stroke *a = left, *b = right;
    return larger_first(a->end_ns, b->end_ns);
}

static void take_back_calls(const struct history_merge *merge, unsigned which, double count)
{
    struct pool *scratch = merge->record->pool;
    struct list strokes = {0};
    for (size_t i = 0; i < merge->devices.count; i++) {
        const struct list *own =
            &((struct history_device *)merge->devices.items[i])->canvas.strokes;
        for (size_t at = 0; at < own->count; at++)
            if (((const struct stroke *)own->items[at])->kind == CURVE_CALLS)
                list_append(scratch, &strokes, own->items[at]);
    }
    list_sort(scratch, &strokes, latest_first);
    for (size_t i = 0; i < strokes.count && count > 0; i++) {
        double *amount = &((struct stroke *)strokes.items[i])->amounts[which];
        double taken = lesser_of(*amount, count);
        *amount -= taken;
        count -= taken;
    }
}

/* What the two differ by is the latest calls. `may_exceed` if the totals leave some out. */
static void fit_calls(struct history_merge *merge, unsigned which, int64_t total, bool may_exceed)
{
    struct history_device *latest = merge->devices.items[0];
    double missing = (double)higher(total, 0);
    for (size_t i = 0; i < merge->devices.count; i++) {
        struct history_device *device = merge->devices.items[i];
        missing -= device->canvas.totals[CURVE_CALLS][which];
        latest = device->last_call_ns > latest->last_call_ns ? device : latest;
    }
    int64_t ns = latest->last_call_ns ? latest->last_call_ns : merge->end_ns;
    struct stroke stroke = {ns, ns, CURVE_SECOND_NS, .kind = CURVE_CALLS};
    stroke.amounts[which] = missing;
    if (missing > 0.5)
        canvas_add(&latest->canvas, stroke);
    else if (missing < -0.5 && !may_exceed)
        take_back_calls(merge, which, -missing);
}

static void fit_busy(const struct history_merge *merge, struct history_device *device)
{
    struct canvas *canvas = &device->canvas;
    if (!merge->was_reset)
        canvas->extra_busy_ns = busy_total_ns(merge, device) - canvas->totals[CURVE_BUSY][0];
    int64_t start_ns =
        higher(device->blocked_since_ns, higher(device->last_busy_ns, device->last_call_ns));
    double ns = (double)higher(device->blocked_until_ns - start_ns, 0);
    canvas_add(canvas, (struct stroke){start_ns, device->blocked_until_ns, CURVE_SECOND_NS,
                                       CURVE_BUSY, .amounts = {ns, device->is_locked ? ns : 0}});
}

void history_fit_totals(struct history_merge *merge)
{
    const struct record *record = merge->record;
    const struct record_cuda_process *cuda =
        record_first(record, RECORD_CUDA_PROCESS, sizeof *cuda);
    if (!cuda)
        return;
    bool is_untimed = cuda->device_time == DEVICE_TIME_OFF || cuda->has_few_connections;
    bool has_window = record_first(record, RECORD_WINDOW, sizeof(struct record_window));
    for (size_t i = 0; i < merge->devices.count; i++) {
        struct history_device *device = merge->devices.items[i];
        device->canvas.is_untimed = is_untimed;
        if (merge->has_curves && !is_untimed)
            fit_busy(merge, device);
    }
    if (!merge->has_curves) {
        spread_totals(merge, has_window);
        return;
    }
    fit_calls(merge, 0, merge->process->launches, has_window || merge->was_reset);
    fit_calls(merge, 1, merge->process->syncs, has_window || merge->was_reset);
}
