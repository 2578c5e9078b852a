/* Stamps out the hooks of hooks.def. What they do is in the functions that the table names. */
#include "cuda/hooks/hooks.h"

#include "core/export.h"
#include "core/hot.h"
#include "core/settings.h"
#include "core/window.h"
#include "cuda/graphs/capture_calls.h"
#include "cuda/graphs/execs.h"
#include "cuda/graphs/replay.h"
#include "cuda/hooks/lookup.h"
#include "cuda/hooks/queries.h"
#include "cuda/hooks/steps.h"
#include "cuda/hooks/teardown.h"
#include "cuda/launch/kernels.h"
#include "cuda/launch/launch.h"
#include "cuda/memory/arrays.h"
#include "cuda/memory/copies.h"
#include "cuda/memory/memory.h"
#include "cuda/memory/physical.h"
#include "cuda/memory/vram.h"
#include "cuda/timing/waits.h"

#define STEP(kind, step, ...) ((kind) == CALL_SYNC ? step##_inline(__VA_ARGS__) : step(__VA_ARGS__))

/* A hook that takes the general path of driver/call.h. */
#define RECORDED(function, id, route, is_per_thread, kind, parameters, arguments, before, after)   \
    __attribute__((noinline)) static CUresult function parameters                                  \
    {                                                                                              \
        __typeof__(function) *real = driver_target(id, route);                                     \
        if (real && shim_known_disabled())                                                         \
            return real arguments;                                                                 \
        struct call state;                                                                         \
        struct call *call = &state;                                                                \
        call->per_thread = is_per_thread;                                                          \
        call->target = real;                                                                       \
        bool seen = STEP(kind, call_begin, call, id, route, kind);                                 \
        if (seen) {                                                                                \
            before;                                                                                \
            STEP(kind, call_start, call, id, kind);                                                \
        }                                                                                          \
        real = call->target;                                                                       \
        CUresult result = real ? real arguments : driver_lacks(id);                                \
        if (seen) {                                                                                \
            if (STEP(kind, call_stop, call, id, kind, result))                                     \
                after;                                                                             \
            STEP(kind, call_end, call, kind);                                                      \
        }                                                                                          \
        return result;                                                                             \
    }

/*
 * A kernel launch hook: it tries the quick path of launch/launch.h, and else the general one. Its
 * entry point is one indirect jump, which a disabled shim points straight at the driver.
 */
#define QUICK(function, id, route, per_thread, parameters, arguments, describe)                    \
    RECORDED(function##_slowly, id, route, per_thread, CALL_LAUNCH, parameters, arguments,         \
             launch_prepare(call, describe), launch_done(call))                                    \
    static void *function##_way;                                                                   \
    HOT_CODE(function) static CUresult function##_quickly parameters                               \
    {                                                                                              \
        struct quick_launch entered;                                                               \
        __typeof__(function##_slowly) *real = driver_target(id, route);                            \
        if (RARELY(!real) || RARELY(!launch_enter(&entered, id, describe))) {                      \
            if (real && shim_known_disabled())                                                     \
                __atomic_store_n(&function##_way, real, __ATOMIC_RELAXED);                         \
            return function##_slowly arguments;                                                    \
        }                                                                                          \
        return launch_leave(entered, id, per_thread, real arguments);                              \
    }                                                                                              \
    static void *function##_way = function##_quickly;                                              \
    HOT_CODE(function) static CUresult function parameters                                         \
    {                                                                                              \
        __typeof__(function) *way = __atomic_load_n(&function##_way, __ATOMIC_RELAXED);            \
        return way arguments;                                                                      \
    }

#define EXPORT(id, symbol, parameters) SHIM_EXPORT_AS(symbol, export_##id);

#define ENTRY(id, name, abi, type, per_thread, kind, parameters, arguments, before, after)         \
    RECORDED(export_##id, id, ROUTE_EXPORT, per_thread, kind, parameters, arguments, before,       \
             after)                                                                                \
    RECORDED(direct_##id, id, ROUTE_DIRECT, per_thread, kind, parameters, arguments, before,       \
             after)                                                                                \
    EXPORT(id, name abi, parameters)
#define LAUNCH_ENTRY(id, name, abi, type, per_thread, parameters, arguments, launch)               \
    QUICK(export_##id, id, ROUTE_EXPORT, per_thread, parameters, arguments, launch)                \
    QUICK(direct_##id, id, ROUTE_DIRECT, per_thread, parameters, arguments, launch)                \
    EXPORT(id, name abi, parameters)
#include "cuda/driver/hooks.def"

void *hook_entry(enum hook_id id, enum route route)
{
    switch (id) {
#define ENTRY(id, ...)                                                                             \
    case id:                                                                                       \
        return route == ROUTE_EXPORT ? (void *)export_##id : (void *)direct_##id;
#include "cuda/driver/hooks.def"
    default:
        return NULL;
    }
}

void hooks_forget_driver(void)
{
#define ENTRY(...)
#define LAUNCH_ENTRY(id, ...)                                                                      \
    __atomic_store_n(&export_##id##_way, export_##id##_quickly, __ATOMIC_RELAXED);                 \
    __atomic_store_n(&direct_##id##_way, direct_##id##_quickly, __ATOMIC_RELAXED);
#include "cuda/driver/hooks.def"
}
