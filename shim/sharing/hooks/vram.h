/* VRAM queries and allocations, as the driver's and NVML's hooks report them. errno is kept. */
#ifndef SHIM_SHARING_HOOKS_VRAM_H
#define SHIM_SHARING_HOOKS_VRAM_H

#include "record/waits.h"

/* Call just before the program's query, and pass the result on after it. `answer` may be NULL. */
uint64_t sharing_query_begin(void);
void sharing_query_end(uint64_t begun, uint64_t ns, const struct record_answer *answer);

/* True in nvidia-smi, which must make no record: its run counts as one query by its parent. */
bool sharing_is_query_tool(void);

/* The process's device memory has changed to `live_bytes`. */
void sharing_memory_changed(uint64_t live_bytes, bool has_grown);

#endif
