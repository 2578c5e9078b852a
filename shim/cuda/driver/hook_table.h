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

/* The order matters: missing a call of a kind up to CALL_SYNC makes the profile incomplete. */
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

/* Whether the call is recorded in the thread's buffer, and is not a VRAM query (see sharing/). */
static inline bool call_is_plain(enum call_kind kind)
{
    return kind >= CALL_LAUNCH && kind <= CALL_OTHER;
}

/*
 * Each hook has two entry points, one for each route. They differ only if another interposer comes
 * after the shim: a function that was looked up in the driver itself must bypass that interposer.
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
