/* Pairs of events around launches. The shim never waits for one: it looks again later. */
#ifndef SHIM_CUDA_TIMING_TIMERS_H
#define SHIM_CUDA_TIMING_TIMERS_H

#include <stdbool.h>

#include "cuda/driver/contexts.h"
#include "record/cuda.h"

/* What a timed launch is to its tally. */
struct timed_launch {
    struct record_cuda_tally *tally;
    uint64_t weight; /* the untimed launches that it stands for */
    bool is_first;
    bool includes_loading;
};

/* Records the first event. NULL if this launch cannot be timed. */
struct timer *timer_start(struct context *context, CUstream stream, struct timed_launch sample);

/* Records the second, if the launch has succeeded. */
void timer_stop(struct context *context, struct timer *timer, CUstream stream, unsigned queue,
                bool launched);

/* Adds the pairs that have finished to their tallies. */
void timers_collect(struct context *context);

/* Adds the timed launches that have finished to their tallies. `context` may be NULL. */
static inline void context_collect_timers(struct context *context)
{
    if (context && __atomic_load_n(&context->timers.pending_queues, __ATOMIC_RELAXED))
        timers_collect(context);
}

/* A copy of the samples so far, to which any thread may be adding. */
struct record_samples timers_samples_of(const struct record_cuda_tally *tally);

/* Around a call that may destroy the context, and so its events. */
void timers_suspend(struct context *context);
void timers_resume(struct context *context, bool destroyed);

void timers_after_fork(void);

#endif
