/* A block: one of the program's allocations of device or pinned memory. */
#ifndef SHIM_CUDA_DRIVER_BLOCK_H
#define SHIM_CUDA_DRIVER_BLOCK_H

#include <stdint.h>

/* Part of a block's key, since addresses and handles of different kinds may be equal. */
enum block_space { BLOCK_DEVICE, BLOCK_ARRAY, BLOCK_PINNED };

struct block {
    uint64_t key; /* see block_key; 0 for no block */
    uint64_t bytes;
    uint64_t tag;            /* from observe_alloc */
    struct device *device;   /* NULL for pinned host memory */
    struct context *context; /* whose destruction frees the block; NULL for none */
};

static inline uint64_t block_key(enum block_space space, uint64_t address)
{
    return address ? address ^ (uint64_t)space << 62 : 0;
}

#endif
