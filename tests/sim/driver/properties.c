/* What a kernel needs of the device, and what a stream may ask of it. Every kernel is alike, and
 * the device has one stream priority, as the documentation allows. */
#include "driver/module.h"
#include "driver/stream.h"

enum { REGISTERS = 32, ARCHITECTURE = 80, MAX_BLOCK_THREADS = 1024 };
enum { MULTIPROCESSOR_THREADS = 2048, MULTIPROCESSOR_BLOCKS = 32 };

static CUresult check(CUfunction function)
{
    return function_exists(function) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

static int attribute_value(CUfunction_attribute attribute)
{
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
        return MAX_BLOCK_THREADS;
    case CU_FUNC_ATTRIBUTE_NUM_REGS:
        return REGISTERS;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
        return ARCHITECTURE;
    default:
        return 0;
    }
}

static CUresult get_occupancy(int *blocks, int block_threads)
{
    if (block_threads <= 0)
        return CUDA_ERROR_INVALID_VALUE;
    int fitting = MULTIPROCESSOR_THREADS / block_threads;
    return GIVE(blocks, fitting < MULTIPROCESSOR_BLOCKS ? fitting : MULTIPROCESSOR_BLOCKS);
}

static CUresult get_priority_range(int *least, int *greatest)
{
    if (least)
        *least = 0;
    if (greatest)
        *greatest = 0;
    return CUDA_SUCCESS;
}

ENTRY(cuFuncGetAttribute, , 2020, CONTEXT,
      (int *value, CUfunction_attribute attribute, CUfunction function),
      check(function) ?: GIVE(value, attribute_value(attribute)))
ENTRY(cuFuncSetCacheConfig, , 3000, CONTEXT, (CUfunction function, CUfunc_cache preference),
      check(function))
ENTRY(cuOccupancyMaxActiveBlocksPerMultiprocessor, , 6050, CONTEXT,
      (int *blocks, CUfunction function, int block_threads, size_t shared_bytes),
      check(function) ?: get_occupancy(blocks, block_threads))
ENTRY(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, , 7000, CONTEXT,
      (int *blocks, CUfunction function, int block_threads, size_t shared_bytes, unsigned flags),
      check(function) ?: get_occupancy(blocks, block_threads))
/* Triton insists on finding this. cuCtxSetLimit keeps nothing that it could give. */
ENTRY(cuCtxGetLimit, , 3010, CONTEXT, (size_t * value, CUlimit limit), CUDA_ERROR_UNSUPPORTED_LIMIT)
ENTRY(cuCtxGetStreamPriorityRange, , 5050, CONTEXT, (int *least, int *greatest),
      get_priority_range(least, greatest))
TWINS(cuStreamGetPriority, , _ptsz, 5050, INITIALIZED, (CUstream stream, int *priority),
      stream_find(stream, &stream) ?: GIVE(priority, 0))
