/*
 * The state of one driver call in a hook. The hook runs call_begin, the `before` of its row in
 * hooks.def, call_start, the real call, call_stop, the row's `after`, and call_end; the steps are
 * in hooks/steps.h. Most kernel launches take the shorter path of launch/launch.h instead.
 *
 * A hook takes the CUDA code's locks only between call_begin and call_end, and a nested call in
 * that span is only forwarded. So a signal handler never waits for a lock that its thread holds.
 */
#ifndef SHIM_CUDA_DRIVER_CALL_H
#define SHIM_CUDA_DRIVER_CALL_H

#include "core/clock.h"
#include "core/hot.h"
#include "core/thread.h"
#include "cuda/driver/account.h"
#include "cuda/driver/block.h"
#include "cuda/driver/driver.h"
#include "cuda/driver/queues.h"

struct call {
    enum hook_id id;
    uint8_t kind;    /* enum call_kind */
    bool per_thread; /* stream 0 is the per-thread stream */
    void *target;    /* NULL if there is nothing to forward to */

    struct shim_thread *thread; /* NULL for a resolver or cuProfiler call */
    bool counts;                /* the window was open when it began */
    CUresult result;
    int saved_errno;
    int *errno_place;
    uint64_t start_ticks;
    uint64_t end_ticks;
    uint64_t ns;
    uint64_t query_begun; /* from sharing_query_begin, for a VRAM query */

    /* The rest is for `before` and `after`. */
    void (*failed)(struct call *call); /* run if the call fails, in place of `after` */
    CUstream stream;                   /* never 0; NULL for a call that takes no stream */
    bool captured;                     /* the work goes into a stream capture, and does not run */
    uint32_t traced_name;              /* name id for the trace; 0 for the function's name */
    uint64_t bytes;                    /* copied, requested or freed */
    union {
        /* The largest member: clearing it clears them all. */
        struct launching {
            struct launch_slot *slot;
            struct record_cuda_tally *tally;
            struct queue queue;
            union {
                uint64_t loading_ns;
                uint64_t stamp; /* of a blocking copy, which is a wait too */
            };
            /* See timing/submissions.h. */
            float weight;
            float chance; /* for the next plan; 0 if none is due */
            bool is_logged;
            bool is_quick; /* a transfer that has had no plan */
            bool is_timed;
            bool opens;        /* a mark goes before it, */
            bool pauses;       /* or behind it */
            uint8_t site_side; /* 0, or one more than an enum pause_side */
            bool takes_site;
            bool is_first_of_name; /* of any kernel with this name */
        } launch;
        struct waiting {
            uint64_t stamp;
            CUcontext handle; /* for a wait on neither a stream nor an event */
            unsigned queue;   /* of the event */
            bool is_on_event;
        } wait;
        struct block block;
        CUdevice wanted_on; /* -1 for host memory */
        struct {
            uint64_t blocks;
            uint64_t tag;
            bool pinned;
        } let_go;
        struct {
            struct context *context;
            CUcontext handle; /* to restore if the context survives; NULL if not hidden */
            pthread_mutex_t *lock;
        } closing;
    };
};

/* Whether the thread counts as waiting in a spin (thread_state.h): from its second query on. */
static inline bool spin_is_shown(const struct shim_thread *thread)
{
    return thread->cuda.spin.queries >= 2;
}

ALWAYS_INLINE enum record_activity call_activity(enum call_kind kind)
{
    static const uint8_t activities[CALL_KINDS] = {
        [CALL_LAUNCH] = ACTIVITY_LAUNCH, [CALL_COPY] = ACTIVITY_COPY,
        [CALL_MEMORY] = ACTIVITY_MEMORY, [CALL_SYNC] = ACTIVITY_SYNC,
        [CALL_NVML] = ACTIVITY_MEMORY,   [CALL_VRAM_QUERY] = ACTIVITY_MEMORY,
    };
    return activities[kind];
}

/* call_show, for a hook that has its steps inline. */
ALWAYS_INLINE uint64_t call_show_inline(struct call *call, enum hook_id id, enum call_kind kind)
{
    uint64_t doing = record_doing(call_activity(kind), account_call_name(id));
    uint64_t ticks = clock_ticks();
    /* A query that continues a spin leaves the spin as the thread's activity. */
    if (kind != CALL_QUERY || !spin_is_shown(call->thread))
        thread_set_doing(call->thread, doing, ticks);
    return ticks;
}

/* Sets the thread's activity to this call; returns the ticks. For a `before` that may block. */
uint64_t call_show(struct call *call);

/* The call queues work on `stream`, which may be capturing. */
void call_on(struct call *call, CUstream stream);

/* Counts the call, with its time and bytes, as one piece of work. */
static inline void call_count_as(struct call *call, enum work_kind kind)
{
    if (call->counts)
        account_work(call->thread, kind, 1, call->bytes, call->ns);
}

#endif
