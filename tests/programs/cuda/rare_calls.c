/* Stand-ins for what the simulated driver lacks, such as changes inside a child graph. */
#include "cuda/driver/abi.h"

CUresult cuMemcpyWithAttributesAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes,
                                     CUmemcpyAttributes *attributes, CUstream stream)
{
    (void)attributes;
    return cuMemcpyAsync(to, from, bytes, stream);
}

/* For one row between two pointers. */
CUresult cuMemcpy3DWithAttributesAsync(CUDA_MEMCPY3D_BATCH_OP *copy, unsigned long long flags,
                                       CUstream stream)
{
    (void)flags;
    return cuMemcpyAsync(copy->dst.op.ptr.ptr, copy->src.op.ptr.ptr, copy->extent.width, stream);
}

/* It runs no function: an unseen kernel, which `data` is, holds the stream in its place. */
CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data)
{
    void *simcuda_unhooked(const char *base);
    __typeof__(cuLaunchKernel) *launch = simcuda_unhooked("cuLaunchKernel");
    (void)function;
    return launch(data, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
}

/* These three only say yes, so the driver's log does not show their changes. */
CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec exec, CUgraphNode node,
                                        const CUDA_MEMSET_NODE_PARAMS *fill, CUcontext context)
{
    return exec && node && fill && context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec exec, CUgraphNode node, CUgraph child)
{
    return exec && node && child ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

#if CUDA_VERSION >= 12020
CUresult cuGraphExecNodeSetParams(CUgraphExec exec, CUgraphNode node, CUgraphNodeParams *any)
{
    return exec && node && any ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
#endif

/* So do these three. */
CUresult cuFabricCpyBatchAsync(size_t count, CUDA_FABRIC_COPY_BATCH_OP *copies,
                               unsigned long long flags, CUstream stream)
{
    (void)copies, (void)flags;
    return count && stream ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuStreamBeginCaptureToCig(CUstream stream, CUstreamCigCaptureParams *where)
{
    (void)where;
    return stream ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuStreamEndCaptureToCig(CUstream stream)
{
    return stream ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* A resolver of the future, whose answers are none of the exports. */
CUresult cuGetProcAddress(const char *name, void **answer, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *status)
{
    static char unknown;
    (void)version, (void)flags, (void)status;
    *answer = &unknown;
    return name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
