#include "driver/stream.h"

#include <inttypes.h>
#include <stdlib.h>

#include "driver/capture.h"
#include "machine/vram.h"

static struct table streams = {.object_bytes = sizeof(struct CUstream_st), .capacity = 1 << 16};

static unsigned connections = 8;

void streams_start(void)
{
    const char *text = getenv("CUDA_DEVICE_MAX_CONNECTIONS");
    long asked = text && *text ? strtol(text, NULL, 10) : connections;
    connections = asked < 1 ? 1 : asked > MAX_CONNECTIONS ? MAX_CONNECTIONS : (unsigned)asked;
}

CUstream stream_new(CUcontext context, unsigned flags)
{
    static uint64_t ids;
    CUstream stream = table_add(&streams);
    stream->context = context;
    stream->flags = flags;
    stream->id = ++ids;
    return stream;
}

static CUstream per_thread_stream(CUcontext context)
{
    FOR_EACH(CUstream, stream, &streams)
        if (stream->context == context && stream->thread == call_thread_id())
            return stream;
    CUstream stream = stream_new(context, CU_STREAM_DEFAULT);
    stream->thread = call_thread_id();
    return stream;
}

CUresult stream_find(CUstream handle, CUstream *stream)
{
    if (!handle)
        handle = current_call->per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
    if (handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD) {
        CUcontext context = context_current();
        TRY(context_check(context));
        handle = handle == CU_STREAM_LEGACY ? context->legacy_stream : per_thread_stream(context);
    }
    if (!table_has(&streams, handle))
        return call_violates("stale_stream", CUDA_ERROR_INVALID_HANDLE);
    *stream = handle;
    return CUDA_SUCCESS;
}

CUresult stream_open(CUstream handle, CUstream *stream)
{
    TRY(stream_find(handle, stream));
    return capture_check_stream_use(*stream);
}

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* The legacy stream and the blocking streams wait for each other. */
static uint64_t idle_at_ns(CUstream stream)
{
    CUcontext context = stream->context;
    if (stream == context->legacy_stream)
        return context->blocking_ready_ns;
    if (stream->flags & CU_STREAM_NON_BLOCKING)
        return stream->ready_ns;
    return later(stream->ready_ns, context->legacy_stream->ready_ns);
}

void stream_hold_until(CUstream stream, uint64_t ns)
{
    CUcontext context = stream->context;
    stream->ready_ns = later(stream->ready_ns, ns < FOREVER_NS ? ns : FOREVER_NS);
    context->ready_ns = later(context->ready_ns, stream->ready_ns);
    context_base(context)->ready_ns = later(context_base(context)->ready_ns, stream->ready_ns);
    if (!(stream->flags & CU_STREAM_NON_BLOCKING))
        context->blocking_ready_ns = later(context->blocking_ready_ns, stream->ready_ns);
}

CUresult stream_wait_for_place(CUstream stream)
{
    uint64_t id = stream->id;
    while (!stream->capture && stream->queue_ns &&
           stream->queue_ns[stream->oldest] > machine_now_ns()) {
        call_wait_until(stream->queue_ns[stream->oldest]);
        if (!table_has(&streams, stream) || stream->id != id)
            return call_violates("stale_stream", CUDA_ERROR_INVALID_HANDLE);
    }
    return CUDA_SUCCESS;
}

void stream_take_place(CUstream stream)
{
    size_t depth = machine()->queue_depth;
    if (!depth)
        return;
    if (!stream->queue_ns)
        stream->queue_ns = zeroed(depth, sizeof *stream->queue_ns);
    stream->queue_ns[stream->oldest] = stream->ready_ns;
    stream->oldest = (stream->oldest + 1) % depth;
}

/* Streams take the connections in turn, at their first work. */
static uint64_t *connection_of(CUstream stream)
{
    CUcontext context = stream->context;
    if (!stream->connection_free_ns)
        stream->connection_free_ns =
            &context->connection_free_ns[context->connected_streams++ % connections];
    return stream->connection_free_ns;
}

void stream_hold_connection(CUstream stream)
{
    *connection_of(stream) = later(*connection_of(stream), stream->ready_ns);
}

void stream_advance(CUstream stream, uint64_t ns)
{
    stream->busy_ns += ns;
    if (machine()->clock == DEVICE_CLOCK_INSTANT && ns < FOREVER_NS)
        ns = 0;
    uint64_t start_ns = later(idle_at_ns(stream), call_arrival_ns());
    if (*connection_of(stream) > start_ns) {
        start_ns = *connection_of(stream);
        log_line("held_back stream=%" PRIu64, stream->id);
    }
    stream_hold_until(stream, start_ns + ns);
    vram_work_until(device_physical(stream->context->device), stream->ready_ns);
    if (stream->ready_ns > start_ns)
        log_line(
            "busy device=%d context=%" PRIu64 " stream=%" PRIu64 " from=%" PRIu64 " to=%" PRIu64,
            stream->context->device, stream->context->id, stream->id, start_ns, stream->ready_ns);
}

void streams_leave_capture(const struct capture *capture)
{
    FOR_EACH(CUstream, stream, &streams)
        if (stream->capture == capture)
            stream->capture = NULL;
}

bool streams_all_joined(const struct capture *capture, CUstream origin)
{
    FOR_EACH(CUstream, stream, &streams)
        if (stream->capture == capture && stream != origin && stream->unjoined)
            return false;
    return true;
}

static void remove_stream(CUstream stream)
{
    capture_drop_stream(stream);
    free(stream->queue_ns);
    table_remove(&streams, stream);
}

void streams_drop_context(CUcontext context)
{
    FOR_EACH(CUstream, stream, &streams)
        if (stream->context == context)
            remove_stream(stream);
}

static CUresult create(CUstream *made, unsigned flags)
{
    if (flags > CU_STREAM_NON_BLOCKING)
        return CUDA_ERROR_INVALID_VALUE;
    return GIVE(made, stream_new(context_current(), flags));
}

static CUresult destroy(CUstream stream)
{
    if (!table_has(&streams, stream))
        return CUDA_ERROR_INVALID_HANDLE;
    remove_stream(stream);
    return CUDA_SUCCESS;
}

static CUresult open_to_wait(CUstream handle, CUstream *stream)
{
    TRY(stream_open(handle, stream));
    if ((*stream)->capture)
        return capture_break((*stream)->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return CUDA_SUCCESS;
}

static CUresult query(CUstream stream)
{
    TRY(open_to_wait(stream, &stream));
    return idle_at_ns(stream) <= machine_now_ns() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

static CUresult synchronize(CUstream stream)
{
    TRY(open_to_wait(stream, &stream));
    call_wait_until(idle_at_ns(stream));
    log_line("sync on=stream");
    return CUDA_SUCCESS;
}

ENTRY(cuStreamCreate, , 2000, CONTEXT, (CUstream * made, unsigned flags), create(made, flags))
ENTRY(cuStreamCreateWithPriority, , 5050, CONTEXT, (CUstream * made, unsigned flags, int priority),
      create(made, flags))
ENTRY(cuStreamDestroy, , 2000, INITIALIZED, (CUstream stream), destroy(stream))
ENTRY(cuStreamDestroy, _v2, 4000, INITIALIZED, (CUstream stream), destroy(stream))
TWINS(cuStreamQuery, , _ptsz, 2000, NO_CAPTURE, (CUstream stream), query(stream))
TWINS(cuStreamSynchronize, , _ptsz, 2000, NO_CAPTURE, (CUstream stream), synchronize(stream))
TWINS(cuStreamGetCtx, , _ptsz, 9020, INITIALIZED, (CUstream stream, CUcontext *context),
      stream_find(stream, &stream) ?: GIVE(context, stream->context))
TWINS(cuStreamGetFlags, , _ptsz, 5050, INITIALIZED, (CUstream stream, unsigned *flags),
      stream_find(stream, &stream) ?: GIVE(flags, stream->flags))
TWINS(cuStreamGetId, , _ptsz, 12000, INITIALIZED, (CUstream stream, unsigned long long *id),
      stream_find(stream, &stream) ?: GIVE(id, stream->id))
TWINS(cuStreamGetDevice, , _ptsz, 12080, INITIALIZED, (CUstream stream, CUdevice *device),
      stream_find(stream, &stream) ?: GIVE(device, stream->context->device))
