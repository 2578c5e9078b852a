/* Captures and graphs. Their handles, modes and states are the driver's. */
#include "runtime/driver.h"

EXPORT cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode)
{
    return ASK(cuThreadExchangeStreamCaptureMode, (CUstreamCaptureMode *)mode);
}

EXPORT cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    return CALL(cuStreamBeginCapture, stream, (CUstreamCaptureMode)mode);
}

EXPORT cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph)
{
    return CALL(cuStreamEndCapture, stream, graph);
}

EXPORT cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status)
{
    return CALL(cuStreamIsCapturing, stream, (CUstreamCaptureStatus *)status);
}

EXPORT cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream,
                                            enum cudaStreamCaptureStatus *status,
                                            unsigned long long *id, cudaGraph_t *graph,
                                            const cudaGraphNode_t **dependencies,
                                            const cudaGraphEdgeData **edges, size_t *count)
{
    return CALL(cuStreamGetCaptureInfo, stream, (CUstreamCaptureStatus *)status, (cuuint64_t *)id,
                graph, dependencies, (const CUgraphEdgeData **)edges, count);
}

EXPORT cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count)
{
    return CALL(cuGraphGetNodes, graph, nodes, count);
}

EXPORT cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    return CALL(cuGraphDestroy, graph);
}

EXPORT cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *made, cudaGraph_t graph,
                                                 unsigned long long flags)
{
    return CALL(cuGraphInstantiateWithFlags, made, graph, flags);
}

EXPORT cudaError_t cudaGraphInstantiate(cudaGraphExec_t *made, cudaGraph_t graph,
                                        unsigned long long flags)
{
    return cudaGraphInstantiateWithFlags(made, graph, flags);
}

EXPORT cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                       cudaGraphExecUpdateResultInfo *outcome)
{
    return CALL(cuGraphExecUpdate, executable, graph, (CUgraphExecUpdateResultInfo *)outcome);
}

EXPORT cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream)
{
    return CALL(cuGraphUpload, executable, stream);
}

EXPORT cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream)
{
    return CALL(cuGraphLaunch, executable, stream);
}

EXPORT cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable)
{
    return CALL(cuGraphExecDestroy, executable);
}
