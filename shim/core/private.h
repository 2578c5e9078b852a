/*
 * Memory for the shim's own tables, which no other process reads. It comes zeroed and straight
 * from the kernel, so it can be had in a signal handler or inside malloc. NULL means there is none.
 */
#ifndef SHIM_CORE_PRIVATE_H
#define SHIM_CORE_PRIVATE_H

#include <stddef.h>

/* Aligned to a cache line, and never given back. A forked child keeps its copy. */
void *private_alloc(size_t bytes);

/* Whole pages, for tables that grow and for scratch space too large for a hook's stack. */
void *private_map(size_t bytes);
void private_unmap(void *memory, size_t bytes);

#endif
