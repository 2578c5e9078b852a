/* Launches, by the API and by nvcc's <<<...>>>, and questions about kernels. */
#include "runtime/kernels.h"

/* The arguments of one <<<...>>> may hold another. */
enum { MAX_NESTED_LAUNCHES = 8 };

static _Thread_local cudaLaunchConfig_t pushed[MAX_NESTED_LAUNCHES];
static _Thread_local int pushed_count;

EXPORT unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                            cudaStream_t stream)
{
    if (pushed_count == MAX_NESTED_LAUNCHES)
        return error_note(cudaErrorInvalidConfiguration);
    pushed[pushed_count++] = (cudaLaunchConfig_t){grid, block, shared_bytes, stream, NULL, 0};
    return cudaSuccess;
}

EXPORT cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                              cudaStream_t *stream)
{
    if (!pushed_count)
        return error_note(cudaErrorMissingConfiguration);
    const cudaLaunchConfig_t *config = &pushed[--pushed_count];
    *grid = config->gridDim;
    *block = config->blockDim;
    *shared_bytes = config->dynamicSmemBytes;
    *stream = config->stream;
    return cudaSuccess;
}

EXPORT cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments,
                                    size_t shared_bytes, cudaStream_t stream)
{
    CUkernel kernel;
    return kernel_find(&kernel, function)
               ?: CALL(cuLaunchKernel, (CUfunction)kernel, grid.x, grid.y, grid.z, block.x, block.y,
                       block.z, shared_bytes, stream, arguments, NULL);
}

/* CUDA 13's nvcc gets a handle once, and launches by that. The host function serves as one. */
EXPORT cudaError_t __cudaGetKernel(const void **handle, const void *function)
{
    *handle = function;
    return cudaSuccess;
}

EXPORT cudaError_t __cudaLaunchKernel(const void *handle, dim3 grid, dim3 block, void **arguments,
                                      size_t shared_bytes, cudaStream_t stream)
{
    return cudaLaunchKernel(handle, grid, block, arguments, shared_bytes, stream);
}

EXPORT cudaError_t cudaLaunchCooperativeKernel(const void *function, dim3 grid, dim3 block,
                                               void **arguments, size_t shared_bytes,
                                               cudaStream_t stream)
{
    CUkernel kernel;
    return kernel_find(&kernel, function)
               ?: CALL(cuLaunchCooperativeKernel, (CUfunction)kernel, grid.x, grid.y, grid.z,
                       block.x, block.y, block.z, shared_bytes, stream, arguments);
}

EXPORT cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *function,
                                       void **arguments)
{
    dim3 grid = config->gridDim, block = config->blockDim;
    CUlaunchConfig same = {grid.x,
                           grid.y,
                           grid.z,
                           block.x,
                           block.y,
                           block.z,
                           config->dynamicSmemBytes,
                           config->stream,
                           (CUlaunchAttribute *)config->attrs,
                           config->numAttrs};
    CUkernel kernel;
    return kernel_find(&kernel, function)
               ?: CALL(cuLaunchKernelEx, &same, (CUfunction)kernel, arguments, NULL);
}

static cudaError_t function_find(CUfunction *found, const void *host_function)
{
    CUkernel kernel;
    return kernel_find(&kernel, host_function) ?: CALL(cuKernelGetFunction, found, kernel);
}

EXPORT cudaError_t cudaFuncSetAttribute(const void *function, enum cudaFuncAttribute attribute,
                                        int value)
{
    CUfunction found = NULL;
    return function_find(&found, function)
               ?: CALL(cuFuncSetAttribute, found, (CUfunction_attribute)attribute, value);
}

EXPORT cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes,
                                         const void *function)
{
    CUfunction found = NULL;
    *attributes = (struct cudaFuncAttributes){0};
#define GET(field, name)                                                                           \
    CALL(cuFuncGetAttribute, &attributes->field, CU_FUNC_ATTRIBUTE_##name, found)
    return function_find(&found, function) ?: GET(maxThreadsPerBlock, MAX_THREADS_PER_BLOCK)
        ?: GET(numRegs, NUM_REGS) ?: GET(ptxVersion, PTX_VERSION)
        ?: GET(binaryVersion, BINARY_VERSION);
}

EXPORT cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *blocks, const void *function, int block_threads, size_t shared_bytes, unsigned flags)
{
    CUfunction found = NULL;
    return function_find(&found, function)
               ?: CALL(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, blocks, found,
                       block_threads, shared_bytes, flags);
}

EXPORT cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *function,
                                                                 int block_threads,
                                                                 size_t shared_bytes)
{
    return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        blocks, function, block_threads, shared_bytes, cudaOccupancyDefault);
}
