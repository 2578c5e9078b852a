/* Divides a process's idle time among the causes that advice can name. */
#ifndef REPORT_ADVICE_IDLE_H
#define REPORT_ADVICE_IDLE_H

#include "report/advice/rules.h"

enum stall { STALL_HOST, STALL_SYNC, STALL_LAUNCH, STALLS };

/* One kind of stall, over the processes that suffer from it. */
struct stall_sum {
    int64_t at_stake_ns; /* 0 if it is not worth advice */
    int64_t processes;
    const struct profile_process *worst;
    const struct profile_gap *gap; /* the worst one's costliest of this kind; may be NULL */
};

struct stalls {
    struct stall_sum of[STALLS];
};

struct stalls stalls_find(const struct review *review);

/* Explicit ones and blocking copies. Frees are left to the rule on allocation. */
int64_t syncs_of_all_kinds(const struct profile_cuda *cuda);

#endif
