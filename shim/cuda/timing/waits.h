/* Waits: syncs, queries and spins. One that succeeds confirms work (see driver/queues.h). */
#ifndef SHIM_CUDA_TIMING_WAITS_H
#define SHIM_CUDA_TIMING_WAITS_H

#include "cuda/driver/call.h"

/* Advances the stamp. If the call succeeds, it will have waited for work queued before now. */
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

/* Ends the thread's spin. With two or more queries, it counts as WORK_SPIN. */
void spin_end(struct shim_thread *thread);

#endif
