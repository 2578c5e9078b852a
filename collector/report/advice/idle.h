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
    bool syncs_all_through; /* each step has so many syncs that no graph could hold it */
};

/* One process's idle time, in nanoseconds. */
struct idle_account {
    double of[STALLS];
    const struct profile_gap *costliest[STALLS]; /* of the two stalls in which the host is away */
    double costliest_ns[STALLS]; /* its time, without a single pause that shares its sites */
    double behind_syncs;         /* slow launches that no graph can mend while the syncs remain */
    double one_off;
    double between_copies; /* the host sent copies too slowly: the rules on copies cover that */
    int64_t short_gaps;
};

/* The profile's activity must be known. */
struct job_shares job_shares_of(const struct review *review);

struct idle_account account_of(const struct review *review, const struct profile_process *process,
                               const struct job_shares *shares);

/* Whether, one-off gaps aside, the GPU is idle for a fifth of the time, and much of it so. */
bool account_suffers(const struct idle_account *account, enum stall stall, double span_ns);

/* The idle time for which advice on this stall is the first thing to do. */
static inline double account_weight(const struct idle_account *account, enum stall stall)
{
    return account->of[stall] + (stall == STALL_SYNC ? account->behind_syncs : 0);
}

/* Explicit ones and blocking copies, but not frees, which have a rule, or those of loading. */
int64_t habitual_syncs(const struct review *review);

/* Whether the process may have been waiting on the host for other ranks, as with gloo. */
bool may_wait_for_ranks(const struct profile_process *process);

#endif
