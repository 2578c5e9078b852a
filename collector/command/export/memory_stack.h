/* Each physical GPU's memory over time, as layers that add up to what its processes had. */
#ifndef COMMAND_EXPORT_MEMORY_STACK_H
#define COMMAND_EXPORT_MEMORY_STACK_H

#include "command/export/span.h"

enum { STACK_LAYERS = 8, STACK_STEPS = 2000 };

struct stack_layer {
    int64_t process; /* null in the last layer, if that sums several */
    int64_t processes;
    int64_t peak_bytes;
};

/* It lasts until the next one. */
struct stack_step {
    int64_t offset_ns;
    int64_t bytes[STACK_LAYERS];
};

struct memory_stack {
    size_t device; /* an index into the profile's devices; SIZE_MAX if none is known */
    int64_t capacity_bytes;
    int64_t peak_bytes; /* of the sum */
    struct stack_layer layers[STACK_LAYERS];
    size_t layer_count;
    struct list steps;     /* of struct stack_step, at most about STACK_STEPS; the last is empty */
    struct list histories; /* of struct profile_memory_history */
    struct list errors;    /* of struct profile_vram_reading */
};

/* Of struct memory_stack: one for each GPU on which memory was held or ran out, in their order. */
struct list memory_stacks(struct pool *pool, const struct profile *profile,
                          const struct job_span *span);

#endif
