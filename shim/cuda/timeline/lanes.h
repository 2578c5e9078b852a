/*
 * All of the process's lanes: hands each step to its own, and joins them into devices. A lane whose
 * next mark has not completed keeps its steps for later. It is busy until then, so the others need
 * not wait for it. Call these under the timeline's lock.
 */
#ifndef SHIM_CUDA_TIMELINE_LANES_H
#define SHIM_CUDA_TIMELINE_LANES_H

#include "cuda/driver/contexts.h"
#include "cuda/timeline/step.h"

/* One replay. */
struct round {
    struct shim_thread *thread;    /* the caller's buffer; NULL if it has none */
    const struct context *in_hand; /* see mark_read */
    bool may_read;                 /* the driver may be called */
    uint64_t losing;               /* the queues to which some thread is losing submissions */
    uint64_t losing_twice;         /* and more than one */
    /* One instant on both scales, after every step of this round. */
    uint64_t now_ticks;
    double now_ns;
};

/* False if there is no room. It goes on with the steps that were kept. */
bool lanes_begin(const struct round *round);
void lanes_end(const struct round *round);

/* For all kinds but the following. A barrier waits for the queue `source`, if that is one. */
void lanes_take(const struct round *round, struct step *step, unsigned source);
void lanes_take_run(const struct round *round, unsigned queue, struct launch_run *run);
void lanes_take_loss(const struct round *round, struct step *step, uint64_t queues, uint64_t count);
void lanes_take_closed(const struct round *round, double ns);

/* Forgets all time so far. What was submitted before `since_ns` no longer counts. */
void lanes_reset(double since_ns);

/* The queues whose latest work has no mark behind it, and on which a mark would order nothing. */
uint64_t lanes_unmarked(void);

/* Whether any lane has kept a step. */
bool lanes_are_waiting(void);

/* These need no lock. The first: more streams than connections were busy at once, of late. */
bool lanes_are_crowded(void);
bool lanes_miss_idle_time(void);

void lanes_after_fork(void);

#endif
