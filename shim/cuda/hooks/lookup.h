/* Replaces driver functions by their hooks in the results of dlsym and cuGetProcAddress. */
#ifndef SHIM_CUDA_HOOKS_LOOKUP_H
#define SHIM_CUDA_HOOKS_LOOKUP_H

#include "cuda/driver/hook_table.h"

/* The hook with this whole ABI name, or HOOK_COUNT. */
enum hook_id lookup_symbol(const char *symbol);

/* The entry point of hook `id` that forwards to `function`, or NULL if neither route's does. */
void *lookup_entry_for(enum hook_id id, const void *function);

/* After cuGetProcAddress: replaces `*answer` by its hook, if any. `name` has no ABI suffix. */
void lookup_resolved(const char *name, void **answer);

/* The program got hold of a hooked function at an address that the shim does not know. */
void lookup_missed(enum hook_id id);

#endif
