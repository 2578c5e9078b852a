/*
 * When the process has had a GPU lock, its own or an inherited one. Work is placed on the timeline
 * some time after it has run, so the latest changes are kept.
 */
#ifndef SHIM_HISTORY_LOCKED_H
#define SHIM_HISTORY_LOCKED_H

#include <stdbool.h>
#include <stdint.h>

/* The count of changes in the upper half, and of the locks that it has now in the lower. */
extern uint64_t locked_state __attribute__((visibility("hidden")));

/* These need no record. `ns` is on CLOCK_MONOTONIC. */
void locked_take(uint64_t ns);
void locked_release(void);

/* Inherited locks count as one, which is gone once any of them is. */
void locked_inherit(bool has_any);

static inline bool locked_ever(void)
{
    return __atomic_load_n(&locked_state, __ATOMIC_RELAXED) != 0;
}

static inline bool locked_now(void)
{
    return (uint32_t)__atomic_load_n(&locked_state, __ATOMIC_RELAXED) != 0;
}

/* The part of that time, from 0 to 1, in which it had one. The instants are a curve's. */
double locked_share(int64_t start_ns, int64_t end_ns);

/* A child has inherited what its parent had. */
void locked_after_fork(void);

#endif
