/* The rules behind the advice, and how they weigh what they find. */
#ifndef REPORT_ADVICE_RULES_H
#define REPORT_ADVICE_RULES_H

#include "report/advice/advice.h"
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
    const struct profile_region *step; /* NULL if no region is one */
    bool is_pytorch;
    bool blames_syncs; /* advice on syncs was given, which covers reading values back */
};

struct advice_finding {
    const char *rule;
    const char *title;
    const char *evidence;
    const char *fix;
    const char *pytorch_fix; /* in its place where the program is PyTorch; may be NULL */
    int64_t at_stake_ns;     /* one of these two is above 0 */
    int64_t at_stake_bytes;
};

void advise_pageable_copies(struct review *review);
void advise_small_copies(struct review *review);
void advise_stalls(struct review *review); /* needs activity; the next two stand in without */
void advise_sync_after_launch(struct review *review);
void advise_launch_bound(struct review *review);
void advise_warm_up(struct review *review);
void advise_allocation_in_loop(struct review *review);
void advise_memory_growth(struct review *review);
void advise_memory_wait(struct review *review);
void advise_lock_held(struct review *review);
void advise_poll_interval(struct review *review);

/* The two findings that rest on the idle gaps if there are any, and else on the calls alone. */
void add_sync_advice(struct review *review, bool is_after_each, const char *evidence,
                     int64_t at_stake_ns);
void add_launch_advice(struct review *review, const char *evidence, int64_t at_stake_ns);

bool syncs_follow_each_launch(const struct profile_cuda *cuda);

/* The direct launches of the kernels that were timed at `longest_ns` or less. */
struct tiny_kernels {
    int64_t launches;
    int64_t host_ns;
    int64_t device_ns;
    const struct profile_kernel *most; /* NULL if there is none */
};

struct tiny_kernels tiny_kernels_of(const struct profile_cuda *cuda, int64_t longest_ns);

/* Their host time, without waits for room in a full queue. */
int64_t tiny_launching_ns(const struct tiny_kernels *tiny);

/* What the rules on warm-up and on allocation would put at stake, however little. */
int64_t warm_up_ns(const struct review *review);
int64_t allocation_ns(const struct profile_cuda *cuda);

/*
 * A blocking call also waits for the GPU's earlier work, which no fix to that call would save. So
 * no more than `each_ns` of each of `count` calls is taken to be at stake.
 */
int64_t time_capped(int64_t total_ns, int64_t count, int64_t each_ns);

void review_add(struct review *review, struct advice_finding finding);

#endif
