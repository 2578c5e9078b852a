/* Backtraces of the program's calls, kept once each in the record. */
#ifndef SHIM_STACKS_STACKS_H
#define SHIM_STACKS_STACKS_H

#include "core/thread.h"
#include "record/regions.h"

/* The caller's backtrace. Past the limit it is one with no frames; NULL if there is no memory. */
struct record_stack *stack_take(struct shim_thread *thread, enum stack_use use);

/* Adds one sampled call, which stands for `weight` calls. `stack` may be NULL. */
void stack_count(struct record_stack *stack, uint64_t weight, uint64_t count, uint64_t bytes,
                 uint64_t ns);

enum {
    /* A backtrace adds little to a call this long, so each gets one. */
    DEAR_CALL_NS = 20000,
    /* A thread's first shorter calls get one too; after those, one in CHEAP_WEIGHT does. */
    EXACT_CHEAP_CALLS = 1024,
    CHEAP_WEIGHT = 32,
};

/*
 * How many calls this one's backtrace stands for; 0 to take none. The choice is random, since a
 * fixed stride could fall in step with the program's loop.
 */
static inline uint64_t stack_sample_weight(struct stacks_thread *own, uint64_t ns)
{
    if (ns >= DEAR_CALL_NS)
        return 1;
    if (own->cheap_calls < EXACT_CHEAP_CALLS) {
        own->cheap_calls++;
        return 1;
    }
    own->random = own->random * 1664525 + 1013904223;
    return own->random <= UINT32_MAX / CHEAP_WEIGHT ? CHEAP_WEIGHT : 0;
}

/* Marks all counts for `use` as estimates: a call with no backtrace may have come from any site. */
void stacks_become_estimates(struct stacks_thread *own, enum stack_use use);

/* Takes and counts a backtrace for some of the calls. */
static inline void stack_sample(struct shim_thread *thread, enum stack_use use, uint64_t count,
                                uint64_t bytes, uint64_t ns)
{
    struct stacks_thread *own = &thread->stacks;
    uint64_t weight = stack_sample_weight(own, ns);
    const struct record_stack *empty = own->empty_stacks[use];
    struct record_stack *stack = weight ? stack_take(thread, use) : NULL;
    own->latest = stack ? stack->id : 0;
    if (weight)
        stack_count(stack, weight, count, bytes, ns);
    else if (!empty || !__atomic_load_n(&empty->is_estimate, __ATOMIC_RELAXED))
        stacks_become_estimates(own, use);
}

#endif
