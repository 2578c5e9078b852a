/* Each thread's last error, and the words for errors. Programs match on some of those words. */
#include "runtime/driver.h"

struct description {
    cudaError_t error;
    const char *name;
    const char *text;
};

#define DESCRIBED(error, text)                                                                     \
    {                                                                                              \
        error, #error, text                                                                        \
    }

static const struct description descriptions[] = {
    DESCRIBED(cudaSuccess, "no error"),
    DESCRIBED(cudaErrorInvalidValue, "invalid argument"),
    DESCRIBED(cudaErrorMemoryAllocation, "out of memory"),
    DESCRIBED(cudaErrorInitializationError, "initialization error"),
    DESCRIBED(cudaErrorCudartUnloading, "driver shutting down"),
    DESCRIBED(cudaErrorInsufficientDriver, "the driver does not suit the stand-in runtime"),
    DESCRIBED(cudaErrorInvalidDeviceFunction, "invalid device function"),
    DESCRIBED(cudaErrorNoDevice, "no CUDA-capable device is detected"),
    DESCRIBED(cudaErrorInvalidDevice, "invalid device ordinal"),
    DESCRIBED(cudaErrorInvalidResourceHandle, "invalid resource handle"),
    DESCRIBED(cudaErrorNotReady, "device not ready"),
    DESCRIBED(cudaErrorNotSupported, "operation not supported"),
    DESCRIBED(cudaErrorStreamCaptureUnsupported, "not permitted during a capture"),
    DESCRIBED(cudaErrorStreamCaptureInvalidated, "an earlier error broke the capture"),
    DESCRIBED(cudaErrorStreamCaptureImplicit, "the legacy stream would wait for a capture"),
    DESCRIBED(cudaErrorUnknown, "unknown error"),
};

static _Thread_local cudaError_t last_error;

static const struct description *describe(cudaError_t error)
{
    const struct description *found = descriptions;
    while (found->error != error && found->error != cudaErrorUnknown)
        found++;
    return found;
}

cudaError_t error_note(int error)
{
    if (error != cudaSuccess && error != cudaErrorNotReady)
        last_error = (cudaError_t)error;
    return (cudaError_t)error;
}

EXPORT cudaError_t cudaPeekAtLastError(void)
{
    return last_error;
}

EXPORT cudaError_t cudaGetLastError(void)
{
    cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

EXPORT const char *cudaGetErrorName(cudaError_t error)
{
    return describe(error)->name;
}

EXPORT const char *cudaGetErrorString(cudaError_t error)
{
    return describe(error)->text;
}
