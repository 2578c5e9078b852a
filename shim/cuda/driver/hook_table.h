/* The hooks of hooks.def by number: what each is called, and of what kind it is. */
#ifndef SHIM_CUDA_DRIVER_HOOK_TABLE_H
#define SHIM_CUDA_DRIVER_HOOK_TABLE_H

#include <stdbool.h>
#include <stdint.h>

enum hook_id {
#define ENTRY(id, ...) id,
#include "cuda/driver/hooks.def"
    HOOK_COUNT
};

/* Up to CALL_SYNC, these are the kinds without which counts would be too low. */
enum call_kind {
    CALL_RESOLVER,
    CALL_LAUNCH,
    CALL_COPY,
    CALL_MEMORY,
    CALL_SYNC,
    CALL_QUERY,
    CALL_OTHER,
    CALL_VRAM_QUERY,
    CALL_NVML,
    CALL_PROFILER,
    CALL_KINDS,
};

/* Whether it is recorded in the thread's buffer, and concerns no other source of events. */
static inline bool call_is_plain(enum call_kind kind)
{
    return kind >= CALL_LAUNCH && kind <= CALL_OTHER;
}

/*
 * Each hook has two entries. They differ only where another interposer stands behind the shim:
 * what the program or that interposer looked up in the driver itself must not pass through it.
 */
enum route {
    ROUTE_EXPORT, /* forwards to the next definition of its name */
    ROUTE_DIRECT, /* forwards to the driver's own */
    ROUTE_COUNT,
};

/* Arrays, not pointers: a process that never uses CUDA then has nothing to relocate here. */
struct hook {
    char name[40];   /* without suffixes */
    char symbol[44]; /* the ABI name */
    uint8_t kind;    /* enum call_kind */
};

extern const struct hook hooks[HOOK_COUNT] __attribute__((visibility("hidden")));

#endif
