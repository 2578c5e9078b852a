/* A maximum that several threads write. */
#ifndef SHIM_CORE_PEAK_H
#define SHIM_CORE_PEAK_H

#include <stdbool.h>
#include <stdint.h>

/* Relaxed: the figure guards no other data. */
static inline void raise_to(uint64_t *peak, uint64_t value)
{
    uint64_t seen = __atomic_load_n(peak, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(peak, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED))
        continue;
}

#endif
