/* Synchronize calls, queries and spins on them, and what a wait that ends proves to be done. */
#ifndef SHIM_CUDA_TIMING_WAITS_H
#define SHIM_CUDA_TIMING_WAITS_H

#include "cuda/driver/call.h"

/* The call will, if it succeeds, have waited for work that was queued before now. */
static inline void wait_begin(struct call *call)
{
    call->wait.stamp = queues_stamp_wait(call->thread);
}

/* With NULL, the current context. */
static inline void wait_on_context(struct call *call, CUcontext handle)
{
    wait_begin(call);
    call->wait.context = handle;
}

static inline void wait_on_stream(struct call *call, CUstream stream)
{
    wait_begin(call);
    call->stream = stream_meant(stream, call->per_thread);
}

void wait_on_event(struct call *call, CUevent event);

void sync_done(struct call *call);
/* Also for the answer "not ready". */
void query_done(struct call *call);
void event_recorded(struct call *call, CUevent event);

/* At the start of a call: ends the thread's spin, unless this call goes on with it. */
void spin_check(struct call *call);
void spin_end(struct shim_thread *thread);

/* One query that says "not ready" is only a glance. From the second on, the thread is waiting. */
static inline bool spin_is_shown(const struct shim_thread *thread)
{
    return thread->cuda.spin.queries >= 2;
}

#endif
