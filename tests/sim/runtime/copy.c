/* Copies and fills. One of no bytes does not reach the driver. */
#include "runtime/driver.h"

EXPORT cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind)
{
    if (!bytes)
        return cudaSuccess;
    switch (kind) {
    case cudaMemcpyHostToDevice:
        return CALL(cuMemcpyHtoD, (CUdeviceptr)to, from, bytes);
    case cudaMemcpyDeviceToHost:
        return CALL(cuMemcpyDtoH, to, (CUdeviceptr)from, bytes);
    case cudaMemcpyDeviceToDevice:
        return CALL(cuMemcpyDtoD, (CUdeviceptr)to, (CUdeviceptr)from, bytes);
    default:
        return CALL(cuMemcpy, (CUdeviceptr)to, (CUdeviceptr)from, bytes);
    }
}

EXPORT cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes,
                                   enum cudaMemcpyKind kind, cudaStream_t stream)
{
    if (!bytes)
        return cudaSuccess;
    switch (kind) {
    case cudaMemcpyHostToDevice:
        return CALL(cuMemcpyHtoDAsync, (CUdeviceptr)to, from, bytes, stream);
    case cudaMemcpyDeviceToHost:
        return CALL(cuMemcpyDtoHAsync, to, (CUdeviceptr)from, bytes, stream);
    case cudaMemcpyDeviceToDevice:
        return CALL(cuMemcpyDtoDAsync, (CUdeviceptr)to, (CUdeviceptr)from, bytes, stream);
    default:
        return CALL(cuMemcpyAsync, (CUdeviceptr)to, (CUdeviceptr)from, bytes, stream);
    }
}

/* Addresses are unified, so they tell the driver which devices are meant. */
EXPORT cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                                       size_t bytes, cudaStream_t stream)
{
    return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream);
}

EXPORT cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                     size_t row_bytes, size_t rows, enum cudaMemcpyKind kind,
                                     cudaStream_t stream)
{
    CUDA_MEMCPY2D copy = {
        .srcMemoryType = CU_MEMORYTYPE_UNIFIED,
        .srcDevice = (CUdeviceptr)from,
        .srcPitch = from_pitch,
        .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
        .dstDevice = (CUdeviceptr)to,
        .dstPitch = to_pitch,
        .WidthInBytes = row_bytes,
        .Height = rows,
    };
    return row_bytes && rows ? CALL(cuMemcpy2DAsync, &copy, stream) : cudaSuccess;
}

EXPORT cudaError_t cudaMemset(void *to, int value, size_t bytes)
{
    return bytes ? CALL(cuMemsetD8, (CUdeviceptr)to, value, bytes) : cudaSuccess;
}

EXPORT cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes, cudaStream_t stream)
{
    return bytes ? CALL(cuMemsetD8Async, (CUdeviceptr)to, value, bytes, stream) : cudaSuccess;
}
