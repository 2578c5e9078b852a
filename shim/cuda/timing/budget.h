/* A token bucket that any thread may draw on. It fills while the window is open. */
#ifndef SHIM_CUDA_TIMING_BUDGET_H
#define SHIM_CUDA_TIMING_BUDGET_H

#include <stdbool.h>
#include <stdint.h>

struct bucket {
    uint32_t ns_per_token;
    uint32_t capacity; /* it starts full */
    uint64_t empty_at; /* a reading of the window's clock, with the top bit set; 0 at first */
    uint64_t taken;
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

/*
 * Whether the process has recorded so many events that its errors are small. From then on it spends
 * less on short kernels and short pauses, which is where the host's time counts most.
 */
static inline bool budget_is_settled(void)
{
    enum { SETTLING_EVENTS = 2048 };
    return __atomic_load_n(&event_budget.taken, __ATOMIC_RELAXED) >= SETTLING_EVENTS;
}

/*
 * How long a replay may then be put off; 0 before. It is under 5% of the least time that those
 * events can have taken, since marks that are unread at exit are lost.
 */
static inline uint64_t budget_delay_ns(void)
{
    enum { NS_PER_EVENT = 16000, LONGEST_NS = 64 * 1000 * 1000 };
    uint64_t ns = __atomic_load_n(&event_budget.taken, __ATOMIC_RELAXED) * NS_PER_EVENT;
    return !budget_is_settled() ? 0 : ns < LONGEST_NS ? ns : LONGEST_NS;
}

/* After a reset, errors are wide again. */
void budgets_unsettle(void);

void budgets_after_fork(void);

#endif
