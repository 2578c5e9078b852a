/* A libcuda.so.1 that does nothing, so that all the time measured above it is the tool's. It has
 * the entry points that the workloads call, and those that a profiler needs to time and name
 * kernels. */
#include <cuda.h>
#include <stdint.h>
#include <stdlib.h>

/* A driver exports both versions, and profilers take the one that every driver has. */
#undef cuEventElapsedTime

#define BLOCK_BYTES 512

static char the_context;
static void *pinned_block;
static CUdeviceptr next_address = 0x7f0000000000;
static CUdeviceptr last_freed;

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **parameters, void **extra)
{
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream)
{
    return CUDA_SUCCESS;
}

/* Like a real allocator it hands a freed address out again. Only one thread at a time calls it. */
CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes)
{
    *address = last_freed ? last_freed : (next_address += BLOCK_BYTES);
    last_freed = 0;
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address)
{
    last_freed = address;
    return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **host, size_t bytes, unsigned flags)
{
    *host = pinned_block = malloc(bytes);
    return CUDA_SUCCESS;
}

/* It answers for the first attribute alone, which must be the memory's type. */
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                                CUdeviceptr address)
{
    *(unsigned *)values[0] = address == (uintptr_t)pinned_block ? CU_MEMORYTYPE_HOST : 0;
    return CUDA_SUCCESS;
}

/* A function's handle is its name, which the caller keeps alive. */
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    *function = (CUfunction)name;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    *stream = malloc(BLOCK_BYTES);
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    *context = (CUcontext)&the_context;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context)
{
    return cuCtxGetCurrent(context);
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    *device = 0;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    *status = CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    static _Atomic uintptr_t created;

    *event = (CUevent)++created;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event)
{
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event)
{
    return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *elapsed_ms, CUevent start, CUevent end)
{
    *elapsed_ms = 0.005F;
    return CUDA_SUCCESS;
}
