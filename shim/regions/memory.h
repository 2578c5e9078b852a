/* Attributes live device memory to regions and backtraces. The entry points are in observe.h. */
#ifndef SHIM_REGIONS_MEMORY_H
#define SHIM_REGIONS_MEMORY_H

#include <stdint.h>

/* Numbers the allocations, so that a visit can tell those made since it began. */
extern uint64_t memory_serial __attribute__((visibility("hidden")));

static inline uint64_t memory_next_serial(void)
{
    return __atomic_load_n(&memory_serial, __ATOMIC_RELAXED);
}

void memory_after_fork(void);

#endif
