/* Streams and events. Their handles and flags are the driver's. */
#include "runtime/driver.h"

EXPORT cudaError_t cudaStreamCreateWithPriority(cudaStream_t *made, unsigned flags, int priority)
{
    return CALL(cuStreamCreateWithPriority, made, flags, priority);
}

EXPORT cudaError_t cudaStreamCreateWithFlags(cudaStream_t *made, unsigned flags)
{
    return cudaStreamCreateWithPriority(made, flags, 0);
}

EXPORT cudaError_t cudaStreamCreate(cudaStream_t *made)
{
    return cudaStreamCreateWithFlags(made, cudaStreamDefault);
}

EXPORT cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return CALL(cuStreamDestroy, stream);
}

EXPORT cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    return CALL(cuCtxGetStreamPriorityRange, least, greatest);
}

EXPORT cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority)
{
    return CALL(cuStreamGetPriority, stream, priority);
}

EXPORT cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    return CALL(cuStreamQuery, stream);
}

EXPORT cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return CALL(cuStreamSynchronize, stream);
}

EXPORT cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    return CALL(cuStreamWaitEvent, stream, event, flags);
}

EXPORT cudaError_t cudaEventCreateWithFlags(cudaEvent_t *made, unsigned flags)
{
    return CALL(cuEventCreate, made, flags);
}

EXPORT cudaError_t cudaEventCreate(cudaEvent_t *made)
{
    return cudaEventCreateWithFlags(made, cudaEventDefault);
}

EXPORT cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    return CALL(cuEventDestroy, event);
}

EXPORT cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    return CALL(cuEventRecord, event, stream);
}

EXPORT cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags)
{
    return CALL(cuEventRecordWithFlags, event, stream, flags);
}

EXPORT cudaError_t cudaEventQuery(cudaEvent_t event)
{
    return CALL(cuEventQuery, event);
}

EXPORT cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    return CALL(cuEventSynchronize, event);
}

EXPORT cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end)
{
    return CALL(cuEventElapsedTime, ms, start, end);
}
