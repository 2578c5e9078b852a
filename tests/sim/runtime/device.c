/* Devices: which one a thread uses, its primary context, and its properties. */
#include <pthread.h>
#include <stdbool.h>

#include "runtime/driver.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUcontext primaries[MAX_DEVICES];
static _Thread_local bool has_context;
static _Thread_local int thread_device;

static CUresult bind_primary(int device)
{
    if (device < 0 || device >= MAX_DEVICES)
        return CUDA_ERROR_INVALID_DEVICE;
    CUresult result = CUDA_SUCCESS;
    pthread_mutex_lock(&lock);
    if (!primaries[device])
        result = driver.cuDevicePrimaryCtxRetain(&primaries[device], device);
    pthread_mutex_unlock(&lock);
    result = result ?: driver.cuCtxSetCurrent(primaries[device]);
    if (!result) {
        has_context = true;
        thread_device = device;
    }
    return result;
}

/* A context that the program has made current through the driver is used as it is. */
static CUresult find_context(void)
{
    CUcontext context = NULL;
    CUresult result = driver.cuCtxGetCurrent(&context);
    if (result || !context)
        return result ?: bind_primary(thread_device);
    has_context = true;
    return driver.cuCtxGetDevice(&thread_device, context);
}

cudaError_t device_enter(void)
{
    return driver_start() ?: has_context ? cudaSuccess : (cudaError_t)find_context();
}

EXPORT cudaError_t cudaSetDevice(int device)
{
    return error_note(driver_start() ?: (cudaError_t)bind_primary(device));
}

EXPORT cudaError_t cudaGetDevice(int *device)
{
    *device = thread_device;
    return error_note(driver_start());
}

EXPORT cudaError_t cudaGetDeviceCount(int *count)
{
    *count = 0;
    return ASK(cuDeviceGetCount, count);
}

EXPORT cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device)
{
    return ASK(cuDeviceGetAttribute, value, (CUdevice_attribute)attribute, device);
}

static int attribute_of(int device, CUdevice_attribute attribute)
{
    int value = 0;
    driver.cuDeviceGetAttribute(&value, attribute, device);
    return value;
}

EXPORT cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
    size_t total_bytes = 0;
    cudaError_t error = ASK(cuDeviceTotalMem, &total_bytes, device);
    if (error)
        return error;
#define ITS(name) attribute_of(device, CU_DEVICE_ATTRIBUTE_##name)
    *properties = (struct cudaDeviceProp){
        .totalGlobalMem = total_bytes,
        .major = ITS(COMPUTE_CAPABILITY_MAJOR),
        .minor = ITS(COMPUTE_CAPABILITY_MINOR),
        .multiProcessorCount = ITS(MULTIPROCESSOR_COUNT),
        .warpSize = ITS(WARP_SIZE),
        .maxThreadsPerBlock = ITS(MAX_THREADS_PER_BLOCK),
        .maxThreadsDim = {ITS(MAX_BLOCK_DIM_X), ITS(MAX_BLOCK_DIM_Y), ITS(MAX_BLOCK_DIM_Z)},
        .maxGridSize = {ITS(MAX_GRID_DIM_X), ITS(MAX_GRID_DIM_Y), ITS(MAX_GRID_DIM_Z)},
        .maxThreadsPerMultiProcessor = ITS(MAX_THREADS_PER_MULTIPROCESSOR),
        .maxBlocksPerMultiProcessor = ITS(MAX_BLOCKS_PER_MULTIPROCESSOR),
        .regsPerBlock = ITS(MAX_REGISTERS_PER_BLOCK),
        .regsPerMultiprocessor = ITS(MAX_REGISTERS_PER_MULTIPROCESSOR),
        .sharedMemPerBlock = ITS(MAX_SHARED_MEMORY_PER_BLOCK),
        .sharedMemPerBlockOptin = ITS(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
        .sharedMemPerMultiprocessor = ITS(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
        .l2CacheSize = ITS(L2_CACHE_SIZE),
        .memoryBusWidth = ITS(GLOBAL_MEMORY_BUS_WIDTH),
        .concurrentKernels = ITS(CONCURRENT_KERNELS),
        .cooperativeLaunch = ITS(COOPERATIVE_LAUNCH),
        .managedMemory = ITS(MANAGED_MEMORY),
        .unifiedAddressing = ITS(UNIFIED_ADDRESSING),
        .pciBusID = ITS(PCI_BUS_ID),
    };
    return ASK(cuDeviceGetName, properties->name, sizeof properties->name, device)
               ?: ASK(cuDeviceGetUuid, &properties->uuid, device);
}

EXPORT cudaError_t cudaDeviceGetPCIBusId(char *id, int bytes, int device)
{
    return ASK(cuDeviceGetPCIBusId, id, bytes, device);
}

EXPORT cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer)
{
    return ASK(cuDeviceCanAccessPeer, can, device, peer);
}

EXPORT cudaError_t cudaDeviceSynchronize(void)
{
    return CALL(cuCtxSynchronize, NULL);
}

EXPORT cudaError_t cudaProfilerStart(void)
{
    return CALL(cuProfilerStart);
}

EXPORT cudaError_t cudaProfilerStop(void)
{
    return CALL(cuProfilerStop);
}
