/* Advice on device memory that keeps growing. */
#include "base/numbers.h"
#include "report/advice/rules.h"
#include "report/labels/activity.h"
#include "report/labels/frameworks.h"
#include "report/labels/python.h"

enum { LEAST_GROWTH_BYTES = 16 << 20, LEAST_STEPS = 8, PARTS = 8 };

/* Growth that stayed: neither the first call's allocations nor memory that was freed later. */
static int64_t kept_bytes(const struct profile_region *region)
{
    return region->growth_bytes < region->live_bytes ? region->growth_bytes : region->live_bytes;
}

/* What a call adds, or 0. A profile from before the pace was recorded shows only the commonest. */
static int64_t pace_bytes(const struct profile_region *region)
{
    if (region->growth_pace_bytes != PROFILE_NULL)
        return region->growth_pace_bytes;
    bool nearly_always =
        region->growing_calls > 0 && region->growing_calls >= region->calls / 4 * 3;
    return nearly_always ? region->growth_bytes / region->growing_calls : 0;
}

static bool keeps_growing(const struct profile_region *region)
{
    return region->calls >= LEAST_STEPS && pace_bytes(region) > 0 &&
           kept_bytes(region) >= LEAST_GROWTH_BYTES;
}

/*
 * Whether the region is a step of the main loop: it runs a tenth of all kernels or more. One that
 * loads a model's layers also grows with each call, and may launch a kernel in each.
 */
static bool is_step(const struct review *review, const struct profile_region *region)
{
    const struct profile_totals *totals = &review->profile->cuda.totals;
    int64_t kernels = region_kernels(region);
    return kernels >= region->calls &&
           kernels >= profile_sum(totals->launches, totals->replayed_launches) / 10;
}

static const char *steps_left(const struct review *review, int64_t step_bytes)
{
    const struct list *devices = &review->profile->cuda.devices;
    const struct profile_device *device = devices->count == 1 ? devices->items[0] : NULL;
    if (!device || device->live_bytes < 0 || device->total_bytes <= device->live_bytes ||
        step_bytes <= 0 || device->total_bytes - device->live_bytes < step_bytes ||
        review->profile->annotations.memory_at_failure.count > 0)
        return "";
    return format_strings(
        review->pool, " At that rate the device is full after %s more calls.",
        format_count(review->pool, (device->total_bytes - device->live_bytes) / step_bytes));
}

/* Of the live memory inside `path`, the place with the most blocks. */
static const struct profile_live_memory *growing_place(const struct review *review,
                                                       const struct list *path)
{
    const struct list *places = &review->profile->annotations.live_memory;
    const struct profile_live_memory *most = NULL;
    for (size_t i = 0; i < places->count; i++) {
        const struct profile_live_memory *live = places->items[i];
        if (path_starts_with(&live->region, path) && (!most || live->blocks > most->blocks))
            most = live;
    }
    return most;
}

static const char *place_sentence(struct pool *pool, const struct profile_live_memory *live)
{
    if (!live || !live->python)
        return "";
    const char *line = python_line_phrase(pool, live->python);
    return live_memory_is_cached(live)
               ? format_strings(
                     pool, " The cache grew most often at %s, but any line may keep the tensors.",
                     line)
               : format_strings(pool, " The most blocks are from %s.", line);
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
        /* A cache grows wherever it happens to run short. */
        bool narrows_it_down = chosen && !review->is_pytorch && region_is_inside(region, chosen) &&
                               kept_bytes(region) > kept_bytes(chosen) / 2;
        if (narrows_it_down ||
            (is_step(review, region) && (!chosen || kept_bytes(region) > kept_bytes(chosen))))
            chosen = region;
    }
    if (!chosen)
        return (struct advice_finding){0};
    int64_t step_bytes = pace_bytes(chosen);
    return (struct advice_finding){
        .evidence =
            format_strings(pool, "%s of %s calls of %s left more memory live, %s a call.%s%s",
                           format_count(pool, chosen->growing_calls),
                           format_count(pool, chosen->calls), path_label(pool, &chosen->path),
                           format_bytes(pool, step_bytes), steps_left(review, step_bytes),
                           place_sentence(pool, growing_place(review, &chosen->path))),
        .at_stake_bytes = kept_bytes(chosen),
    };
}

static double epoch_of(const struct profile_memory_history *history, size_t point)
{
    return (double)((const struct profile_memory_point *)history->points.items[point])->epoch_ns;
}

/* The loading of a model also grows all through its work. */
static bool does_more_than_load(const struct profile *profile,
                                const struct profile_memory_history *history,
                                const struct profile_process *process)
{
    enum { LAUNCHES_TO_A_BLOCK = 10 };
    return process->launches / LAUNCHES_TO_A_BLOCK >= (int64_t)history->points.count &&
           profile->cuda.copies[COPY_H2D].bytes < profile->cuda.totals.peak_bytes / 8;
}

/*
 * Python takes a second to shut down, and several to import an optimizer after the weights are up.
 * In a short run, that would hide the loop. PyTorch's first work comes with its first allocation,
 * so the span tells when its last work ended.
 */
static void narrow_to_the_work(const struct profile_memory_history *history,
                               const struct profile_activity *activity, double *start, double *end)
{
    if (!activity_is_known(activity) || activity->devices.count != 1)
        return;
    double last_point = epoch_of(history, history->points.count - 1), pause_ns = 0;
    *end = lesser_of(*end, greater_of(*start + (double)activity->time.span_ns, last_point));
    for (size_t i = 0; i < activity->gaps.count; i++)
        pause_ns = greater_of(
            pause_ns, (double)((const struct profile_gap *)activity->gaps.items[i])->longest_ns);
    if (pause_ns < (*end - *start) / PARTS)
        return;
    for (size_t i = 1; i < history->points.count / 2; i++) {
        double interval_ns = epoch_of(history, i) - epoch_of(history, i - 1);
        if (interval_ns >= 0.9 * pause_ns && interval_ns <= 2 * pause_ns) {
            *start = epoch_of(history, i);
            return;
        }
    }
}

/*
 * Splits the time from the first allocation to the process's end, or the part of it inside the
 * window, into PARTS equal parts. `levels` gets the peak so far at the end of each. False if there
 * is too little to go by.
 */
static bool find_levels(const struct profile *profile, const struct profile_memory_history *history,
                        int64_t levels[PARTS])
{
    const struct profile_process *process = profile_process(profile, history->process);
    if (history->points.count < LEAST_STEPS || !process || process->launches < LEAST_STEPS ||
        process->start_epoch_ns <= 0 || process->wall_ns <= 0)
        return false;
    double start = epoch_of(history, 0);
    double end = (double)process->start_epoch_ns + (double)process->wall_ns;
    if (!profile->annotations.window && does_more_than_load(profile, history, process) &&
        profile_is_pytorch(profile))
        narrow_to_the_work(history, process->activity, &start, &end);
    if (history->opened_epoch_ns > 0)
        start = greater_of(start, (double)history->opened_epoch_ns);
    if (history->closed_epoch_ns > 0)
        end = lesser_of(end, (double)history->closed_epoch_ns);
    double length = end - start;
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
    return find_levels(profile, history, levels) ? steady_growth(levels) : 0;
}

/* A region that repeats has most of the growth, and its calls tell more than the clock can. */
static bool is_judged_by_region(const struct review *review, int64_t growth_bytes)
{
    const struct list *regions = &review->profile->annotations.regions;
    for (size_t i = 0; i < regions->count; i++) {
        const struct profile_region *region = regions->items[i];
        if (region->calls >= LEAST_STEPS && region->growth_bytes > growth_bytes / 2)
            return true;
    }
    return false;
}

static struct advice_finding growth_over_time(const struct review *review)
{
    struct pool *pool = review->pool;
    const struct list *histories = &review->profile->timeline.memory_history;
    struct advice_finding finding = {0};
    for (size_t i = 0; i < histories->count; i++) {
        const struct profile_memory_history *history = histories->items[i];
        const struct profile_process *process = profile_process(review->profile, history->process);
        /* A process that never held the window open does not know when it was. */
        bool has_window = review->profile->annotations.window != NULL;
        if (has_window && history->opened_epoch_ns <= 0)
            continue;
        int64_t levels[PARTS];
        int64_t growth = find_levels(review->profile, history, levels) ? steady_growth(levels) : 0;
        if (growth < LEAST_GROWTH_BYTES || growth <= finding.at_stake_bytes ||
            is_judged_by_region(review, growth))
            continue;
        finding.at_stake_bytes = growth;
        const char *time = format_strings(pool, "its %s", format_ns(pool, process->wall_ns));
        if (has_window || review->is_pytorch)
            time = has_window ? "the window" : "its work";
        finding.evidence =
            format_strings(pool, "The device memory of %s rose all through %s, from %s to %s.%s",
                           process_label(pool, process, false), time, format_bytes(pool, levels[0]),
                           format_bytes(pool, levels[PARTS - 1]),
                           place_sentence(pool, growing_place(review, &(struct list){0})));
    }
    return finding;
}

void advise_memory_growth(struct review *review)
{
    struct advice_finding finding = growth_by_region(review);
    if (!finding.evidence)
        finding = growth_over_time(review);
    if (!finding.evidence)
        return;
    finding.rule = "memory_growth";
    finding.title = "Memory grows with each step";
    finding.fix = "Free or reuse what a step allocates. Look for a list or a cache that keeps "
                  "every step's buffers (in PyTorch, a loss kept without .detach()).";
    finding.pytorch_fix =
        "Look for a list, a dict or a running sum that keeps each step's tensors. Keep loss.item() "
        "or .detach().cpu() instead, and evaluate under torch.no_grad().";
    review_add(review, finding);
}
