/* The rules behind the advice, and how they weigh what they find. */
#ifndef REPORT_ADVICE_RULES_H
#define REPORT_ADVICE_RULES_H

#include "report/labels/labels.h"
#include "report/labels/units.h"
#include "report/profile/profile.h"

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)

/* One pass of all rules over a profile. */
struct review {
    struct pool *pool;
    struct profile *profile;
    int64_t gpu_ns; /* the wall time inside the window of the processes that used the GPU, summed */
    int64_t all_ns; /* the wall time of all profiled processes, summed */
};

struct advice_finding {
    const char *rule;
    const char *title;
    const char *evidence;
    const char *fix;
    int64_t at_stake_ns; /* one of these two is above 0 */
    int64_t at_stake_bytes;
};

void advise_pageable_copies(struct review *review);
void advise_small_copies(struct review *review);
void advise_sync_after_launch(struct review *review);
void advise_launch_bound(struct review *review);
void advise_warm_up(struct review *review);
void advise_allocation_in_loop(struct review *review);
void advise_memory_growth(struct review *review);
void advise_lock_held(struct review *review);
void advise_poll_interval(struct review *review);

/* Whether so much time is worth a reader's attention: at least 10 ms, and 5% of the whole. */
bool time_matters(int64_t at_stake_ns, int64_t whole_ns);

/*
 * A blocking call also waits for the GPU's earlier work, which no fix to that call would save. So
 * no more than `each_ns` of each of `count` calls is taken to be at stake.
 */
int64_t time_capped(int64_t total_ns, int64_t count, int64_t each_ns);

/* " The costliest caller is f." for the slowest call site of `kind`, or "". */
const char *slowest_site(const struct review *review, const char *kind);

void review_add(struct review *review, struct advice_finding finding);

#endif
