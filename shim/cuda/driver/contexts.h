/*
 * The contexts that the process uses.
 *
 * A green context is a share of a primary one. It may be current in only one thread, and the driver
 * does not lock it. So the shim never makes one current, and uses its events only from a thread
 * that the program has given it to. Elsewhere it works in the primary context.
 */
#ifndef SHIM_CUDA_DRIVER_CONTEXTS_H
#define SHIM_CUDA_DRIVER_CONTEXTS_H

#include <pthread.h>

#include "cuda/driver/devices.h"
#include "cuda/driver/driver.h"

/* Never freed. Once its CUDA context is destroyed it is spare, and may be reused for another. */
struct context {
    CUcontext handle; /* NULL while it is spare; stored with release order */
    struct device *device;
    struct context *next;
    struct context *primary; /* see context_primary_of */
    /* Relaxed, both: see queues_confirm_context. */
    bool uses_shared_queue;
    uint64_t confirmed_stamp; /* of the latest wait on the whole context */
    /* Written under the timeline's lock, and read relaxed. */
    uint32_t generation; /* advances when the context, and so its events, is destroyed */
    uint32_t closing;    /* calls under way that may destroy it */
};

/* Acquire: pairs with context_set_handle. */
static inline CUcontext context_handle(const struct context *context)
{
    return __atomic_load_n(&context->handle, __ATOMIC_ACQUIRE);
}

static inline uint32_t context_generation(const struct context *context)
{
    return __atomic_load_n(&context->generation, __ATOMIC_RELAXED);
}

static inline bool context_is_closing(const struct context *context)
{
    return __atomic_load_n(&context->closing, __ATOMIC_RELAXED) > 0;
}

/* NULL unless it is a green context. Relaxed: it is set before the handle. */
static inline struct context *context_primary_of(const struct context *context)
{
    return context ? __atomic_load_n(&context->primary, __ATOMIC_RELAXED) : NULL;
}

/* Whether a wait on `context` is one on `owner`: a primary context covers its green ones. */
static inline bool context_covers(const struct context *context, const struct context *owner)
{
    return owner == context || (context && context_primary_of(owner) == context);
}

/* The slow path of context_get, for a context other than the one that the thread used last. */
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

/* The context of a stream that is not a default one. NULL for a green context that no hook saw. */
struct context *context_of_stream(struct shim_thread *thread, CUstream stream, CUcontext handle);

void context_add_green(CUcontext handle, struct context *primary);

/* The context itself, or its primary one if it is green and not current in this thread. */
struct context *context_for_own_calls(struct context *context);

/* NULL for one that has not been used. */
struct context *context_find(CUcontext handle);

/* The head of the list of all contexts, spare ones included. */
struct context *context_list(void);

/* Whether the process has ever used two at a time. */
bool contexts_are_several(void);

/* Whether exit handlers are running, so that a context that goes now lived to the end. */
bool contexts_exit_has_begun(void);

/* The context's device. A driver that tells of no contexts has device 0. */
struct device *context_device(const struct context *context);

/*
 * Makes `handle` current, which must come from context_for_own_calls. True if it had to be pushed:
 * the caller must then call context_leave.
 */
bool context_enter(CUcontext handle);
void context_leave(void);

/* A NULL handle makes the context spare. CONTEXT_HIDDEN keeps it from being found or reused. */
#define CONTEXT_HIDDEN ((CUcontext)UINTPTR_MAX)
void context_set_handle(struct context *context, CUcontext handle);

void contexts_after_fork(void);

#endif
