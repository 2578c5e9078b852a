/* What a record's process held: from its log of changes, and before that from its history. */
#include "record/levels.h"
#include "record/trace.h"
#include "report/merge/memory/record.h"

/* A step of the history that is this short is as good as an instant. */
#define SHORT_STEP_NS INT64_C(10000000)

static void add_held(struct memory_merge *merge, struct profile_memory_span span, int64_t end_ns)
{
    struct profile_memory_span *added =
        span.bytes > 0 && end_ns > span.start_ns ? memory_add_span(merge, span, end_ns) : NULL;
    if (added)
        span_index_add(merge->record->pool, &merge->held, added);
}

/* Memory that was never freed goes with its process. */
static void add_last(struct memory_merge *merge, struct profile_memory_span span)
{
    span.has_no_end = merge->has_no_end;
    add_held(merge, span, higher(merge->process->last_ns, profile_sum(span.start_ns, 1)));
}

/* Up to `until_ns`. Where a step begins or ends empty, it is not known when there was memory. */
static void add_history(struct memory_merge *merge, const struct profile_memory_history *history,
                        int64_t until_ns)
{
    const struct profile_process *process = merge->process;
    int64_t shift_ns = profile_sum(process->start_ns, -higher(0, process->start_epoch_ns));
    struct profile_memory_span level = {MEMORY_HELD, .device_uuid = history->device_uuid};
    for (size_t i = 0; i < history->points.count; i++) {
        const struct profile_memory_point *point = history->points.items[i];
        struct profile_memory_span step = level;
        step.start_ns = profile_sum(point->epoch_ns, shift_ns);
        add_held(merge, level, lower(step.start_ns, until_ns));
        int64_t end_ns = profile_sum(step.start_ns, history->step_ns);
        if (history->step_ns <= SHORT_STEP_NS)
            end_ns = step.start_ns;
        if (!level.bytes || !point->live_bytes)
            step.kind = MEMORY_BLURRED;
        step.bytes =
            higher(level.bytes, point->peak_bytes) / 2 + lower(level.bytes, point->live_bytes) / 2;
        add_held(merge, step, lower(end_ns, lower(until_ns, process->last_ns)));
        level.start_ns = end_ns;
        level.bytes = point->live_bytes;
    }
    if (until_ns == INT64_MAX)
        add_last(merge, level);
    else
        add_held(merge, level, until_ns);
}

static void add_device(struct memory_merge *merge, const struct list *levels,
                       const struct profile_memory_history *history)
{
    const struct record_level_entry *first = NULL;
    struct profile_memory_span span = {MEMORY_HELD, .device_uuid = history->device_uuid};
    for (size_t i = 0; i < levels->count; i++) {
        const struct record_level_entry *level = levels->items[i];
        if (compare_texts(record_name(merge->record, level->uuid), history->device_uuid) != 0 ||
            (first && profile_number(level->bytes) == span.bytes))
            continue;
        first = first ? first : level;
        add_held(merge, span, profile_number(level->first_ns));
        span.start_ns = profile_number(level->first_ns);
        span.bytes = profile_number(level->bytes);
    }
    add_last(merge, span);
    if (!first || first->number != 1)
        add_history(merge, history, first ? profile_number(first->first_ns) : INT64_MAX);
}

void memory_merge_held(struct memory_merge *merge)
{
    const struct list *histories = &merge->profile->timeline.memory_history;
    struct list levels = memory_levels(merge->record, RECORD_OWN_LEVELS);
    for (size_t i = histories->count; i-- > 0;) {
        const struct profile_memory_history *history = histories->items[i];
        if (history->process != merge->process->id)
            break;
        if (history->device_uuid)
            add_device(merge, &levels, history);
    }
}
