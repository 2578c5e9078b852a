/*
 * One driver call on its way through a hook: begin, the table's `before`, start, the real call,
 * stop, the table's `after`, end. hooks/steps.h has these. A quick launch takes the shorter way in
 * launch/launch.h.
 *
 * A thread takes this source's locks only between begin and end, and a call that arrives while it
 * is there is forwarded unseen. So a signal handler never waits for a lock that its thread holds.
 */
#ifndef SHIM_CUDA_DRIVER_CALL_H
#define SHIM_CUDA_DRIVER_CALL_H

#include "core/clock.h"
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
    uint64_t query_begun;

    /* The rest is for `before` and `after`. */
    void (*failed)(struct call *call); /* takes back what `before` did */
    CUstream stream;                   /* never 0; NULL for a call that takes no stream */
    bool captured;
    uint32_t traced_name; /* in place of the function's */
    uint64_t bytes;       /* that it moved, wanted or freed */
    union {
        /* The largest member: clearing it clears them all. */
        struct launching {
            struct launch_slot *slot;
            struct record_cuda_tally *tally;
            struct queue queue;
            struct timer *timer;
            uint64_t loading_ns;
            bool is_first;
            bool is_first_of_name;
        } launch;
        struct waiting {
            uint64_t stamp;
            CUcontext context; /* for a wait on neither a stream nor an event */
            unsigned queue;    /* of the event */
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
            CUcontext handle; /* to give back if it stays; NULL if it has kept it */
            pthread_mutex_t *lock;
        } closing;
    };
};

/* One query that says "not ready" is only a glance. From the second on, the thread is waiting. */
static inline bool spin_is_shown(const struct shim_thread *thread)
{
    return thread->cuda.spin.queries >= 2;
}

#define CALL_STEP static inline __attribute__((always_inline))

CALL_STEP enum record_activity call_activity(enum call_kind kind)
{
    static const uint8_t activities[CALL_KINDS] = {
        [CALL_LAUNCH] = ACTIVITY_LAUNCH, [CALL_COPY] = ACTIVITY_COPY,
        [CALL_MEMORY] = ACTIVITY_MEMORY, [CALL_SYNC] = ACTIVITY_SYNC,
        [CALL_NVML] = ACTIVITY_MEMORY,   [CALL_VRAM_QUERY] = ACTIVITY_MEMORY,
    };
    return activities[kind];
}

/* call_show, for a hook that has its steps inline. */
CALL_STEP uint64_t call_show_inline(struct call *call, enum hook_id id, enum call_kind kind)
{
    uint64_t doing = record_doing(call_activity(kind), account_call_name(id));
    uint64_t ticks = clock_ticks();
    /* Any other call has ended the spin. */
    if (kind != CALL_QUERY || !spin_is_shown(call->thread))
        thread_set_doing(call->thread, doing, ticks);
    return ticks;
}

/* Shows the thread as in this call from now, which it returns. For a `before` that may block. */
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
