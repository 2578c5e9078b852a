/*
 * The four steps of a hooked call (see driver/call.h), with their fast paths for a thread whose
 * pass is good (driver/pass.h). The few sync hooks inline them, since a sync may follow every
 * launch. All other hooks share the copies in steps.c.
 */
#ifndef SHIM_CUDA_HOOKS_STEPS_H
#define SHIM_CUDA_HOOKS_STEPS_H

#include <string.h>

#include "core/clock.h"
#include "core/hot.h"
#include "core/window.h"
#include "cuda/driver/pass.h"
#include "cuda/driver/tempo.h"
#include "cuda/timing/waits.h"
#include "python/lines.h"

/* False if the call is to be forwarded unrecorded. Either way it looks up a missing `target`. */
bool call_begin(struct call *call, enum hook_id id, enum route route, enum call_kind kind);
void call_start(struct call *call, enum hook_id id, enum call_kind kind);
/* True if the call succeeded. */
bool call_stop(struct call *call, enum hook_id id, enum call_kind kind, CUresult result);
void call_end(struct call *call, enum call_kind kind);

/* The slow paths of the steps. */
__attribute__((cold)) bool call_begin_with_all_checks(struct call *call, enum route route);
__attribute__((cold)) bool call_stop_with_all_checks(struct call *call);
__attribute__((cold)) void call_end_with_no_pass(struct call *call);

ALWAYS_INLINE bool call_is_vram_query(enum call_kind kind)
{
    return kind == CALL_VRAM_QUERY || kind == CALL_NVML;
}

_Static_assert(offsetof(struct call, launch) + sizeof(struct launching) == sizeof(struct call),
               "call_begin clears all of a call");

ALWAYS_INLINE bool call_begin_inline(struct call *call, enum hook_id id, enum route route,
                                     enum call_kind kind)
{
    call->id = id;
    call->kind = kind;
    /* In two parts, each too small for the compiler to clear with a slow string instruction. */
    memset(&call->failed, 0, offsetof(struct call, launch) - offsetof(struct call, failed));
    call->launch = (struct launching){0};
    struct shim_thread *thread = thread_self;
    if (!thread || !pass_is_good(thread) || !call->target || !call_is_plain(kind) ||
        thread->cuda.spin.queries || devices_lag())
        return call_begin_with_all_checks(call, route);
    pass_enter(thread);
    call->thread = thread;
    call->errno_place = thread->cuda.errno_place;
    call->saved_errno = *call->errno_place;
    call->counts = window_is_open();
    return true;
}

/* Whether calls of this kind are recorded, and so have a `thread` after call_begin. */
ALWAYS_INLINE bool call_is_recorded(enum call_kind kind)
{
    return kind != CALL_RESOLVER && kind != CALL_PROFILER;
}

ALWAYS_INLINE void call_start_inline(struct call *call, enum hook_id id, enum call_kind kind)
{
    if (kind == CALL_SYNC)
        python_before_sync(call->thread);
    if (call_is_recorded(kind))
        call->start_ticks = call_show_inline(call, id, kind);
    *call->errno_place = call->saved_errno;
}

ALWAYS_INLINE bool call_stop_inline(struct call *call, enum hook_id id, enum call_kind kind,
                                    CUresult result)
{
    call->saved_errno = *call->errno_place;
    call->result = result;
    if (!call_is_recorded(kind))
        return result == CUDA_SUCCESS;
    call->end_ticks = clock_ticks();
    call->ns = clock_elapsed_ns(call->start_ticks, call->end_ticks);
    if ((result != CUDA_SUCCESS || call_is_vram_query(kind) || DRIVER_READ(off_limits)) &&
        !call_stop_with_all_checks(call))
        return false;
    if (call->counts && kind != CALL_LAUNCH)
        account_call(call->thread, id, call->ns);
    return true;
}

ALWAYS_INLINE void call_end_inline(struct call *call, enum call_kind kind)
{
    struct shim_thread *thread = call->thread;
    if (call_is_recorded(kind)) {
        if (call->result == CUDA_SUCCESS && (kind == CALL_COPY || kind == CALL_SYNC)) {
            if (kind == CALL_COPY)
                tempo_copied(call);
            tempo_skip_call(thread);
            account_progress(thread);
            thread->cuda.other_gpu_calls++;
        }
        if (pass_stays_good(thread))
            thread_set_doing(thread, record_doing(ACTIVITY_HOST, 0), call->end_ticks);
        else
            call_end_with_no_pass(call);
        pass_leave(thread);
    }
    *call->errno_place = call->saved_errno;
}

#endif
