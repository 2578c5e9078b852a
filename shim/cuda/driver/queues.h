/*
 * Tracks which work is known to have finished on each stream. A queue is a stream's index in a
 * table of CUDA_QUEUES places.
 *
 * The stamp is a process-wide logical clock that orders launches and waits. A launch reads it after
 * the driver has accepted the work. A wait advances it before calling the driver, and on success
 * confirms (marks as finished) the work that entered its queue at a lower stamp.
 */
#ifndef SHIM_CUDA_DRIVER_QUEUES_H
#define SHIM_CUDA_DRIVER_QUEUES_H

#include "core/hot.h"
#include "cuda/driver/account.h"
#include "cuda/driver/contexts.h"
#include "cuda/driver/pass.h"

/* Shared by the streams that find the table full. Confirmed only by waits on all their contexts. */
enum { SHARED_QUEUE = CUDA_QUEUES - 1 };

struct queue {
    unsigned index;          /* below CUDA_QUEUES */
    struct context *context; /* NULL where the driver does not say */
};

/*
 * The stamp is the sum of two counts: the waits of the first thread to wait, and those of
 * all others. Most programs wait on one thread, which so avoids an atomic add: a fifth of
 * a sync's cost.
 */
struct queue_stamp {
    const struct shim_thread *first_waiter;
    uint64_t its_waits;
    uint64_t other_waits;
};

extern struct queue_stamp queue_stamp __attribute__((visibility("hidden")));

/*
 * The current stamp. Relaxed: if a wait reached the driver before this launch did, the driver's own
 * locks make its increment visible here.
 */
static inline uint64_t queues_stamp_launch(void)
{
    return __atomic_load_n(&queue_stamp.its_waits, __ATOMIC_RELAXED) +
           __atomic_load_n(&queue_stamp.other_waits, __ATOMIC_RELAXED);
}

/* Advances the stamp atomically and returns it, so never 0. `thread` may be NULL. */
uint64_t queues_stamp_other_wait(const struct shim_thread *thread);

static inline uint64_t queues_stamp_wait(const struct shim_thread *thread)
{
    if (__atomic_load_n(&queue_stamp.first_waiter, __ATOMIC_RELAXED) != thread)
        return queues_stamp_other_wait(thread);
    __atomic_store_n(&queue_stamp.its_waits, queue_stamp.its_waits + 1, __ATOMIC_RELAXED);
    return queues_stamp_launch();
}

/* Replaces stream 0 by the explicit handle of the default stream that it means. */
static inline CUstream stream_meant(CUstream stream, bool per_thread)
{
    if (stream)
        return stream;
    return per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

static inline bool stream_is_default(CUstream stream)
{
    return stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

/* `stream` is not 0, and the driver has accepted it or is about to be given it. */
struct queue queue_of(struct shim_thread *thread, CUstream stream);

/* recent_queues is a thread's cache from stream to queue. An item is this key plus the index. */
static inline uint64_t recent_queue_key(CUstream stream, bool per_thread)
{
    return ((uintptr_t)stream * 2 + per_thread) * CUDA_QUEUES;
}

static inline uint64_t *recent_queue(struct shim_thread *thread, CUstream stream)
{
    uint32_t hash = (uint32_t)(uintptr_t)stream * UINT32_C(0x9e3779b1);
    return &thread->cuda.recent_queues[hash >> (32 - RECENT_QUEUE_BITS)];
}

unsigned queue_index_learn(struct shim_thread *thread, CUstream stream, bool per_thread);

/* As queue_of, for a thread with a good pass and a stream as the program gave it. Keeps errno. */
static inline unsigned queue_index_of(struct shim_thread *thread, CUstream stream, bool per_thread)
{
    uint64_t index = *recent_queue(thread, stream) ^ recent_queue_key(stream, per_thread);
    if (__builtin_expect(index < CUDA_QUEUES, 1))
        return (unsigned)index;
    return queue_index_learn(thread, stream, per_thread);
}

void queues_forget_recent(struct shim_thread *thread);

extern struct context *queue_contexts[CUDA_QUEUES] __attribute__((visibility("hidden")));

/* NULL if it is not known. */
static inline struct context *queue_context(unsigned index)
{
    return __atomic_load_n(&queue_contexts[index], __ATOMIC_RELAXED);
}

/*
 * As queue_of, by way of the thread's cache. A default stream's cached queue is checked against the
 * current context: the thread may have switched to one that no hook has seen.
 */
ALWAYS_INLINE struct queue queue_for(struct shim_thread *thread, CUstream stream)
{
    if (pass_stays_good(thread)) {
        unsigned index = queue_index_of(thread, stream, false);
        struct context *context = queue_context(index);
        if (context && (!stream_is_default(stream) || context == context_current(thread)))
            return (struct queue){index, context};
    }
    return queue_of(thread, stream);
}

/* The legacy stream and the blocking streams of its context wait for each other. */
enum queue_order { ORDER_NONE, ORDER_BLOCKING, ORDER_LEGACY };

enum queue_order queue_order(unsigned index);

/* The queue's stream; NULL if it has gone, or if this thread has no handle for it. */
CUstream queue_stream(struct shim_thread *thread, unsigned index);

/* A bit for each queue that holds a per-thread stream of the thread's buffer. */
uint64_t queues_of_thread(const struct shim_thread *thread);

/* SHARED_QUEUE for a stream that has none of its own. */
unsigned queue_find(CUstream stream);

/* A bit for each queue, other than the shared one, that has ever had a stream. */
uint64_t queues_used(void);

/* Advances when any queue may have been given to another stream. */
uint64_t queues_freed(void);

/* Frees the queue of a stream that is about to be destroyed. */
void queue_close(CUstream stream);

/* Relaxed: of two waits that race, the earlier may win, which only confirms less. */
static inline void queue_raise_confirmed(unsigned index, uint64_t stamp)
{
    uint64_t *confirmed = &account_process()->confirmed_stamps[index];
    if (__atomic_load_n(confirmed, __ATOMIC_RELAXED) < stamp)
        __atomic_store_n(confirmed, stamp, __ATOMIC_RELAXED);
}

static inline void queue_confirm(unsigned index, uint64_t stamp)
{
    if (index != SHARED_QUEUE)
        queue_raise_confirmed(index, stamp);
}

void queues_confirm_context(struct context *context, uint64_t stamp);

/* For a destroyed context: confirms all its work and frees its queues. */
void queues_forget_context(struct context *context);

/* Hides the context's streams from lookups. Their queues stay taken until queues_free_hidden. */
void queues_hide(const struct context *context);
void queues_free_hidden(const struct context *context);

void queues_after_fork(void);

#endif
