/*
 * A side is one half of a comparison: the measured runs of the baseline (OLD) or those that are
 * judged against it (NEW). They may come from several profiles of the same job.
 */
#ifndef COMMAND_GATE_SIDE_H
#define COMMAND_GATE_SIDE_H

#include "report/profile/profile.h"

enum { OLD, NEW, SIDES };

/* All zeroes is empty. */
struct side {
    struct list profiles; /* of struct profile */
    struct list runs;     /* of struct profile_run */
};

/* Adds the profile's measured runs. A profile that lists no runs is one run itself. */
void side_add(struct pool *pool, struct side *side, struct profile *profile);

/* NULL, or why the profile cannot be judged, worded to follow its name: "is empty". */
const char *profile_why_unfit(struct pool *pool, const struct profile *profile);

bool cuda_has_work(const struct profile_cuda *cuda);
bool side_has_gpu_work(const struct side *side);

/* If so, its device times are null, or leave some processes out. */
bool side_has_untimeable_launches(const struct side *side);

/* The most that any of its profiles left in flight; only a representative run says. */
double side_unawaited_launches(const struct side *side);

static inline double profile_or_zero(int64_t number)
{
    return number > 0 ? (double)number : 0;
}

#endif
