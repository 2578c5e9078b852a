/* A mark is one of the shim's own timing events. The shim polls marks, and never waits for one. */
#ifndef SHIM_CUDA_TIMELINE_MARKS_H
#define SHIM_CUDA_TIMELINE_MARKS_H

#include "cuda/driver/contexts.h"
#include "cuda/timeline/alignment.h"

struct mark {
    struct mark *next; /* among the spare ones */
    struct mark_pool *pool;
    CUevent event;
    uint32_t generation; /* of its context, when the event was made */
    CUstream stream;
    uint32_t *queued; /* the count that it is in, until it leaves its queue */
};

/* One thread's marks in one context, so that threads share no lock. */
struct mark_pool {
    struct mark_pool *next; /* the thread's other pools */
    struct context *context;
    struct mark *spare;
    /* Each refusal in a row doubles the number of marks that are not even asked for. */
    uint32_t pause;
    uint32_t pause_left;
    /* Any thread pushes, and the owner takes them all. It has a cache line of its own. */
    struct mark *returned __attribute__((aligned(64)));
};

/*
 * A mark that has not been recorded. `context` is from context_for_own_calls. NULL if there is none
 * to be had. Call this and the following between captures_relax and captures_restore.
 */
struct mark *mark_take(struct mark_pool **pools, struct context *context);

/* False if the driver refuses: the mark has then been given back. */
bool mark_record(struct mark *mark, CUstream stream, unsigned queue);

/* How many marks were recorded in the queue, and not yet seen to leave it. It needs no lock. */
uint32_t marks_queued(unsigned queue);
void mark_leave_queue(struct mark *mark);

enum mark_state {
    MARK_READY,
    MARK_PENDING,
    MARK_OUT_OF_REACH, /* for now, or from this thread */
    MARK_GONE,
};

/*
 * Fills in all of `reading` but its instants. `previous` may be NULL. `in_hand` is a context that
 * this thread may use even if it is green.
 */
enum mark_state mark_read(const struct mark *mark, const struct mark *previous,
                          const struct context *in_hand, struct mark_reading *reading);

/* The time from one mark to another that has just been read. False if the driver cannot tell. */
bool marks_apart(const struct mark *from, const struct mark *to, double *ns);

/* From any thread. NULL is ignored. */
void mark_give_back(struct mark *mark);

void marks_after_fork(void);

#endif
