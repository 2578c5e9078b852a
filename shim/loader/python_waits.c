#include "loader/python_waits.h"

#include <errno.h>
#include <string.h>

#include "core/settings.h"
#include "loader/bindings.h"
#include "loader/segments.h"
#include "python/gate.h"
#include "python/whereabouts.h"
#include "sharing/hooks/waits.h"
#include "stacks/unwind.h"

/* Each takes at most six arguments, all of them integers or pointers. */
// clang-format off
#define WAITS(X)                                                                            \
    X(sem_wait, call_timed) X(sem_timedwait, call_pause) X(sem_clockwait, call_pause)       \
    X(nanosleep, call_timed) X(clock_nanosleep, call_timed) X(select, call_timed)           \
    X(poll, call_timed) X(epoll_wait, call_timed) X(read, call_timed) X(recv, call_timed)   \
    X(waitpid, call_timed) X(flock, call_timed) X(lockf, call_timed) X(lockf64, call_timed)
// clang-format on

typedef long any_call(long, long, long, long, long, long);

/* Relaxed: it is stored before the binding that leads to its wrapper, and then stays the same. */
#define WRAPPER(name, call)                                                                        \
    static any_call *real_##name;                                                                  \
    static long timed_##name(long a, long b, long c, long d, long e, long f)                       \
    {                                                                                              \
        return call(a, b, c, d, e, f, __atomic_load_n(&real_##name, __ATOMIC_RELAXED));            \
    }

static __attribute__((noinline, no_sanitize("undefined"))) long
call_timed(long a, long b, long c, long d, long e, long f, any_call *real)
{
    uint64_t start_ticks = whereabouts_wait_begins();
    long result = real(a, b, c, d, e, f);
    whereabouts_wait_ends(start_ticks);
    return result;
}

/* Event.wait with a time limit. In a thread that polls, it is a sleep even if it is cut short. */
static long call_pause(long a, long b, long c, long d, long e, long f, any_call *real)
{
    struct pause pause = sharing_pause_begin();
    long result = call_timed(a, b, c, d, e, f, real);
    sharing_pause_end(pause, pause.is_shown || ((int)result != 0 && errno == ETIMEDOUT));
    return result;
}

WAITS(WRAPPER)

/* A binding that is still lazy does not show its target, so that is looked up. */
static any_call *prepare(const char *name, any_call **real, any_call *wrapper)
{
    any_call *target = symbols_first(name);
    __atomic_store_n(real, target, __ATOMIC_SEQ_CST);
    return target ? wrapper : NULL;
}

static any_call *wrapper_for(const char *wanted)
{
#define CHOOSE(name, call)                                                                         \
    if (strcmp(wanted, #name) == 0)                                                                \
        return prepare(wanted, &real_##name, timed_##name);
    WAITS(CHOOSE)
    return NULL;
}

static void redirect(const struct link_map *object)
{
    struct segments segments = segments_of(object);
    struct bindings bindings;
    struct binding binding;
    bindings_open(&bindings, object);
    while (bindings_next(&bindings, &binding)) {
        bool is_call = binding.kind == BINDING_CALL || binding.kind == BINDING_ADDRESS;
        any_call *wrapper = is_call ? wrapper_for(binding.name) : NULL;
        if (wrapper)
            segments_write(&segments, binding.place, &wrapper, sizeof wrapper);
    }
}

/* The core, and the modules of the standard library that wait. */
static bool is_interpreter(const struct link_map *object)
{
    return symbols_find_in(object, "Py_IsInitialized") ||
           symbols_find_in(object, "PyInit_select") || symbols_find_in(object, "PyInit_fcntl") ||
           symbols_find_in(object, "PyInit__socket") ||
           symbols_find_in(object, "PyInit__multiprocessing");
}

static bool any_is_cuda(const struct link_map *object)
{
    while (object && !unwind_is_cuda_library(object->l_name))
        object = object->l_next;
    return object;
}

void python_waits_watch(const struct link_map *first)
{
    /* Relaxed: the loader's lock orders them. */
    static bool has_looked, has_cuda;
    const struct python_interpreter *interpreter = shim_enabled() ? python_interpreter() : NULL;
    if (!interpreter)
        return;
    if (!__atomic_load_n(&has_cuda, __ATOMIC_RELAXED)) {
        const struct link_map *all = symbols_loader_state()->r_map;
        if (!any_is_cuda(__atomic_exchange_n(&has_looked, true, __ATOMIC_RELAXED) ? first : all))
            return;
        __atomic_store_n(&has_cuda, true, __ATOMIC_RELAXED);
        first = all;
    }
    python_gate_arm(interpreter);
    if (setting(OPTION_DEVICE_TIME)->number == DEVICE_TIME_OFF)
        return;
    for (const struct link_map *object = first; object; object = object->l_next)
        if (is_interpreter(object))
            redirect(object);
}
