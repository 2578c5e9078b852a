/* A token bucket that any thread may draw on. It fills while the window is open. */
#ifndef SHIM_CUDA_TIMING_BUDGET_H
#define SHIM_CUDA_TIMING_BUDGET_H

#include <stdbool.h>
#include <stdint.h>

struct bucket {
    uint32_t ns_per_token;
    uint32_t capacity; /* it starts full */
    uint64_t empty_at; /* a reading of the window's clock, with the top bit set; 0 at first */
};

/*
 * The process's events. At the published 2.5 us each, they cost 0.46% of the time and under 2 ms
 * more.
 */
extern struct bucket event_budget __attribute__((visibility("hidden")));

/* Of those, the ones that close a stretch before a wait or a pause. */
extern struct bucket closing_budget __attribute__((visibility("hidden")));

double budget_level(struct bucket *budget, uint64_t now_ticks);

/* False, and takes none, unless that leaves `reserve`. */
bool budget_take(struct bucket *budget, uint64_t now_ticks, unsigned tokens, unsigned reserve);

void budgets_after_fork(void);

#endif
