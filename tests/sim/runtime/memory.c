/* Allocations on the device and on the host, and questions about pointers. */
#include "runtime/driver.h"

EXPORT cudaError_t cudaMalloc(void **pointer, size_t bytes)
{
    *pointer = NULL;
    return bytes ? CALL(cuMemAlloc, (CUdeviceptr *)pointer, bytes) : error_note(device_enter());
}

EXPORT cudaError_t cudaMallocManaged(void **pointer, size_t bytes, unsigned flags)
{
    return CALL(cuMemAllocManaged, (CUdeviceptr *)pointer, bytes, flags);
}

EXPORT cudaError_t cudaMallocAsync(void **pointer, size_t bytes, cudaStream_t stream)
{
    return CALL(cuMemAllocAsync, (CUdeviceptr *)pointer, bytes, stream);
}

EXPORT cudaError_t cudaFree(void *pointer)
{
    /* Programs free NULL to get a context. */
    return pointer ? CALL(cuMemFree, (CUdeviceptr)pointer) : error_note(device_enter());
}

EXPORT cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream)
{
    return CALL(cuMemFreeAsync, (CUdeviceptr)pointer, stream);
}

EXPORT cudaError_t cudaHostAlloc(void **pointer, size_t bytes, unsigned flags)
{
    *pointer = NULL;
    return bytes ? CALL(cuMemHostAlloc, pointer, bytes, flags) : cudaSuccess;
}

EXPORT cudaError_t cudaMallocHost(void **pointer, size_t bytes)
{
    return cudaHostAlloc(pointer, bytes, cudaHostAllocDefault);
}

EXPORT cudaError_t cudaFreeHost(void *pointer)
{
    return CALL(cuMemFreeHost, pointer);
}

EXPORT cudaError_t cudaHostRegister(void *pointer, size_t bytes, unsigned flags)
{
    return CALL(cuMemHostRegister, pointer, bytes, flags);
}

EXPORT cudaError_t cudaHostUnregister(void *pointer)
{
    return CALL(cuMemHostUnregister, pointer);
}

EXPORT cudaError_t cudaHostGetDevicePointer(void **pointer, void *host, unsigned flags)
{
    return CALL(cuMemHostGetDevicePointer, (CUdeviceptr *)pointer, host, flags);
}

EXPORT cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    return CALL(cuMemGetInfo, free_bytes, total_bytes);
}

EXPORT cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes,
                                            const void *pointer)
{
    CUpointer_attribute asked[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_POINTER};
    unsigned type = 0, is_managed = 0;
    *attributes = (struct cudaPointerAttributes){0};
    void *answers[] = {&type, &is_managed, &attributes->device, &attributes->devicePointer};
    cudaError_t error = ASK(cuPointerGetAttributes, sizeof asked / sizeof *asked, asked, answers,
                            (CUdeviceptr)pointer);
    attributes->type = is_managed ? cudaMemoryTypeManaged : (enum cudaMemoryType)type;
    if (attributes->type != cudaMemoryTypeDevice)
        attributes->hostPointer = (void *)pointer;
    return error;
}
