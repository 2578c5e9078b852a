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

/* Counts the thread's spin, if it was one, as a wait. */
void spin_end(struct shim_thread *thread);

#endif
