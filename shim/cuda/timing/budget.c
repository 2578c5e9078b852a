#include "cuda/timing/budget.h"

#include "core/clock.h"
#include "core/window.h"

#define IN_USE (UINT64_C(1) << 63)

struct bucket event_budget = {.ns_per_token = 540 * 1000, .capacity = 780};
struct bucket closing_budget = {.ns_per_token = 900 * 1000, .capacity = 64};

static uint64_t saved_ticks(const struct bucket *budget, uint64_t empty_at, uint64_t reading,
                            uint64_t token_ticks)
{
    uint64_t most = budget->capacity * token_ticks;
    uint64_t ticks = empty_at ? window_ticks_between(empty_at, reading) : most;
    return ticks < most ? ticks : most;
}

/* Relaxed, here and below: a budget guards no data. */
double budget_level(struct bucket *budget, uint64_t now_ticks)
{
    uint64_t token_ticks = clock_ticks_in(budget->ns_per_token);
    uint64_t ticks = saved_ticks(budget, __atomic_load_n(&budget->empty_at, __ATOMIC_RELAXED),
                                 window_reading(window_load(), now_ticks), token_ticks);
    return (double)ticks / (double)token_ticks;
}

bool budget_take(struct bucket *budget, uint64_t now_ticks, unsigned tokens, unsigned reserve)
{
    uint64_t token_ticks = clock_ticks_in(budget->ns_per_token);
    uint64_t reading = window_reading(window_load(), now_ticks);
    uint64_t empty_at = __atomic_load_n(&budget->empty_at, __ATOMIC_RELAXED), ticks;
    do {
        ticks = saved_ticks(budget, empty_at, reading, token_ticks);
        if (ticks < (tokens + reserve) * token_ticks)
            return false;
    } while (!__atomic_compare_exchange_n(&budget->empty_at, &empty_at,
                                          (reading - ticks + tokens * token_ticks) | IN_USE, true,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    __atomic_fetch_add(&budget->taken, tokens, __ATOMIC_RELAXED);
    return true;
}

void budgets_unsettle(void)
{
    __atomic_store_n(&event_budget.taken, 0, __ATOMIC_RELAXED);
}

void budgets_after_fork(void)
{
    budgets_unsettle();
    event_budget.empty_at = closing_budget.empty_at = 0;
}
