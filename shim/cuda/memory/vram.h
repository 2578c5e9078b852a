/* Records the process's own and the device's free bytes, at VRAM queries and out-of-memory. */
#ifndef SHIM_CUDA_MEMORY_VRAM_H
#define SHIM_CUDA_MEMORY_VRAM_H

#include "cuda/driver/call.h"

void vram_queried(struct call *call, const size_t *free_bytes, const size_t *total_bytes);
void nvml_queried(struct call *call, void *handle, uint64_t free_bytes, uint64_t total_bytes);

/* After an out-of-memory error. It is recorded outside the window too. */
void vram_exhausted(struct call *call, struct device *device);

void vram_after_fork(void);

#endif
