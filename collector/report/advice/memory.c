/* Advice on device memory. */
#include "report/advice/advice.h"
#include "report/advice/rules.h"

enum { LEAST_GROWTH_BYTES = 16 << 20, LEAST_STEPS = 8, PARTS = 8 };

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
        churning_region(review), slowest_site(review, "alloc"));
    review_add(review,
               (struct advice_finding){
                   .rule = "allocation_in_loop",
                   .title = "Allocation inside a loop",
                   .evidence = evidence,
                   .fix = "Allocate once before the loop and reuse the buffers, or use a pool "
                          "that keeps its memory (in PyTorch, no empty_cache() in a loop).",
                   .at_stake_ns = at_stake_ns,
               });
}

/* Growth that stayed: neither the first call's allocations nor memory that was freed later. */
static int64_t kept_bytes(const struct profile_region *region)
{
    return region->growth_bytes < region->live_bytes ? region->growth_bytes : region->live_bytes;
}

static bool keeps_growing(const struct profile_region *region)
{
    return region->calls >= LEAST_STEPS && region->growing_calls >= region->calls / 4 * 3 &&
           kept_bytes(region) >= LEAST_GROWTH_BYTES;
}

static int64_t kernels_run(const struct profile_work *work)
{
    return profile_sum(work->launches, work->replayed_launches);
}

/*
 * Whether the region is a step of the main loop: it runs a tenth of all kernels or more. One that
 * loads a model's layers also grows with each call, and may launch a kernel in each.
 */
static bool is_step(const struct review *review, const struct profile_region *region)
{
    const struct profile_totals *totals = &review->profile->cuda.totals;
    int64_t kernels = profile_sum(kernels_run(&region->work), kernels_run(&region->other_threads));
    return kernels >= region->calls &&
           kernels >= profile_sum(totals->launches, totals->replayed_launches) / 10;
}

static const char *steps_left(const struct review *review, int64_t step_bytes)
{
    const struct list *devices = &review->profile->cuda.devices;
    const struct profile_device *device = devices->count == 1 ? devices->items[0] : NULL;
    if (!device || device->live_bytes < 0 || device->total_bytes <= device->live_bytes ||
        step_bytes <= 0)
        return "";
    return format_strings(
        review->pool, " At that rate the device is full after %s more calls.",
        format_count(review->pool, (device->total_bytes - device->live_bytes) / step_bytes));
}

static struct advice_finding growth_by_region(const struct review *review)
{
    struct pool *pool = review->pool;
    const struct list *regions = &review->profile->annotations.regions;
    const struct profile_region *chosen = NULL;
    for (size_t i = 0; i < regions->count; i++) {
        const struct profile_region *region = regions->items[i];
        if (!keeps_growing(region))
            continue;
        bool narrows_it_down = chosen && region_is_inside(region, chosen) &&
                               kept_bytes(region) > kept_bytes(chosen) / 2;
        if (narrows_it_down ||
            (is_step(review, region) && (!chosen || kept_bytes(region) > kept_bytes(chosen))))
            chosen = region;
    }
    if (!chosen)
        return (struct advice_finding){0};
    int64_t step_bytes = chosen->growth_bytes / chosen->growing_calls;
    return (struct advice_finding){
        .evidence =
            format_strings(pool, "%s of %s calls of %s left more memory live, %s a call.%s",
                           format_count(pool, chosen->growing_calls),
                           format_count(pool, chosen->calls), path_label(pool, &chosen->path),
                           format_bytes(pool, step_bytes), steps_left(review, step_bytes)),
        .at_stake_bytes = kept_bytes(chosen),
    };
}

/*
 * Splits the time from the first allocation to the process's end into PARTS equal parts. `levels`
 * gets the peak so far at the end of each. False if there is too little to go by.
 */
static bool find_levels(const struct profile_memory_history *history,
                        const struct profile_process *process, int64_t levels[PARTS])
{
    if (history->points.count < LEAST_STEPS || !process || process->launches < LEAST_STEPS ||
        process->start_epoch_ns <= 0 || process->wall_ns <= 0)
        return false;
    double start =
        (double)((const struct profile_memory_point *)history->points.items[0])->epoch_ns;
    double length = (double)process->start_epoch_ns + (double)process->wall_ns - start;
    int64_t highest = 0;
    for (size_t part = 0, next = 0; part < PARTS; part++) {
        for (; next < history->points.count; next++) {
            const struct profile_memory_point *point = history->points.items[next];
            if ((double)point->epoch_ns > start + length * (double)(part + 1) / PARTS)
                break;
            highest = point->peak_bytes > highest ? point->peak_bytes : highest;
        }
        levels[part] = highest;
    }
    return true;
}

/* The growth if the peak kept rising to the end, and not in one leap; else 0. Needs no regions. */
static int64_t steady_growth(const int64_t levels[PARTS])
{
    int64_t growth = levels[PARTS - 1] - levels[0];
    int rises = 0;
    for (size_t part = 1; part < PARTS; part++)
        rises += levels[part] - levels[part - 1] > growth / (4 * PARTS);
    bool lasts = levels[PARTS - 1] > levels[PARTS - 3];
    return rises >= PARTS - 3 && lasts && growth >= levels[PARTS - 1] / 10 ? growth : 0;
}

int64_t memory_growth_bytes(const struct profile *profile,
                            const struct profile_memory_history *history)
{
    int64_t levels[PARTS];
    const struct profile_process *process = profile_process(profile, history->process);
    return find_levels(history, process, levels) ? steady_growth(levels) : 0;
}

static struct advice_finding growth_over_time(const struct review *review)
{
    struct pool *pool = review->pool;
    const struct list *histories = &review->profile->timeline.memory_history;
    struct advice_finding finding = {0};
    for (size_t i = 0; i < histories->count; i++) {
        const struct profile_memory_history *history = histories->items[i];
        const struct profile_process *process = profile_process(review->profile, history->process);
        int64_t levels[PARTS];
        int64_t growth = find_levels(history, process, levels) ? steady_growth(levels) : 0;
        if (growth < LEAST_GROWTH_BYTES || growth <= finding.at_stake_bytes)
            continue;
        finding.at_stake_bytes = growth;
        finding.evidence =
            format_strings(pool, "The device memory of %s rose all through its %s, from %s to %s.",
                           process_label(pool, process, false), format_ns(pool, process->wall_ns),
                           format_bytes(pool, levels[0]), format_bytes(pool, levels[PARTS - 1]));
    }
    return finding;
}

void advise_memory_growth(struct review *review)
{
    struct advice_finding finding = growth_by_region(review);
    /* The memory history ignores the window, so it would also count the loading before it opens. */
    if (!finding.evidence && !review->profile->annotations.window)
        finding = growth_over_time(review);
    if (!finding.evidence)
        return;
    finding.rule = "memory_growth";
    finding.title = "Memory grows with each step";
    finding.fix = "Free or reuse what a step allocates. Look for a list or a cache that keeps "
                  "every step's buffers (in PyTorch, a loss kept without .detach()).";
    review_add(review, finding);
}
