/* Handles a context's destruction, which also ends its memory, events, streams and functions. */
#ifndef SHIM_CUDA_HOOKS_TEARDOWN_H
#define SHIM_CUDA_HOOKS_TEARDOWN_H

#include "cuda/driver/call.h"

void stream_closing(struct call *call, CUstream stream);

void context_closing(struct call *call, CUcontext handle);
void context_destroyed(struct call *call);
void context_detached(struct call *call);

void primary_retaining(struct call *call, CUdevice ordinal);
void primary_retained(struct call *call, CUcontext handle, CUdevice ordinal);
void primary_closing(struct call *call, CUdevice ordinal);
void primary_released(struct call *call, CUdevice ordinal);

/* After primary_retaining, since a green context retains its primary one. */
void green_created(struct call *call, CUgreenCtx green, CUdevice ordinal);
void green_closing(struct call *call, CUgreenCtx green);
void green_destroyed(struct call *call);

/* The driver has been unloaded. What the program had not freed by then stays live. */
void teardown_driver(void);

void teardown_after_fork(void);

#endif
