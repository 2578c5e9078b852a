/* The live allocations, by address. Threads seldom meet here: it is split into many tables. */
#ifndef SHIM_CUDA_MEMORY_BLOCKS_H
#define SHIM_CUDA_MEMORY_BLOCKS_H

#include <stdbool.h>
#include <stdint.h>

/* Numbers from different spaces may be equal. */
enum block_space { BLOCK_DEVICE, BLOCK_ARRAY, BLOCK_PINNED };

struct block {
    uint64_t key; /* see block_key; 0 for no block */
    uint64_t bytes;
    uint64_t tag;            /* from observe_alloc */
    struct device *device;   /* NULL for pinned host memory */
    struct context *context; /* that takes it along when it goes; NULL for none */
};

static inline uint64_t block_key(enum block_space space, uint64_t address)
{
    return address ? address ^ (uint64_t)space << 62 : 0;
}

/* False if there is no memory. `replaced` gets the block that had the same key, or a key of 0. */
bool blocks_add(const struct block *block, struct block *replaced);

/* Removes the block. Its key is 0 if there was none. */
struct block blocks_take(uint64_t key);

/* Removes the blocks that `doomed` accepts. It may change the context of those that it keeps. */
void blocks_sweep(bool (*doomed)(void *block, void *context), void *context);

void blocks_after_fork(void);

#endif
