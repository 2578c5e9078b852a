/* Divides a process's idle time among the causes that advice can name. */
#ifndef REPORT_ADVICE_IDLE_H
#define REPORT_ADVICE_IDLE_H

#include "report/advice/rules.h"

enum stall { STALL_DATA, STALL_HOST, STALL_SYNC, STALL_LAUNCH, STALLS };

/* What the profile knows only for the whole job, as parts of the sum of its spans. */
struct job_shares {
    double warm_up;
    double allocating; /* over and over */
    double queueing;   /* for a GPU lock or VRAM, or while other processes have the GPU */
    double refilling;  /* the most that habitual syncs can cost in slow launches */
    double feeding;    /* in launching kernels that are no longer than a launch */
    bool never_refills;
};

/* One process's idle time, in nanoseconds. */
struct idle_account {
    double of[STALLS];
    const struct profile_gap *costliest[STALLS]; /* of the two stalls in which the host is away */
    double one_off;
    double between_copies; /* the host sent copies too slowly: the rules on copies cover that */
    int64_t short_gaps;
};

/* The profile's activity must be known. */
struct job_shares job_shares_of(const struct review *review);

struct idle_account account_of(const struct profile_cuda *cuda,
                               const struct profile_activity *activity,
                               const struct job_shares *shares);

/* Whether, one-off gaps aside, the GPU is idle for a fifth of the time, and much of it so. */
bool account_suffers(const struct idle_account *account, enum stall stall, double span_ns);

/* Explicit ones and blocking copies. Frees are left to the rule on allocation. */
int64_t syncs_of_all_kinds(const struct profile_cuda *cuda);

#endif
