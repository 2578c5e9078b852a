/* Backtraces of the program's calls, kept once each in the record. */
#ifndef SHIM_STACKS_STACKS_H
#define SHIM_STACKS_STACKS_H

#include "core/thread.h"
#include "python/lines.h"

/*
 * The caller's backtrace. Past the limit it is one with no frames; NULL if there is no memory. All
 * calls of one `use` from one Python line share the first's.
 */
struct record_stack *stack_take(struct shim_thread *thread, enum stack_use use);

/* The same, for a caller that has looked its line up. That may be NULL. */
struct record_stack *stack_at_line(struct shim_thread *thread, enum stack_use use,
                                   struct python_line *line);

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

/* Counts every call that has a Python line, and some of the others. Returns their weight. */
static inline uint64_t stack_sample(struct shim_thread *thread, enum stack_use use,
                                    struct python_line *line, uint64_t count, uint64_t bytes,
                                    uint64_t ns)
{
    struct stacks_thread *own = &thread->stacks;
    uint64_t weight = line ? 1 : stack_sample_weight(own, ns);
    const struct record_stack *empty = own->empty_stacks[use];
    struct record_stack *stack = weight ? stack_at_line(thread, use, line) : NULL;
    own->latest = stack ? stack->id : 0;
    if (weight)
        stack_count(stack, weight, count, bytes, ns);
    else if (!empty || !__atomic_load_n(&empty->is_estimate, __ATOMIC_RELAXED))
        stacks_become_estimates(own, use);
    return weight;
}

#endif
