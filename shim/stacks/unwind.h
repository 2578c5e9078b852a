/*
 * Walks the calling thread's stack. backtrace() would load libgcc and call malloc, and takes
 * microseconds; this reads each call site's unwind table once, and after that takes no lock.
 */
#ifndef SHIM_STACKS_UNWIND_H
#define SHIM_STACKS_UNWIND_H

#include <stddef.h>

#include "stacks/cfi.h"
#include "stacks/thread_state.h"

struct unwind_object {
    uintptr_t base;
    uint32_t stamp;
    bool is_passed_over; /* the shim, or one of CUDA's own libraries */
    char path[];
};

/* A step: a call site, and the rule for unwinding to its caller. Never freed, even at a fork. */
struct unwind_step {
    uintptr_t address;
    const struct unwind_object *object; /* NULL in code that no file holds */
    uint64_t code; /* the bytes there, which change if another library takes the address */
    struct cfi_rule rule;
};

bool unwind_is_cuda_library(const char *path);

/* Fills `steps`, innermost first, skipping frames in the shim and in CUDA's libraries. */
size_t unwind(struct stacks_thread *own, const struct unwind_step **steps, size_t capacity);

#endif
