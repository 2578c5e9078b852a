/* Joins what the records of several processes say about sharing, and puts it in order. */
#include <string.h>

#include "report/merge/sharing/locks.h"
#include "report/merge/sharing/ops.h"

static int by_end(const void *left, const void *right)
{
    const struct profile_lock_span *a = left, *b = right;
    return compare_numbers(profile_sum(a->start_epoch_ns, a->duration_ns),
                           profile_sum(b->start_epoch_ns, b->duration_ns));
}

static int by_start(const void *left, const void *right)
{
    const struct profile_lock_span *a = left, *b = right;
    return compare_numbers(a->start_epoch_ns, b->start_epoch_ns);
}

static void finish_timeline(struct profile *profile, struct pool *scratch)
{
    struct list *timeline = &profile->sharing.timeline;
    list_sort(scratch, timeline, by_end);
    sharing_blame(profile, scratch);
    if (timeline->count > SHARING_TIMELINE_SPANS) {
        size_t lost = timeline->count - SHARING_TIMELINE_SPANS;
        list_sort(scratch, timeline, by_end);
        timeline->count -= lost;
        memmove(timeline->items, timeline->items + lost, timeline->count * sizeof(void *));
        profile->sharing.lost_spans = profile_sum(profile->sharing.lost_spans, (int64_t)lost);
    }
    list_sort(scratch, timeline, by_start);
}

static int longest_wait_first(const void *left, const void *right)
{
    const struct profile_wait *a = left, *b = right;
    return compare_numbers(b->total_ns, a->total_ns);
}

void finish_sharing(struct profile *profile)
{
    struct profile_sharing *sharing = &profile->sharing;
    struct pool *scratch = profile->pool;
    sharing_join_ops(profile);
    finish_memory(profile);
    finish_timeline(profile, scratch);
    sharing_finish_ops(profile, scratch);

    list_sort(scratch, &sharing->waits, longest_wait_first);
    size_t count = sharing->waits.count;
    while (count && ((const struct profile_wait *)sharing->waits.items[count - 1])->total_ns <= 0)
        count--;
    sharing_shorten(&sharing->waits, count);
    sharing_finish_locks(profile, scratch);
}
