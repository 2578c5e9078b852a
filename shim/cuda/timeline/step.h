/* A step: one thing that a thread did to a queue, as the timeline replays it. */
#ifndef SHIM_CUDA_TIMELINE_STEP_H
#define SHIM_CUDA_TIMELINE_STEP_H

#include <stdbool.h>
#include <stddef.h>

#include "record/cuda.h"

enum step_kind {
    STEP_WORK,    /* a submission of `tally` */
    STEP_MARK,    /* an event of the shim's own */
    STEP_WAIT,    /* the host waited for the queue, or for all of `context` */
    STEP_BARRIER, /* the queue waits for something that is not its own work */
    STEP_FOREIGN, /* submissions outside the window */
    STEP_END,     /* the queue's stream has gone, and another may take its place */
    STEP_LOSS,    /* submissions that found no room in the log */
    STEP_WINDOW,  /* the window has been closed for longer than it had */
};

enum step_flag {
    STEP_TIMED = 1 << 0,         /* work between two marks; the second, if the work has a weight */
    STEP_CONFIRMS = 1 << 1,      /* the queue was empty when the call returned */
    STEP_IS_SYNC = 1 << 2,       /* the host stood still for the device, within the window */
    STEP_IS_ALONE = 1 << 3,      /* no other queue can have made the wait last */
    STEP_IS_OPAQUE = 1 << 4,     /* a barrier behind which the device may be idle */
    STEP_IS_LOSING = 1 << 5,     /* some thread is losing submissions to this queue */
    STEP_IS_FRESH = 1 << 6,      /* a barrier that waits for all that its source holds */
    STEP_IS_DRAWN = 1 << 7,      /* a wait that had a known chance of a mark before it */
    STEP_IS_STAGED = 1 << 8,     /* a copy from or to pageable memory */
    STEP_IS_POSSIBLE = 1 << 9,   /* a barrier that may not be one */
    STEP_IS_UNWATCHED = 1 << 10, /* a quick launch that may have ended a brief pause */
};

/* Instants are on the host's clock, in ns from any fixed origin. */
struct step {
    uint8_t kind;  /* enum step_kind */
    uint8_t queue; /* see driver/queues.h */
    uint16_t flags;
    uint32_t stack;  /* the id of the call's backtrace, or 0 */
    double start_ns; /* of the call; the same as end_ns for a quick launch */
    double end_ns;
    union {
        struct record_cuda_tally *tally;
        struct mark *mark;
        struct context *context;
    };
    union {
        double weight;   /* of timed work, or a mark before a wait: how many more it stands for */
        double until_ns; /* a barrier lasts at least so long; so do the other queues in a wait */
    };
};

enum { MAX_RUN = 64 };

/* Quick launches that one thread made in a row, into one queue. Most steps are these. */
struct launch_run {
    uint32_t first; /* of those that are left */
    uint32_t count;
    uint16_t flags; /* of each as a step */
    struct record_cuda_tally *tallies[MAX_RUN];
    double end_ns[MAX_RUN];
};

static inline double later_of(double a, double b)
{
    return a > b ? a : b;
}

static inline double earlier_of(double a, double b)
{
    return a < b ? a : b;
}

/* Whether the work may be under way for most of a long call. Other work starts as it returns. */
static inline bool step_runs_in_call(const struct step *step)
{
    return step->flags & (STEP_IS_STAGED | STEP_CONFIRMS) || step->tally->kind == TALLY_GRAPH;
}

/* How long before a call returns, or after it begins, its work is submitted. Assumed, both. */
enum { RETURNING_NS = 500, SUBMITTING_NS = 5000 };

/* When work reaches its queue. */
static inline double step_arrival_ns(const struct step *step)
{
    if (!step_runs_in_call(step))
        return step->end_ns - RETURNING_NS;
    return earlier_of(step->end_ns - RETURNING_NS, step->start_ns + SUBMITTING_NS);
}

#endif
