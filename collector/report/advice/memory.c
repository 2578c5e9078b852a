/* Advice on device memory that is allocated and freed over and over. */
#include "report/advice/places.h"

/* The innermost region that makes most of the short-lived blocks. */
static const char *churning_region(const struct review *review)
{
    const struct list *regions = &review->profile->annotations.regions;
    const struct profile_region *chosen = NULL;
    for (size_t i = 0; i < regions->count; i++) {
        const struct profile_region *region = regions->items[i];
        if (region->transient_allocations > review->profile->cuda.totals.frees / 2)
            chosen = region;
    }
    if (!chosen)
        return "";
    return format_strings(review->pool, " %s were made and freed inside %s.",
                          format_count(review->pool, chosen->transient_allocations),
                          path_label(review->pool, &chosen->path));
}

int64_t allocation_ns(const struct profile_cuda *cuda)
{
    return profile_sum(cuda->upkeep.allocs.total_ns,
                       time_capped(cuda->upkeep.frees.total_ns, cuda->totals.frees, MILLISECOND));
}

void advise_allocation_in_loop(struct review *review)
{
    struct pool *pool = review->pool;
    const struct profile_totals *totals = &review->profile->cuda.totals;
    const struct profile_upkeep *upkeep = &review->profile->cuda.upkeep;
    int64_t host_ns = profile_sum(upkeep->allocs.total_ns, upkeep->frees.total_ns);
    int64_t at_stake_ns = allocation_ns(&review->profile->cuda);
    bool reuses_memory = totals->alloc_bytes / 4 >= totals->peak_bytes;
    if (totals->allocs < 50 || totals->frees < 50 || !reuses_memory ||
        !time_matters(at_stake_ns, review->gpu_ns))
        return;
    const char *evidence = format_strings(
        pool, "%s allocations and their frees took %s. They add up to %s, with a peak of %s.%s%s",
        format_count(pool, totals->allocs), format_ns(pool, host_ns),
        format_bytes(pool, totals->alloc_bytes), format_bytes(pool, totals->peak_bytes),
        churning_region(review), callers_sentence(review, "alloc"));
    review_add(review,
               (struct advice_finding){
                   .rule = "allocation_in_loop",
                   .title = "Allocation inside a loop",
                   .evidence = evidence,
                   .fix = "Allocate once before the loop and reuse the buffers, or use a pool "
                          "that keeps its memory (in PyTorch, no empty_cache() in a loop).",
                   .pytorch_fix = "Take torch.cuda.empty_cache() out of the loop. If there is "
                                  "none, the cache is emptied for lack of room: use a smaller "
                                  "batch, or PYTORCH_ALLOC_CONF=expandable_segments:True.",
                   .at_stake_ns = at_stake_ns,
               });
}
