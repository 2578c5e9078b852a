#include "cuda/hooks/teardown.h"

#include <string.h>

#include "cuda/driver/account.h"
#include "cuda/driver/captures.h"
#include "cuda/launch/kernels.h"
#include "cuda/memory/memory.h"
#include "cuda/timeline/timeline.h"
#include "cuda/timing/marking.h"

enum { PRIMARY_LOCKS = 16 };

/*
 * Held across a retain, release or reset. A primary context keeps its handle, so a retain right
 * after the last release would otherwise hide that its events have gone.
 */
static pthread_mutex_t primary_locks[PRIMARY_LOCKS];

static void unlock_primary(struct call *call)
{
    if (call->closing.lock)
        pthread_mutex_unlock(call->closing.lock);
}

static void context_kept(struct call *call)
{
    struct context *context = call->closing.context;
    if (context && call->closing.handle) {
        queues_free_hidden(context);
        context_set_handle(context, call->closing.handle);
    }
    if (context)
        timeline_resume(context, false);
    unlock_primary(call);
}

static void suspend(struct call *call, CUcontext handle)
{
    call->failed = context_kept;
    call->closing.context = context_find(handle);
    if (call->closing.context) {
        timeline_replay(call->thread, call->closing.context, true);
        timeline_suspend(call->closing.context);
        marking_keep_off();
    }
}

/* Done before the real call: the driver may at once reuse the context's and streams' handles. */
static void hide(struct call *call, CUcontext handle)
{
    if (!call->closing.context)
        return;
    call->closing.handle = handle;
    context_set_handle(call->closing.context, CONTEXT_HIDDEN);
    queues_hide(call->closing.context);
}

/* Its steps are replayed first, since another stream may be given its queue. */
void stream_closing(struct call *call, CUstream stream)
{
    unsigned index = queue_find(stream);
    if (index != SHARED_QUEUE) {
        marking_close(call, UINT64_C(1) << index);
        marking_bar(call->thread, STEP_END, index, (union log_detail){0});
        timeline_replay(call->thread, queue_context(index), true);
    }
    queue_close(stream);
    marking_keep_off();
}

void context_closing(struct call *call, CUcontext handle)
{
    suspend(call, handle);
    hide(call, handle);
}

static void forget(struct context *context)
{
    kernels_forget_context(context);
    queues_forget_context(context);
    timeline_resume(context, true);
    context_set_handle(context, NULL);
}

/* The context is suspended in the timeline. */
static void lose(struct call *call, struct context *context)
{
    for (struct context *green = context_list(); green; green = green->next) {
        if (context_handle(green) && context_primary_of(green) == context) {
            timeline_suspend(green);
            lose(call, green);
        }
    }
    /* The runtime releases its contexts in an exit handler, which would hide every leak. */
    if (contexts_exit_has_begun())
        memory_disown(context);
    else
        memory_lost_with(call, context);
    forget(context);
}

void context_destroyed(struct call *call)
{
    if (call->closing.context)
        lose(call, call->closing.context);
    unlock_primary(call);
}

/* Drops the context's events and kernels, but keeps its memory live. */
static void maybe_destroyed(struct context *context)
{
    if (context) {
        memory_disown(context);
        forget(context);
    }
}

/* A context must be current to be detached. One that no longer is has been destroyed. */
void context_detached(struct call *call)
{
    CUcontext current = call->closing.handle;
    DRIVER(current_context, &current);
    if (current != call->closing.handle)
        context_destroyed(call);
    else
        maybe_destroyed(call->closing.context);
}

void primary_retaining(struct call *call, CUdevice ordinal)
{
    call->closing.lock = &primary_locks[(unsigned)ordinal % PRIMARY_LOCKS];
    call->failed = unlock_primary;
    call_show(call);
    pthread_mutex_lock(call->closing.lock);
}

void primary_retained(struct call *call, CUcontext handle, CUdevice ordinal)
{
    struct device *device = device_get(ordinal);
    if (device) {
        __atomic_store_n(&device->primary, handle, __ATOMIC_RELAXED);
        device->primary_retains++;
    }
    account_check_connections();
    unlock_primary(call);
}

/*
 * Learns the handle of a primary context whose retain no hook saw. While the context is active, an
 * extra retain and release change nothing.
 */
static void find_primary(struct device *device, CUdevice ordinal)
{
    unsigned flags;
    int active = 0;
    CUcontext handle;
    DRIVER(primary_state, ordinal, &flags, &active);
    if (!active || DRIVER(retain_primary, &handle, ordinal) != CUDA_SUCCESS)
        return;
    DRIVER(release_primary, ordinal);
    __atomic_store_n(&device->primary, handle, __ATOMIC_RELAXED);
}

void primary_closing(struct call *call, CUdevice ordinal)
{
    primary_retaining(call, ordinal);
    struct device *device = device_find(ordinal);
    if (device && !device->primary)
        find_primary(device, ordinal);
    suspend(call, device ? device->primary : NULL);
}

void primary_released(struct call *call, CUdevice ordinal)
{
    struct device *device = device_find(ordinal);
    /* The driver's answer overrides this count: the runtime also retains in ways no hook sees. */
    int active = device && --device->primary_retains > 0;
    unsigned flags;
    DRIVER(primary_state, ordinal, &flags, &active);
    if (active)
        context_kept(call);
    else
        context_destroyed(call);
}

void green_created(struct call *call, CUgreenCtx green, CUdevice ordinal)
{
    struct device *device = device_get(ordinal);
    if (device && !device->primary)
        find_primary(device, ordinal);
    struct context *primary = device ? context_get(call->thread, device->primary) : NULL;
    CUcontext handle = NULL;
    if (primary && DRIVER(green_context, &handle, green) == CUDA_SUCCESS && handle)
        context_add_green(handle, primary);
    unlock_primary(call);
}

void green_closing(struct call *call, CUgreenCtx green)
{
    CUcontext handle = NULL;
    if (!green || DRIVER(green_context, &handle, green) != CUDA_SUCCESS)
        return;
    struct context *primary = context_primary_of(context_find(handle));
    if (primary && primary->device)
        primary_retaining(call, primary->device->record->ordinal);
    context_closing(call, handle);
}

/* A green context retains its primary one, and may have been the last to do so. */
void green_destroyed(struct call *call)
{
    struct context *primary = context_primary_of(call->closing.context);
    maybe_destroyed(call->closing.context);
    unsigned flags;
    int active = 1;
    if (primary && primary->device)
        DRIVER(primary_state, primary->device->record->ordinal, &flags, &active);
    if (!active) {
        timeline_suspend(primary);
        lose(call, primary);
    }
    unlock_primary(call);
}

void teardown_driver(void)
{
    if (!__atomic_load_n(&account.process, __ATOMIC_ACQUIRE))
        return;
    for (struct context *context = context_list(); context; context = context->next) {
        timeline_suspend(context);
        maybe_destroyed(context);
    }
    kernels_forget_context(NULL);
    captures_forget();
}

void teardown_after_fork(void)
{
    memset(primary_locks, 0, sizeof primary_locks);
}
