/* A job's waits for room and for free VRAM, summed up for the report's head and for its advice. */
#ifndef REPORT_LABELS_SHORTAGE_H
#define REPORT_LABELS_SHORTAGE_H

#include "report/labels/jobs.h"
#include "report/labels/waits.h"

struct shortage {
    const struct profile *profile;
    int64_t total_ns;
    int64_t overslept_ns; /* the part in which enough was free, and the waiter slept on */
    int64_t waiters;
    int64_t waiters_wall_ns;
    int64_t a_waiter;
    bool has_summed_waiters;
    /* The waits, by holder and by the reason why there is none. The longest come first. */
    struct name_sums holders;
    struct name_sums reasons;
    struct awaited awaited; /* what all waits have in common; the rest is NULL */
};

struct shortage shortage_of(struct pool *pool, const struct profile *profile);

/* Whether so much of it is a real part of the waiters' time, and not a trifle in a large folder. */
bool shortage_matters(const struct shortage *shortage, int64_t ns);

/* "train.py 4711 waited 7.01 s for free VRAM on GPU 0", "3 processes waited 9.00 s in all for…". */
const char *shortage_clause(const struct shortage *shortage, struct job_names *jobs);

/* Never more than the wait, whatever a saved profile says. */
static inline int64_t wait_overslept_ns(const struct profile_wait *wait)
{
    return wait->overslept_ns <= 0               ? 0
           : wait->overslept_ns < wait->total_ns ? wait->overslept_ns
                                                 : wait->total_ns;
}

/* The first wait that is filed under one of `holders`. */
static inline const struct profile_wait *shortage_wait(const struct name_sum *holder)
{
    return holder->items.items[0];
}

#endif
