/* The contexts that the process uses. */
#ifndef SHIM_CUDA_DRIVER_CONTEXTS_H
#define SHIM_CUDA_DRIVER_CONTEXTS_H

#include <pthread.h>

#include "cuda/driver/devices.h"
#include "cuda/driver/driver.h"

/*
 * A context's pairs of events; see timing/timers.h. The lock is held across the shim's event calls,
 * and never across a call of the program's.
 */
struct timer_pool {
    pthread_mutex_t lock;
    struct timer *spare;
    struct timer *oldest[CUDA_QUEUES]; /* those that are pending, in each queue's order */
    struct timer *newest[CUDA_QUEUES];
    uint64_t pending_queues; /* a bit each; also read without the lock, as a hint */
    uint32_t count;
    uint32_t generation; /* of the context: the events of an earlier one are gone */
    uint32_t closing;    /* calls under way that may destroy the context */
};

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

/* Whether exit handlers are running, so that a context that goes now lived to the end. */
bool contexts_exit_has_begun(void);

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
