/* The sizes of CUDA arrays: those of their elements, without the driver's padding. */
#ifndef SHIM_CUDA_MEMORY_ARRAYS_H
#define SHIM_CUDA_MEMORY_ARRAYS_H

#include "cuda/driver/call.h"

/* For a format that it does not know, it takes a byte a channel. */
unsigned array_element_bits(CUarray_format format, unsigned channels);

/* 0 for NULL, and for an array that gets its memory later, by mapping. */
uint64_t array_bytes(const CUDA_ARRAY3D_DESCRIPTOR *form, unsigned levels);
uint64_t array_2d_bytes(const CUDA_ARRAY_DESCRIPTOR *form);

/* After memory_wanted. `array` is a CUarray or a CUmipmappedArray. */
void array_created(struct call *call, const void *array);

#endif
