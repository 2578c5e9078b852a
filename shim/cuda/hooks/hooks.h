/* The addresses of the hooks that hooks.c stamps out. */
#ifndef SHIM_CUDA_HOOKS_HOOKS_H
#define SHIM_CUDA_HOOKS_HOOKS_H

#include "cuda/driver/hook_table.h"

void *hook_entry(enum hook_id id, enum route route);

/* After the driver is unloaded: resets the launch hooks that jump straight to it. */
void hooks_forget_driver(void);

#endif
