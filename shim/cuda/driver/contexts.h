/* The contexts that the process uses. */
#ifndef SHIM_CUDA_DRIVER_CONTEXTS_H
#define SHIM_CUDA_DRIVER_CONTEXTS_H

#include "cuda/driver/devices.h"
#include "cuda/driver/driver.h"
#include "cuda/timing/timers.h"

/* Never freed. Once its context has gone, it may be taken for another. */
struct context {
    CUcontext handle; /* NULL while it is spare; stored with release order */
    struct device *device;
    struct context *next;
    /* Relaxed, both: see queues_confirm_context. */
    bool uses_shared_queue;
    uint64_t confirmed_stamp; /* of the last wait on all of it */
    struct timer_pool timers;
};

/* Acquire: pairs with context_set_handle. */
static inline CUcontext context_handle(const struct context *context)
{
    return __atomic_load_n(&context->handle, __ATOMIC_ACQUIRE);
}

/* Adds the timed launches that have finished to their tallies. `context` may be NULL. */
static inline void context_collect_timers(struct context *context)
{
    if (context && __atomic_load_n(&context->timers.pending_queues, __ATOMIC_RELAXED))
        timers_collect(context);
}

/* context_get, for another context than the thread's last. */
struct context *context_switch(struct shim_thread *thread, CUcontext handle);

/* NULL if the driver knows of none, or there is no memory. */
static inline struct context *context_get(struct shim_thread *thread, CUcontext handle)
{
    struct context *last = thread->cuda.context;
    return handle && last && context_handle(last) == handle ? last : context_switch(thread, handle);
}

static inline struct context *context_current(struct shim_thread *thread)
{
    CUcontext handle = NULL;
    DRIVER(current_context, &handle);
    return context_get(thread, handle);
}

/* NULL for one that has not been used. */
struct context *context_find(CUcontext handle);

/* The head of the list of all, spare or not. */
struct context *context_list(void);

/* Whether the process has ever used two at a time. */
bool contexts_are_several(void);

/* The context's device. A driver that tells of no contexts has device 0. */
struct device *context_device(const struct context *context);

/* Makes `handle` current. If that took a change, it returns true, and context_leave is due. */
bool context_enter(CUcontext handle);
void context_leave(void);

/* NULL makes it spare. With CONTEXT_HIDDEN it is neither spare nor to be found. */
#define CONTEXT_HIDDEN ((CUcontext)UINTPTR_MAX)
void context_set_handle(struct context *context, CUcontext handle);

void contexts_after_fork(void);

#endif
