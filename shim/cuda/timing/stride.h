/* Chooses how often to time a kernel on the device, from its samples so far. Pure. */
#ifndef SHIM_CUDA_TIMING_STRIDE_H
#define SHIM_CUDA_TIMING_STRIDE_H

#include "record/cuda.h"

enum { BASE_STRIDE = 64 };

/*
 * The stride: about one launch in this many is timed. A power of two, at most BASE_STRIDE. It is
 * less only for a kernel whose time varies, and which is long enough to hide the events' cost.
 */
uint32_t stride_wanted(const struct record_samples *samples, uint64_t launches);

#endif
