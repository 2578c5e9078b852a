#include "cuda/call.h"

#include <errno.h>
#include <string.h>

#include "annotations/window.h"
#include "core/clock.h"
#include "core/missed.h"
#include "core/settings.h"
#include "cuda/account.h"
#include "cuda/captures.h"
#include "cuda/devices.h"
#include "cuda/pass.h"
#include "cuda/waits.h"
#include "sharing/vram.h"
#include "trace/trace.h"

/* Kept out of line, so that the usual call saves no registers for them. */
#define RARE_STEP static __attribute__((noinline, cold))

_Static_assert(offsetof(struct call, launch) + sizeof(struct launching) == sizeof(struct call),
               "call_begin clears all of a call");

static const struct {
    uint8_t activity; /* enum record_activity */
    uint8_t trace;    /* enum trace_kind */
} manner[] = {
    [CALL_LAUNCH] = {ACTIVITY_LAUNCH, TRACE_LAUNCH},
    [CALL_COPY] = {ACTIVITY_COPY, TRACE_COPY},
    [CALL_MEMORY] = {ACTIVITY_MEMORY, TRACE_ALLOC},
    [CALL_SYNC] = {ACTIVITY_SYNC, TRACE_SYNC},
    [CALL_QUERY] = {ACTIVITY_HOST, TRACE_CALL},
    [CALL_NVML] = {ACTIVITY_MEMORY, TRACE_CALL},
    [CALL_OTHER] = {ACTIVITY_HOST, TRACE_CALL},
    [CALL_VRAM_QUERY] = {ACTIVITY_MEMORY, TRACE_CALL},
};

static bool is_vram_query(enum call_kind kind)
{
    return kind == CALL_VRAM_QUERY || kind == CALL_NVML;
}

/* With an interposer behind the shim, this is its doing, and the outer call is the one to count. */
static bool is_nested(const struct shim_thread *thread)
{
    if (!thread || !pass_is_in_use(thread))
        return false;
    if (!DRIVER_READ(interposed))
        missed_add(RECORD_MISSED_COUNTS,
                   "driver calls made inside another, as from a signal handler", 1);
    return true;
}

static void find_target(struct call *call, enum route route)
{
    /* Acquire: pairs with the search's last store. */
    if (!__atomic_load_n(&driver.found, __ATOMIC_ACQUIRE) || !driver_target(call->id, route))
        driver_find();
    call->target = driver_target(call->id, route);
}

static bool admit(struct call *call)
{
    if (!call->target || is_nested(thread_self))
        return false;
    if (is_vram_query(call->kind)) {
        if (sharing_is_query_tool())
            return false;
        call->query_begun = sharing_query_begin();
    }
    call->thread = thread_current();
    if (call->thread) {
        pass_enter(call->thread);
        if (account_open())
            return true;
        pass_leave(call->thread);
    }
    if (is_vram_query(call->kind))
        sharing_query_end(call->query_begun);
    return false;
}

RARE_STEP bool begin_with_all_checks(struct call *call, enum route route)
{
    call->errno_place = &errno;
    call->saved_errno = errno;
    call->thread = NULL;
    call->counts = false;
    find_target(call, route);
    bool seen = shim_enabled() &&
                (call->kind == CALL_RESOLVER || call->kind == CALL_PROFILER || admit(call));
    if (!seen) {
        errno = call->saved_errno;
        return false;
    }
    if (call->thread) {
        call->counts = window_is_open();
        if (call->counts)
            devices_catch_up();
        if (call->thread->cuda.spin.queries)
            spin_check(call);
    }
    return true;
}

bool call_begin(struct call *call, enum route route)
{
    memset(&call->failed, 0, offsetof(struct call, launch) - offsetof(struct call, failed));
    call->launch = (struct launching){0};
    struct shim_thread *thread = thread_self;
    if (!thread || !pass_is_good(thread) || !call->target || !call_is_plain(call->kind) ||
        thread->cuda.spin.queries || devices_lag())
        return begin_with_all_checks(call, route);
    pass_enter(thread);
    call->thread = thread;
    call->errno_place = thread->cuda.errno_place;
    call->saved_errno = *call->errno_place;
    call->counts = window_is_open();
    return true;
}

static inline uint64_t show(struct call *call)
{
    uint64_t doing = record_doing(manner[call->kind].activity, account_call_name(call->id));
    uint64_t ticks = clock_ticks();
    if (!spin_is_shown(call->thread))
        thread_set_doing(call->thread, doing, ticks);
    return ticks;
}

uint64_t call_show(struct call *call)
{
    return show(call);
}

void call_start(struct call *call)
{
    if (call->thread)
        call->start_ticks = show(call);
    *call->errno_place = call->saved_errno;
}

/* The runtime unloads code and releases contexts at exit, often after the driver has shut down. */
static bool is_late_cleanup(const struct call *call)
{
    return call->result == CUDA_ERROR_DEINITIALIZED && call->kind == CALL_OTHER;
}

static inline bool count_success(struct call *call)
{
    if (call->counts && call->kind != CALL_LAUNCH)
        account_call(call->thread, call->id, call->ns);
    return true;
}

RARE_STEP bool stop_with_all_checks(struct call *call)
{
    CUresult result = call->result;
    if (is_vram_query(call->kind))
        sharing_query_end(call->query_begun);
    if (call->kind != CALL_NVML && (result == CUDA_SUCCESS || result == CUDA_ERROR_DEINITIALIZED))
        driver_set_off_limits(result == CUDA_ERROR_DEINITIALIZED);
    if (result == CUDA_SUCCESS || (call->kind == CALL_QUERY && result == CUDA_ERROR_NOT_READY))
        return count_success(call);
    if (call->failed)
        call->failed(call);
    if (call->counts && !is_late_cleanup(call))
        account_error(call->thread, call->id, result, call->ns);
    return false;
}

bool call_stop(struct call *call, CUresult result)
{
    call->saved_errno = *call->errno_place;
    call->result = result;
    if (!call->thread)
        return result == CUDA_SUCCESS;
    call->end_ticks = clock_ticks();
    call->ns = clock_elapsed_ns(call->start_ticks, call->end_ticks);
    if (result != CUDA_SUCCESS || is_vram_query(call->kind) || DRIVER_READ(off_limits))
        return stop_with_all_checks(call);
    return count_success(call);
}

/* A pass rules out a trace, and a spin that is shown. */
RARE_STEP void end_with_no_pass(struct call *call)
{
    struct shim_thread *thread = call->thread;
    if (trace_is_on() && call->counts && call->kind != CALL_QUERY)
        trace_span(thread, manner[call->kind].trace,
                   call->traced_name ? call->traced_name : account_call_name(call->id),
                   call->start_ticks, call->end_ticks, call->bytes);
    if (!spin_is_shown(thread)) {
        thread_set_doing(thread, record_doing(ACTIVITY_HOST, 0), call->end_ticks);
        pass_renew(thread);
    }
    pass_leave(thread);
    errno = call->saved_errno;
}

void call_end(struct call *call)
{
    struct shim_thread *thread = call->thread;
    if (thread) {
        if (call->result == CUDA_SUCCESS && (call->kind == CALL_COPY || call->kind == CALL_SYNC)) {
            account_progress(thread);
            thread->cuda.other_gpu_calls++;
        }
        if (!pass_stays_good(thread)) {
            end_with_no_pass(call);
            return;
        }
        thread_set_doing(thread, record_doing(ACTIVITY_HOST, 0), call->end_ticks);
        pass_leave(thread);
    }
    *call->errno_place = call->saved_errno;
}

void call_on(struct call *call, CUstream stream)
{
    call->stream = stream_meant(stream, call->per_thread);
    call->captured = !pass_stays_good(call->thread) && capture_includes(call->stream);
}
