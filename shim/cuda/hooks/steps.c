#include "cuda/hooks/steps.h"

#include <errno.h>

#include "core/clock.h"
#include "core/looks.h"
#include "core/missed.h"
#include "core/settings.h"
#include "core/window.h"
#include "cuda/driver/account.h"
#include "cuda/driver/captures.h"
#include "cuda/driver/devices.h"
#include "cuda/driver/pass.h"
#include "cuda/launch/launch.h"
#include "process/unseen_children.h"
#include "sharing/hooks/vram.h"
#include "trace/trace.h"

/*
 * Whether the thread is inside a hook already. If another interposer follows the shim, the nested
 * call is taken to be its own, and only the outer one counts. Otherwise it counts under `missed`.
 */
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
    /* Acquire: pairs with the store of `found` in driver/driver.c. */
    if (!__atomic_load_n(&driver.found, __ATOMIC_ACQUIRE) || !driver_target(call->id, route))
        driver_find();
    call->target = driver_target(call->id, route);
}

/* The test is a system call. A child of a thread that has done GPU work cannot use the driver. */
static bool is_raw_child(const struct call *call)
{
    return call->kind != CALL_QUERY && (!thread_self || !thread_self->record->gpu_calls) &&
           unseen_is_raw_child();
}

/* Whether a process may make such calls and yet not have used the GPU. */
static bool is_look(enum call_kind kind)
{
    return kind > CALL_SYNC && call_is_recorded(kind);
}

static bool admit(struct call *call)
{
    if (!call->target || is_nested(thread_self) || is_raw_child(call))
        return false;
    if (call_is_vram_query(call->kind)) {
        if (sharing_is_query_tool())
            return false;
        call->query_begun = sharing_query_begin();
    }
    if (is_look(call->kind))
        look_begin();
    else
        looks_keep_record();
    call->thread = thread_current();
    if (call->thread) {
        pass_enter(call->thread);
        if (account_open())
            return true;
        pass_leave(call->thread);
    }
    if (call_is_vram_query(call->kind))
        sharing_query_end(call->query_begun, 0, NULL);
    if (is_look(call->kind))
        look_end();
    return false;
}

/* Ends the thread's spin, unless this is another query with no GPU call since the spin began. */
static void spin_check(struct call *call)
{
    struct shim_thread *thread = call->thread;
    if (call->kind != CALL_QUERY || thread->cuda.spin.gpu_calls != thread->record->gpu_calls)
        spin_end(thread);
}

bool call_begin_with_all_checks(struct call *call, enum route route)
{
    call->errno_place = &errno;
    call->saved_errno = errno;
    call->thread = NULL;
    call->counts = false;
    find_target(call, route);
    bool seen = shim_enabled() && (!call_is_recorded(call->kind) || admit(call));
    /* The stub's own call to the driver is the one that counts. */
    if (!call->target)
        call->target = driver_stub(call->id);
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

/* The runtime unloads code and releases contexts at exit, often after the driver has shut down. */
static bool is_late_cleanup(const struct call *call)
{
    return call->result == CUDA_ERROR_DEINITIALIZED && call->kind == CALL_OTHER;
}

bool call_stop_with_all_checks(struct call *call)
{
    CUresult result = call->result;
    if (call_is_vram_query(call->kind) && result != CUDA_SUCCESS)
        sharing_query_end(call->query_begun, call->ns, NULL);
    if (call->kind != CALL_NVML && (result == CUDA_SUCCESS || result == CUDA_ERROR_DEINITIALIZED))
        driver_set_off_limits(result == CUDA_ERROR_DEINITIALIZED);
    if (result == CUDA_SUCCESS || (call->kind == CALL_QUERY && result == CUDA_ERROR_NOT_READY))
        return true;
    if (call->failed)
        call->failed(call);
    if (call->counts && !is_late_cleanup(call))
        account_error(call->thread, call->id, result, call->ns);
    return false;
}

static enum trace_kind trace_kind_of(enum call_kind kind)
{
    switch (kind) {
    case CALL_LAUNCH:
        return TRACE_LAUNCH;
    case CALL_COPY:
        return TRACE_COPY;
    case CALL_MEMORY:
        return TRACE_ALLOC;
    case CALL_SYNC:
        return TRACE_SYNC;
    default:
        return TRACE_CALL;
    }
}

/*
 * Grants the thread a pass (driver/pass.h) if the conditions hold, first dropping its stale caches.
 * Call it inside a hook, after account_open.
 */
static void pass_renew(struct shim_thread *thread)
{
    uint64_t epoch = __atomic_load_n(&pass_epoch, __ATOMIC_SEQ_CST);
    if (!clock_state.uses_counter || trace_is_on() || captures_are_open())
        return;
    if (thread->cuda.renewed_epoch != epoch) {
        launches_forget_stale(thread);
        queues_forget_recent(thread);
        thread->cuda.renewed_epoch = epoch;
    }
    thread->cuda.errno_place = &errno;
    thread->cuda.pass = epoch | 1;
}

/* Only this path handles tracing and spins: a thread has no good pass during either. */
void call_end_with_no_pass(struct call *call)
{
    struct shim_thread *thread = call->thread;
    if (trace_is_on() && call->counts && call->kind != CALL_QUERY)
        trace_span(thread, trace_kind_of(call->kind),
                   call->traced_name ? call->traced_name : account_call_name(call->id),
                   call->start_ticks, call->end_ticks, call->bytes);
    if (!spin_is_shown(thread)) {
        thread_set_doing(thread, record_doing(ACTIVITY_HOST, 0), call->end_ticks);
        /* After NVML alone a raw fork's child can use the driver, and must come to admit. */
        if (call->kind != CALL_NVML && looks_are_over())
            pass_renew(thread);
    }
}

bool call_begin(struct call *call, enum hook_id id, enum route route, enum call_kind kind)
{
    bool is_seen = call_begin_inline(call, id, route, kind);
    if (is_seen && call->thread)
        tempo_settle(call->thread);
    return is_seen;
}

void call_start(struct call *call, enum hook_id id, enum call_kind kind)
{
    call_start_inline(call, id, kind);
    if (is_look(kind))
        look_end();
}

bool call_stop(struct call *call, enum hook_id id, enum call_kind kind, CUresult result)
{
    if (is_look(kind))
        look_begin();
    return call_stop_inline(call, id, kind, result);
}

void call_end(struct call *call, enum call_kind kind)
{
    call_end_inline(call, kind);
    if (is_look(kind))
        look_end();
}
