/* The stand-in runtime's way to the driver. Like NVIDIA's runtime it links to none: it opens
 * libcuda.so.1 at the first call and asks cuGetProcAddress for each function. */
#ifndef RUNTIME_DRIVER_H
#define RUNTIME_DRIVER_H

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "machine/machine.h"

enum { RUNTIME_VERSION = 13000 };

/* cuda.h does not declare these two, and for the next two it names the older form. */
CUresult cuProfilerStart(void);
CUresult cuProfilerStop(void);
#define cuCtxGetDevice cuCtxGetDevice_v2
#define cuCtxSynchronize cuCtxSynchronize_v2

/* By base name. cuda.h's macros turn each into the form that the driver gives for CUDA 13. */
#define DRIVER_FUNCTIONS(X)                                                                        \
    X(cuCtxGetCurrent)                                                                             \
    X(cuCtxGetDevice)                                                                              \
    X(cuCtxGetStreamPriorityRange)                                                                 \
    X(cuCtxSetCurrent)                                                                             \
    X(cuCtxSynchronize)                                                                            \
    X(cuDeviceCanAccessPeer)                                                                       \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuDeviceGetCount)                                                                            \
    X(cuDeviceGetName)                                                                             \
    X(cuDeviceGetPCIBusId)                                                                         \
    X(cuDeviceGetUuid)                                                                             \
    X(cuDevicePrimaryCtxRetain)                                                                    \
    X(cuDeviceTotalMem)                                                                            \
    X(cuDriverGetVersion)                                                                          \
    X(cuEventCreate)                                                                               \
    X(cuEventDestroy)                                                                              \
    X(cuEventElapsedTime)                                                                          \
    X(cuEventQuery)                                                                                \
    X(cuEventRecord)                                                                               \
    X(cuEventRecordWithFlags)                                                                      \
    X(cuEventSynchronize)                                                                          \
    X(cuFuncGetAttribute)                                                                          \
    X(cuFuncSetAttribute)                                                                          \
    X(cuGetProcAddress)                                                                            \
    X(cuGraphDestroy)                                                                              \
    X(cuGraphExecDestroy)                                                                          \
    X(cuGraphExecUpdate)                                                                           \
    X(cuGraphGetNodes)                                                                             \
    X(cuGraphInstantiateWithFlags)                                                                 \
    X(cuGraphLaunch)                                                                               \
    X(cuGraphUpload)                                                                               \
    X(cuInit)                                                                                      \
    X(cuKernelGetFunction)                                                                         \
    X(cuLaunchCooperativeKernel)                                                                   \
    X(cuLaunchKernel)                                                                              \
    X(cuLaunchKernelEx)                                                                            \
    X(cuLibraryGetKernel)                                                                          \
    X(cuLibraryLoadData)                                                                           \
    X(cuMemAlloc)                                                                                  \
    X(cuMemAllocAsync)                                                                             \
    X(cuMemAllocManaged)                                                                           \
    X(cuMemFree)                                                                                   \
    X(cuMemFreeAsync)                                                                              \
    X(cuMemFreeHost)                                                                               \
    X(cuMemGetInfo)                                                                                \
    X(cuMemHostAlloc)                                                                              \
    X(cuMemHostGetDevicePointer)                                                                   \
    X(cuMemHostRegister)                                                                           \
    X(cuMemHostUnregister)                                                                         \
    X(cuMemcpy)                                                                                    \
    X(cuMemcpy2DAsync)                                                                             \
    X(cuMemcpyAsync)                                                                               \
    X(cuMemcpyDtoD)                                                                                \
    X(cuMemcpyDtoDAsync)                                                                           \
    X(cuMemcpyDtoH)                                                                                \
    X(cuMemcpyDtoHAsync)                                                                           \
    X(cuMemcpyHtoD)                                                                                \
    X(cuMemcpyHtoDAsync)                                                                           \
    X(cuMemsetD8)                                                                                  \
    X(cuMemsetD8Async)                                                                             \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags)                                        \
    X(cuPointerGetAttributes)                                                                      \
    X(cuProfilerStart)                                                                             \
    X(cuProfilerStop)                                                                              \
    X(cuStreamBeginCapture)                                                                        \
    X(cuStreamCreateWithPriority)                                                                  \
    X(cuStreamDestroy)                                                                             \
    X(cuStreamEndCapture)                                                                          \
    X(cuStreamGetCaptureInfo)                                                                      \
    X(cuStreamGetPriority)                                                                         \
    X(cuStreamIsCapturing)                                                                         \
    X(cuStreamQuery)                                                                               \
    X(cuStreamSynchronize)                                                                         \
    X(cuStreamWaitEvent)                                                                           \
    X(cuThreadExchangeStreamCaptureMode)

struct driver {
#define MEMBER(name) __typeof__(&name) name;
    DRIVER_FUNCTIONS(MEMBER)
#undef MEMBER
};

extern struct driver driver;

/* Loads and starts the driver, once. It fails once the process has begun to exit. */
cudaError_t driver_start(void);
/* The same, and gives this thread a context if it has none. */
cudaError_t device_enter(void);
/* Keeps a failure for cudaGetLastError, and gives it back. The two APIs number errors alike. */
cudaError_t error_note(int error);

/* These call the driver: the first with no need of a context, the second in the thread's. */
#define ASK(name, ...) error_note(driver_start() ?: (cudaError_t)driver.name(__VA_ARGS__))
#define CALL(name, ...) error_note(device_enter() ?: (cudaError_t)driver.name(__VA_ARGS__))

#endif
