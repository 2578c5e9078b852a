/* The loops that are timed. Each makes `count` steps; `size` counts what they run through. */
#pragma once

#include <stddef.h>

enum { MAX_KERNELS = 10000, MAX_BLOCKS = 1000000, MAX_NODES = 20000 };

struct operation {
    const char *name;
    void (*prepare)(size_t size); /* not timed */
    void (*repeat)(size_t count, size_t size);
};

const struct operation *find_operation(const char *name);

/* The calls made so far by all threads, against which a tool's own count is checked. */
struct call_counts {
    _Atomic size_t launches, copies, syncs, events, ranges, allocations, frees, flocks, updates;
};
extern struct call_counts calls_made;
