/* The step of a program's main loop: which region it is, and what one takes in each process. */
#ifndef REPORT_PROFILE_STEPS_H
#define REPORT_PROFILE_STEPS_H

#include "report/profile/regions.h"

/*
 * A cycle runs from the end of one step to the end of the next, so the first step, with its
 * warm-up, is in none. The times are means over the cycles, and null where there was none.
 */
struct profile_step {
    const char *region; /* its path */
    int64_t launches;   /* in all its calls, on any thread, direct and replayed */
    struct profile_duration visits;
    int64_t cycle_ns;
    int64_t wait_ns; /* in the syncs and copies of the step's own thread */
    int64_t lead_ns; /* until the step's first launch, less waits; null for a range */
};

extern const struct shape step_shape;

/* The part of a cycle outside waits, or null. */
static inline int64_t step_own_ns(const struct profile_step *step)
{
    return step->cycle_ns < 0 || step->wait_ns < 0 ? PROFILE_NULL : step->cycle_ns - step->wait_ns;
}

/* Each of the `processes` that it stands for has one step that ends no cycle. */
static inline int64_t step_cycles(const struct profile_step *step, int64_t processes)
{
    return step->cycle_ns >= 0 && step->visits.count > processes ? step->visits.count - processes
                                                                 : 0;
}

/* The kernels that ran while the region was open, on any thread, direct and replayed. */
int64_t region_kernels(const struct profile_region *region);

/*
 * Among regions that repeat and run a tenth of `all_kernels` or more: one that is named as a step,
 * unless another loop beside it runs more; else the most frequent of those that hold nearly as many
 * kernels as any. NULL if there is none.
 */
const struct profile_region *step_region(const struct list *regions, int64_t all_kernels);

#endif
