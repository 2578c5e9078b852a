/* Handles a context's destruction, which also ends its memory, events, streams and functions. */
#ifndef SHIM_CUDA_HOOKS_TEARDOWN_H
#define SHIM_CUDA_HOOKS_TEARDOWN_H

#include "cuda/driver/call.h"

void context_closing(struct call *call, CUcontext handle);
void context_green_closing(struct call *call, CUgreenCtx green);
void context_destroyed(struct call *call);

/* After a call that may have destroyed the context: drops its events, but keeps its memory live. */
void context_maybe_destroyed(struct call *call);

void primary_retaining(struct call *call, CUdevice ordinal);
void primary_retained(struct call *call, CUcontext handle, CUdevice ordinal);
void primary_closing(struct call *call, CUdevice ordinal);
void primary_released(struct call *call, CUdevice ordinal);

/* The driver has been unloaded. What the program had not freed by then stays live. */
void teardown_driver(void);

void teardown_after_fork(void);

#endif
