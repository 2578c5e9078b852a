/* The names of the errors that this driver gives. */
#include "driver/entry.h"

#define NAMED(error)                                                                               \
    case error:                                                                                    \
        return #error

static const char *name_of(CUresult error)
{
    switch (error) {
        NAMED(CUDA_SUCCESS);
        NAMED(CUDA_ERROR_INVALID_VALUE);
        NAMED(CUDA_ERROR_OUT_OF_MEMORY);
        NAMED(CUDA_ERROR_NOT_INITIALIZED);
        NAMED(CUDA_ERROR_DEINITIALIZED);
        NAMED(CUDA_ERROR_NO_DEVICE);
        NAMED(CUDA_ERROR_INVALID_DEVICE);
        NAMED(CUDA_ERROR_INVALID_IMAGE);
        NAMED(CUDA_ERROR_INVALID_CONTEXT);
        NAMED(CUDA_ERROR_UNSUPPORTED_LIMIT);
        NAMED(CUDA_ERROR_FILE_NOT_FOUND);
        NAMED(CUDA_ERROR_INVALID_HANDLE);
        NAMED(CUDA_ERROR_ILLEGAL_STATE);
        NAMED(CUDA_ERROR_NOT_FOUND);
        NAMED(CUDA_ERROR_NOT_READY);
        NAMED(CUDA_ERROR_ILLEGAL_ADDRESS);
        NAMED(CUDA_ERROR_CONTEXT_IS_DESTROYED);
        NAMED(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
        NAMED(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
        NAMED(CUDA_ERROR_LAUNCH_FAILED);
        NAMED(CUDA_ERROR_NOT_SUPPORTED);
        NAMED(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
        NAMED(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
        NAMED(CUDA_ERROR_STREAM_CAPTURE_MERGE);
        NAMED(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
        NAMED(CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
        NAMED(CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
        NAMED(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
        NAMED(CUDA_ERROR_CAPTURED_EVENT);
        NAMED(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
        NAMED(CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
        NAMED(CUDA_ERROR_UNKNOWN);
    default:
        return NULL;
    }
}

static CUresult describe(CUresult error, const char **text)
{
    TRY(GIVE(text, name_of(error)));
    return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

ENTRY(cuGetErrorName, , 6000, NOTHING, (CUresult error, const char **text), describe(error, text))
ENTRY(cuGetErrorString, , 6000, NOTHING, (CUresult error, const char **text), describe(error, text))
