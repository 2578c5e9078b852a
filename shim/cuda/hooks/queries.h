/* Tells the sharing code what a VRAM query answered. */
#ifndef SHIM_CUDA_HOOKS_QUERIES_H
#define SHIM_CUDA_HOOKS_QUERIES_H

#include "cuda/driver/call.h"

void query_driver_answered(struct call *call, const size_t *free_bytes, const size_t *total_bytes);
void query_nvml_answered(struct call *call, void *handle, uint64_t free_bytes,
                         uint64_t total_bytes);

#endif
