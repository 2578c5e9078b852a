/* Waits: syncs, queries and spins. One that succeeds confirms work (see driver/queues.h). */
#ifndef SHIM_CUDA_TIMING_WAITS_H
#define SHIM_CUDA_TIMING_WAITS_H

#include "cuda/driver/call.h"
#include "cuda/timeline/timeline.h"
#include "cuda/timing/marking.h"

/* Advances the stamp. If the call succeeds, it will have waited for work queued before now. */
static inline void wait_begin(struct call *call)
{
    call->wait.stamp = queues_stamp_wait(call->thread);
}

/* With NULL, the current context. */
void wait_on_context(struct call *call, CUcontext handle);

static inline void query_on_stream(struct call *call, CUstream stream)
{
    wait_begin(call);
    call->stream = stream_meant(stream, call->per_thread);
}

/* Closes the stretch of the call's stream. */
void wait_closes(struct call *call);

/* Also before the program records an event: the mark goes first, so a wait for that covers it. */
static inline void wait_on_stream(struct call *call, CUstream stream)
{
    query_on_stream(call, stream);
    if (marking_is_due(call->thread))
        wait_closes(call);
}

void wait_on_event(struct call *call, CUevent event);

void sync_done(struct call *call);
/* Also for the answer "not ready". */
void query_done(struct call *call);
void event_recorded(struct call *call, CUevent event);

/* The call's stream waits for `event`, or with NULL for something that the shim cannot see. */
void stream_held(struct call *call, CUevent event);

/* After a call that may have waited for `context`, but need not have, such as a free. */
void wait_implied(struct call *call, const struct context *context);

void wait_replay(struct call *call, const struct context *in_hand);

/* After any wait: reads the marks that it has brought to completion. See timeline_replay. */
static inline void wait_catch_up(struct call *call, const struct context *in_hand)
{
    enum { LONG_WAIT_NS = 1000 * 1000 };
    if (__builtin_expect(timeline_awaits_marks() || call->ns >= LONG_WAIT_NS, 0))
        wait_replay(call, in_hand);
}

/* Ends the thread's spin. With two or more queries, it counts as WORK_SPIN. */
void spin_end(struct shim_thread *thread);

#endif
