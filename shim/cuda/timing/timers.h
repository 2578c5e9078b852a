/* Pairs of events around launches. The shim never waits for one: it looks again later. */
#ifndef SHIM_CUDA_TIMING_TIMERS_H
#define SHIM_CUDA_TIMING_TIMERS_H

#include <pthread.h>
#include <stdbool.h>

#include "cuda/driver/abi.h"
#include "record/cuda.h"

struct context;

/* What a timed launch is to its tally. */
struct sample {
    struct record_cuda_tally *tally;
    uint64_t weight; /* the untimed launches that it stands for */
    bool is_first;
    bool includes_loading;
};

/* Each context has one. Its lock is held across event calls, and never across the program's. */
struct timer_pool {
    pthread_mutex_t lock;
    struct timer *spare;
    struct timer *oldest[CUDA_QUEUES]; /* those that are pending, in each queue's order */
    struct timer *newest[CUDA_QUEUES];
    uint64_t pending_queues; /* a bit each; also read without the lock, as a hint */
    uint32_t count;
    uint32_t generation; /* of the context: the events of an earlier one are gone */
    uint32_t closing;    /* calls under way that may destroy the context */
};

/* Records the first event. NULL if this launch cannot be timed. */
struct timer *timer_start(struct context *context, CUstream stream, struct sample sample);

/* Records the second, if the launch has succeeded. */
void timer_stop(struct context *context, struct timer *timer, CUstream stream, unsigned queue,
                bool launched);

/* Adds the pairs that have finished to their tallies. */
void timers_collect(struct context *context);

/* A copy of the samples so far, to which any thread may be adding. */
struct record_samples timers_samples_of(const struct record_cuda_tally *tally);

/* Around a call that may destroy the context, and so its events. */
void timers_suspend(struct context *context);
void timers_resume(struct context *context, bool destroyed);

void timers_after_fork(void);

#endif
