/* How closely a kernel is worth sampling, from what its samples have shown so far. Pure. */
#ifndef SHIM_CUDA_TIMING_STRIDE_H
#define SHIM_CUDA_TIMING_STRIDE_H

#include "record/cuda.h"

enum { BASE_STRIDE = 64 };

/*
 * About one launch in this many is to be timed: a power of two, at most BASE_STRIDE. It is less
 * only for a kernel whose time varies, and which is long enough to hide the cost of the events.
 */
uint32_t stride_wanted(const struct record_samples *samples, uint64_t launches);

#endif
