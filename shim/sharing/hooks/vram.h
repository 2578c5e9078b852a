/* VRAM queries, as the driver's and NVML's hooks report them. Both calls leave errno alone. */
#ifndef SHIM_SHARING_HOOKS_VRAM_H
#define SHIM_SHARING_HOOKS_VRAM_H

#include "sharing/infer/event.h"

/* Call just before the program's query, and pass the result on after it. `reading` may be NULL. */
uint64_t sharing_query_begin(void);
void sharing_query_end(uint64_t begun, uint64_t ns, const struct vram_reading *reading);

/* True in nvidia-smi, which must make no record: its run counts as one query by its parent. */
bool sharing_is_query_tool(void);

#endif
