#include "driver/capture.h"
#include "driver/work.h"

struct CUevent_st {
    struct slot slot;
    CUcontext context;
    unsigned flags;
    CUstream stream; /* where it was last recorded; NULL if never */
    uint64_t ready_ns;
    uint64_t busy_ns;
    uint64_t capture_id; /* not 0 if that record was captured */
};

static struct table events = {.object_bytes = sizeof(struct CUevent_st), .capacity = 1 << 20};

static CUresult check(CUevent event)
{
    return table_has(&events, event) ? context_check_thread(event->context)
                                     : call_violates("stale_event", CUDA_ERROR_INVALID_HANDLE);
}

static CUresult create(CUevent *made, unsigned flags)
{
    TRY(GIVE(made, table_add(&events)));
    (*made)->context = context_current();
    (*made)->flags = flags;
    return CUDA_SUCCESS;
}

static CUresult destroy(CUevent event)
{
    TRY(check(event));
    table_remove(&events, event);
    return CUDA_SUCCESS;
}

void events_drop_context(CUcontext context)
{
    FOR_EACH(CUevent, event, &events)
        if (event->context == context)
            table_remove(&events, event);
}

void event_stamp(CUevent event, CUstream stream)
{
    if (!table_has(&events, event))
        return;
    stream_advance(stream, 0);
    if (!(event->flags & CU_EVENT_DISABLE_TIMING))
        stream_hold_connection(stream);
    event->stream = stream;
    event->ready_ns = stream->ready_ns;
    event->busy_ns = stream->busy_ns;
    event->capture_id = 0;
}

static CUresult record(CUevent event, CUstream stream, unsigned flags)
{
    TRY(check(event));
    TRY(stream_open(stream, &stream));
    if (event->context != stream->context && event->context != stream->context->primary)
        return call_violates("event_of_another_context", CUDA_ERROR_INVALID_HANDLE);
    if (event->flags & CU_EVENT_DISABLE_TIMING)
        log_line("untimed_event");
    if (!stream->capture || flags & CU_EVENT_RECORD_EXTERNAL)
        return work_submit(stream, &(struct work){CU_GRAPH_NODE_TYPE_EVENT_RECORD, .event = event});
    log_line("captured_event");
    event->stream = stream;
    event->capture_id = stream->capture->id;
    return CUDA_SUCCESS;
}

static CUresult check_uncaptured(CUevent event)
{
    TRY(check(event));
    if (!event->capture_id)
        return CUDA_SUCCESS;
    struct capture *capture = capture_by_id(event->capture_id);
    return capture ? capture_break(capture, CUDA_ERROR_CAPTURED_EVENT)
                   : call_violates("captured_event", CUDA_ERROR_CAPTURED_EVENT);
}

static CUresult query(CUevent event)
{
    TRY(check_uncaptured(event));
    return event->ready_ns <= machine_now_ns() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

static CUresult synchronize(CUevent event)
{
    TRY(check_uncaptured(event));
    call_wait_until(event->ready_ns);
    log_line("sync on=event");
    return CUDA_SUCCESS;
}

static CUresult elapsed(float *ms, CUevent start, CUevent end)
{
    TRY(check_uncaptured(start) ?: check_uncaptured(end));
    if (!start->stream || !end->stream || (start->flags | end->flags) & CU_EVENT_DISABLE_TIMING)
        return CUDA_ERROR_INVALID_HANDLE;
    TRY(query(start) ?: query(end));
    bool gapless = machine()->clock != DEVICE_CLOCK_REAL && start->stream == end->stream;
    int64_t ns =
        (int64_t)(gapless ? end->busy_ns - start->busy_ns : end->ready_ns - start->ready_ns);
    double rate = 1 + (double)machine()->drift_ppm / 1e6;
    return GIVE(ms, (float)((double)ns * rate / 1e6));
}

/* Waiting for a captured event is how a stream enters a capture, and how it is joined again. */
static CUresult wait_for(CUstream stream, CUevent event)
{
    TRY(check(event));
    TRY(stream_open(stream, &stream));
    struct capture *capture = capture_by_id(event->capture_id);
    if (stream->capture && stream->capture != capture && event->stream)
        return capture_break(stream->capture, capture ? CUDA_ERROR_STREAM_CAPTURE_MERGE
                                                      : CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    if (capture) {
        event->stream->unjoined = false;
        stream->capture = capture;
        stream->unjoined = true;
    } else if (event->ready_ns > stream->ready_ns) {
        stream_hold_until(stream, event->ready_ns);
    }
    return CUDA_SUCCESS;
}

ENTRY(cuEventCreate, , 2000, CONTEXT, (CUevent * made, unsigned flags), create(made, flags))
ENTRY(cuEventDestroy, _v2, 4000, INITIALIZED, (CUevent event), destroy(event))
TWINS(cuEventRecord, , _ptsz, 2000, INITIALIZED | RECORD_TIME, (CUevent event, CUstream stream),
      record(event, stream, 0))
TWINS(cuEventRecordWithFlags, , _ptsz, 11010, INITIALIZED | RECORD_TIME,
      (CUevent event, CUstream stream, unsigned flags), record(event, stream, flags))
ENTRY(cuEventQuery, , 2000, NO_CAPTURE, (CUevent event), query(event))
ENTRY(cuEventSynchronize, , 2000, NO_CAPTURE, (CUevent event), synchronize(event))
ENTRY(cuEventElapsedTime, , 2000, NO_CAPTURE, (float *ms, CUevent start, CUevent end),
      elapsed(ms, start, end))
ENTRY(cuEventElapsedTime, _v2, 12080, NO_CAPTURE, (float *ms, CUevent start, CUevent end),
      elapsed(ms, start, end))
TWINS(cuStreamWaitEvent, , _ptsz, 3020, INITIALIZED,
      (CUstream stream, CUevent event, unsigned flags), wait_for(stream, event))
