/* The calls that the benchmark's own preloaded wrappers time. The including file defines
 * begin_call() and end_call(), which is all that differs between them. */
#pragma once

#include <cuda.h>
#include <dlfcn.h>
#include <stdint.h>
#include <sys/file.h>

static inline uint64_t begin_call(const void *key);
static inline void end_call(const void *key, uint64_t begun);

static struct {
    typeof(&cuLaunchKernel) launch;
    typeof(&cuMemcpyHtoDAsync) copy;
    typeof(&cuStreamSynchronize) sync;
    typeof(&cuEventRecord) record_event;
    typeof(&cuMemAlloc) allocate;
    typeof(&cuMemFree) release;
    typeof(&cuGraphExecKernelNodeSetParams) set_kernel;
    typeof(&cuGraphExecChildGraphNodeSetParams) set_child;
    typeof(&flock) lock;
} real;

__attribute__((constructor)) static void find_real_functions(void)
{
    real.launch = dlsym(RTLD_NEXT, "cuLaunchKernel");
    real.copy = dlsym(RTLD_NEXT, "cuMemcpyHtoDAsync_v2");
    real.sync = dlsym(RTLD_NEXT, "cuStreamSynchronize");
    real.record_event = dlsym(RTLD_NEXT, "cuEventRecord");
    real.allocate = dlsym(RTLD_NEXT, "cuMemAlloc_v2");
    real.release = dlsym(RTLD_NEXT, "cuMemFree_v2");
    real.set_kernel = dlsym(RTLD_NEXT, "cuGraphExecKernelNodeSetParams_v2");
    real.set_child = dlsym(RTLD_NEXT, "cuGraphExecChildGraphNodeSetParams");
    real.lock = dlsym(RTLD_NEXT, "flock");
}

#define RETURN_TIMED(key, call)                                                                    \
    uint64_t begun = begin_call(key);                                                              \
    typeof(call) result = call;                                                                    \
    end_call(key, begun);                                                                          \
    return result

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **parameters, void **extra)
{
    RETURN_TIMED(function, real.launch(function, grid_x, grid_y, grid_z, block_x, block_y, block_z,
                                       shared_bytes, stream, parameters, extra));
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream)
{
    RETURN_TIMED(&real.copy, real.copy(to, from, bytes, stream));
}

CUresult cuStreamSynchronize(CUstream stream)
{
    RETURN_TIMED(&real.sync, real.sync(stream));
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    RETURN_TIMED(&real.record_event, real.record_event(event, stream));
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes)
{
    RETURN_TIMED(&real.allocate, real.allocate(address, bytes));
}

CUresult cuMemFree(CUdeviceptr address)
{
    RETURN_TIMED(&real.release, real.release(address));
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec exec, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS *kernel)
{
    RETURN_TIMED(&real.set_kernel, real.set_kernel(exec, node, kernel));
}

CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec exec, CUgraphNode node, CUgraph child)
{
    RETURN_TIMED(&real.set_child, real.set_child(exec, node, child));
}

int flock(int descriptor, int operation)
{
    RETURN_TIMED(&real.lock, real.lock(descriptor, operation));
}
