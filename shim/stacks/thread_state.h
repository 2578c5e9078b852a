/* What a thread keeps for taking backtraces. */
#ifndef SHIM_STACKS_THREAD_STATE_H
#define SHIM_STACKS_THREAD_STATE_H

#include <stdint.h>

#include "record/regions.h"

struct stacks_thread {
    const struct record_stack *empty_stacks[STACK_USE_COUNT]; /* see stacks_become_estimates */
    uint32_t cheap_calls;                                     /* see stack_sample_weight */
    uint32_t random;
    uint32_t latest;     /* the id of the backtrace that stack_sample took last time, or 0 */
    uintptr_t stack_low; /* the part of its stack that is known to be readable */
    uintptr_t stack_high;
};

#endif
