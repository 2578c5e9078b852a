#include "driver/work.h"

#include "driver/capture.h"
#include "driver/graph.h"
#include "driver/memory.h"

CUresult work_run(CUstream stream, const struct work *work, bool replayed)
{
    switch (work->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        kernel_log(stream, &work->kernel, replayed ? "replayed" : "direct");
        stream_advance(stream, work->kernel.ns + machine()->tenant_ns);
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return copy_run(stream, &work->copy);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return fill_run(stream, &work->fill);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        return pool_run_allocation(work->allocation.dptr);
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return memory_free(work->freed);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        event_stamp(work->event, stream);
        return CUDA_SUCCESS;
    default:
        return CUDA_SUCCESS;
    }
}

CUresult work_submit(CUstream stream, const struct work *work)
{
    TRY(stream_wait_for_place(stream));
    if (!stream->capture) {
        TRY(work_run(stream, work, false));
        stream_take_place(stream);
        return CUDA_SUCCESS;
    }
    if (work->type == CU_GRAPH_NODE_TYPE_KERNEL)
        kernel_log(stream, &work->kernel, "captured");
    stream->unjoined = true;
    return graph_add(NULL, stream->capture->graph, work);
}
