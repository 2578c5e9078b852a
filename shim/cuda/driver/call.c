#include "cuda/driver/call.h"

#include "cuda/driver/captures.h"
#include "cuda/driver/pass.h"

uint64_t call_show(struct call *call)
{
    return call_show_inline(call, call->id, call->kind);
}

void call_on(struct call *call, CUstream stream)
{
    call->stream = stream_meant(stream, call->per_thread);
    call->captured = !pass_stays_good(call->thread) && capture_includes(call->stream);
}
