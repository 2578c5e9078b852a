/* What a history takes from the profile's spans: open waits, or all if there are no curves. */
#include "base/numbers.h"
#include "report/merge/history/record.h"

/* Twice what a log holds. */
enum { MOST_SPANS = 2 * SHARING_LOG_PAGES * SHARING_LOG_PAGE_SPANS };

static bool is_span_of(const void *op, const void *span)
{
    return lock_span_is_doubted(span, op);
}

/* The record's ops that other records must bear out, by the start of their wait. */
static struct index index_doubted(const struct history_merge *merge, size_t first)
{
    const struct list *ops = &merge->profile->sharing.unfinished;
    struct index doubted = {0};
    for (size_t i = first; i < ops->count; i++) {
        struct profile_unfinished_op *op = ops->items[i];
        if (op->doubt)
            index_add(merge->record->pool, &doubted, (uint64_t)op->doubt->start_ns, op);
    }
    return doubted;
}

static void paint_wait(struct history_device *device, int64_t start_ns, int64_t end_ns, int64_t ns)
{
    canvas_add(&device->canvas, (struct stroke){start_ns, end_ns, CURVE_SECOND_NS, CURVE_WAITS,
                                                .amounts = {(double)ns}});
}

static void paint_waits(struct history_merge *merge, struct added_spans added)
{
    const struct list *spans = &merge->profile->sharing.timeline;
    struct index doubted = index_doubted(merge, added.unfinished);
    size_t first = merge->has_curves ? added.open_waits : added.timeline;
    int64_t oldest_ns = merge->end_ns;
    for (size_t i = first; i < spans->count && i < first + MOST_SPANS; i++) {
        const struct profile_lock_span *span = spans->items[i];
        oldest_ns = lower(oldest_ns, span->start_epoch_ns);
        if (lock_span_is_hold(span)) {
            merge->has_untimed_holds |= !merge->has_curves;
        } else if (!index_find(&doubted, (uint64_t)span->start_ns, is_span_of, span)) {
            const struct profile_gpu_key *asked =
                span->asked.count == 1 ? span->asked.items[0] : NULL;
            paint_wait(history_device_of_key(merge, asked ? (uint32_t)asked->key : 0),
                       span->start_epoch_ns, profile_sum(span->start_epoch_ns, span->duration_ns),
                       span->duration_ns);
        }
    }
    if (!merge->has_curves)
        paint_wait(merge->devices.items[0], merge->start_ns, oldest_ns, added.lost_waits_ns);
}

static void paint_memory(struct history_merge *merge, size_t first)
{
    const struct list *spans = &merge->profile->sharing.memory_spans;
    for (size_t i = first; i < spans->count && i < first + MOST_SPANS; i++) {
        const struct profile_memory_span *span = spans->items[i];
        if (!span->device_uuid ||
            (!memory_span_is(span, MEMORY_HELD) && !memory_span_is(span, MEMORY_BLURRED)))
            continue;
        int64_t start_ns = record_epoch_ns(merge->record, (uint64_t)span->start_ns);
        double ns = (double)span->duration_ns;
        canvas_add(&history_device_of_key(merge, gpu_key(span->device_uuid))->canvas,
                   (struct stroke){start_ns,
                                   profile_sum(start_ns, span->duration_ns),
                                   CURVE_SECOND_NS,
                                   CURVE_MEMORY,
                                   {ns, ns * (double)span->bytes},
                                   span->bytes});
    }
}

void history_paint_spans(struct history_merge *merge, struct added_spans spans)
{
    paint_waits(merge, spans);
    if (!merge->has_curves)
        paint_memory(merge, spans.memory);
}
