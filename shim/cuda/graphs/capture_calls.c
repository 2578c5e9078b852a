#include "cuda/graphs/capture_calls.h"

#include "core/missed.h"
#include "cuda/driver/captures.h"
#include "cuda/timing/marking.h"

static void failed_to_begin(struct call *call)
{
    (void)call;
    captures_count_out();
}

void capture_beginning(struct call *call)
{
    captures_count_in();
    marking_keep_off();
    call->failed = failed_to_begin;
}

/* Ending a broken capture fails, but ends it. A stream that only joined one cannot end it. */
void capture_ended(struct call *call)
{
    if (call->captured && (call->result == CUDA_SUCCESS || !capture_includes(call->stream)))
        captures_count_out();
}

void capture_ending(struct call *call, CUstream stream)
{
    call_on(call, stream);
    call->failed = capture_ended;
}

void graphics_capture_begun(void)
{
    graphics_captures_add(1);
    missed_add(RECORD_MISSED_COUNTS,
               "captures into a graphics command buffer: their work counts as if it ran once", 1);
}

void graphics_capture_ended(void)
{
    graphics_captures_add(-1);
}
