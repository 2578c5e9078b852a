#include "command/fold/shed.h"

#include "base/numbers.h"
#include "command/fold/choice.h"
#include "report/merge/activity.h"
#include "report/merge/sharing/at_once.h"

enum { KEPT_ITEMS = 64 };

static int latest_span_first(const void *left, const void *right)
{
    const struct profile_lock_span *a = left, *b = right;
    return larger_first(profile_sum(a->start_ns, a->duration_ns),
                        profile_sum(b->start_ns, b->duration_ns));
}

static int latest_sighting_first(const void *left, const void *right)
{
    const struct profile_sighting *a = left, *b = right;
    return larger_first(a->last_ns, b->last_ns);
}

static int latest_memory_sighting_first(const void *left, const void *right)
{
    const struct profile_memory_sighting *a = left, *b = right;
    return larger_first(memory_span_end_ns(&a->span), memory_span_end_ns(&b->span));
}

static int latest_op_first(const void *left, const void *right)
{
    const struct profile_unfinished_op *a = left, *b = right;
    return larger_first(a->last_try_ns, b->last_try_ns);
}

/* Returns the items that were dropped. */
static struct list keep_latest(struct pool *pool, struct list *list,
                               int (*compare)(const void *, const void *))
{
    if (list->count <= KEPT_ITEMS)
        return (struct list){0};
    list_sort(pool, list, compare);
    struct list dropped = {.items = list->items + KEPT_ITEMS, .count = list->count - KEPT_ITEMS};
    list->count = KEPT_ITEMS;
    return dropped;
}

static bool is_span_of(const void *op, const void *span)
{
    return lock_span_is_doubted(span, op);
}

/* The ops that other records have yet to bear out, by the start of their wait. */
static struct index index_doubted(struct profile *profile)
{
    struct index doubted = {0};
    for (size_t i = 0; i < profile->sharing.unfinished.count; i++) {
        struct profile_unfinished_op *op = profile->sharing.unfinished.items[i];
        if (op->doubt)
            index_add(profile->pool, &doubted, (uint64_t)op->doubt->start_ns, op);
    }
    return doubted;
}

static bool is_doubted(const struct index *doubted, const struct profile_lock_span *span)
{
    return index_find(doubted, (uint64_t)span->start_ns, is_span_of, span);
}

/* Takes their waits off the timeline. */
static struct list take_doubted(struct profile *profile)
{
    struct profile_sharing *sharing = &profile->sharing;
    struct index doubted = index_doubted(profile);
    struct list taken = {0};
    size_t kept = 0;
    for (size_t i = 0; i < sharing->timeline.count; i++) {
        struct profile_lock_span *span = sharing->timeline.items[i];
        if (is_doubted(&doubted, span))
            list_append(profile->pool, &taken, span);
        else
            sharing->timeline.items[kept++] = span;
    }
    sharing->timeline.count = kept;
    return taken;
}

/* Such a wait stays as long as its op does, and counts for nothing once that is shed. */
static void put_back_doubted(struct profile *profile, const struct list *spans)
{
    struct index doubted = index_doubted(profile);
    for (size_t i = 0; i < spans->count; i++) {
        struct profile_lock_span *span = spans->items[i];
        if (is_doubted(&doubted, span))
            list_append(profile->pool, &profile->sharing.timeline, span);
        else
            sharing_charge(profile, span, -span->duration_ns);
    }
}

void shed_lock_details(struct profile *profile)
{
    struct profile_sharing *sharing = &profile->sharing;
    if (processes_in_rows(&profile->job.processes) <= FIRST_ROWS + LAST_ROWS)
        return;
    keep_latest(profile->pool, &sharing->sightings, latest_sighting_first);
    keep_latest(profile->pool, &sharing->memory_sightings, latest_memory_sighting_first);
    struct list doubted = take_doubted(profile);
    keep_latest(profile->pool, &sharing->unfinished, latest_op_first);
    at_once_before_shedding(profile);
    struct list spans = keep_latest(profile->pool, &sharing->timeline, latest_span_first);
    at_once_after_shedding(profile);
    for (size_t i = 0; i < spans.count; i++) {
        const struct profile_lock_span *span = spans.items[i];
        if (lock_span_is_hold(span))
            continue;
        struct profile_lock_span shed = *span;
        shed.reason = REASON_SHED;
        sharing_charge(profile, span, -span->duration_ns);
        sharing_charge(profile, &shed, span->duration_ns);
    }
    put_back_doubted(profile, &doubted);
    sharing->lost_spans = profile_sum(sharing->lost_spans, (int64_t)spans.count);
    profile_miss(profile, "holds and waits of folded workers: only the job's own report has them",
                 (int64_t)spans.count, false);
}

void shed_gaps(struct profile *profile)
{
    /* More than a finished profile keeps, since several backtraces may turn out to be one site. */
    for (size_t i = 0; i < profile->job.processes.count; i++)
        activity_shorten(profile->pool, profile_process(profile, (int64_t)i)->activity,
                         (size_t)2 * PROCESS_GAPS);
}
