#include "cuda/driver/queues.h"

#include <errno.h>
#include <string.h>

#include "cuda/driver/account.h"
#include "cuda/driver/driver.h"
#include "cuda/driver/pass.h"
#include "cuda/driver/tempo.h"

#define HIDDEN_KEY UINTPTR_MAX

/* It has a cache line to itself, since every wait writes it. */
struct queue_stamp queue_stamp __attribute__((aligned(64)));

struct context *queue_contexts[CUDA_QUEUES];

static struct {
    pthread_mutex_t lock; /* for assigning a queue to a stream */
    uint64_t freed;       /* relaxed: advances when a queue loses its stream */
    unsigned used;        /* queues from this index on have never been assigned */
    /* Each queue's stream (see queue_of), or 0. Stored with release order, after its context. */
    uintptr_t keys[SHARED_QUEUE];
    /* Relaxed, both: stored before the key. */
    CUstream streams[CUDA_QUEUES];
    uint8_t orders[CUDA_QUEUES];
} queues __attribute__((aligned(64)));

uint64_t queues_stamp_other_wait(const struct shim_thread *thread)
{
    const struct shim_thread *none = NULL;
    if (!__atomic_load_n(&queue_stamp.first_waiter, __ATOMIC_RELAXED))
        __atomic_compare_exchange_n(&queue_stamp.first_waiter, &none, thread, false,
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    __atomic_fetch_add(&queue_stamp.other_waits, 1, __ATOMIC_RELAXED);
    return queues_stamp_launch();
}

/* Relaxed: a stream that is only now being assigned a queue has no work to confirm. */
static unsigned places_used(void)
{
    return __atomic_load_n(&queues.used, __ATOMIC_RELAXED);
}

static unsigned find(uintptr_t key)
{
    unsigned index = 0;
    while (index < SHARED_QUEUE && __atomic_load_n(&queues.keys[index], __ATOMIC_ACQUIRE) != key)
        index++;
    return index;
}

static enum queue_order order_of(CUstream stream)
{
    unsigned flags = 0;
    if (stream == CU_STREAM_LEGACY)
        return ORDER_LEGACY;
    if (!stream_is_default(stream))
        DRIVER(stream_flags, stream, &flags);
    return flags & CU_STREAM_NON_BLOCKING ? ORDER_NONE : ORDER_BLOCKING;
}

static unsigned place(CUstream stream, uintptr_t key, struct context *context)
{
    if (find(0) == SHARED_QUEUE)
        return SHARED_QUEUE;
    enum queue_order order = order_of(stream);
    pthread_mutex_lock(&queues.lock);
    unsigned index = find(key);
    if (index == SHARED_QUEUE)
        index = find(0);
    if (index != SHARED_QUEUE) {
        if (index >= places_used())
            __atomic_store_n(&queues.used, index + 1, __ATOMIC_RELAXED);
        __atomic_store_n(&queue_contexts[index], context, __ATOMIC_RELAXED);
        __atomic_store_n(&queues.streams[index], stream, __ATOMIC_RELAXED);
        __atomic_store_n(&queues.orders[index], order, __ATOMIC_RELAXED);
        __atomic_store_n(&queues.keys[index], key, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&queues.lock);
    return index;
}

/* `context` is the current one, for a default stream. */
static __attribute__((noinline)) struct queue queue_add(struct shim_thread *thread, CUstream stream,
                                                        uintptr_t key, struct context *context)
{
    if (!stream_is_default(stream)) {
        CUcontext handle = NULL;
        CUresult result = DRIVER(stream_context, stream, &handle);
        if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_SUPPORTED)
            return (struct queue){SHARED_QUEUE, NULL};
        context = context_of_stream(thread, stream, handle);
    }
    unsigned index = place(stream, key, context);
    if (index == SHARED_QUEUE && context)
        __atomic_store_n(&context->uses_shared_queue, true, __ATOMIC_RELAXED);
    return (struct queue){index, context};
}

/* `context` is the current one for a default stream, and else NULL. */
static uintptr_t key_of(const struct shim_thread *thread, CUstream stream,
                        const struct context *context)
{
    uintptr_t key = (uintptr_t)stream + (uintptr_t)context;
    return stream == CU_STREAM_PER_THREAD ? key + ((uintptr_t)thread->record->index << 48) : key;
}

enum queue_order queue_order(unsigned index)
{
    return __atomic_load_n(&queues.orders[index], __ATOMIC_RELAXED);
}

CUstream queue_stream(struct shim_thread *thread, unsigned index)
{
    CUstream stream = __atomic_load_n(&queues.streams[index], __ATOMIC_RELAXED);
    struct context *context = stream_is_default(stream) ? context_current(thread) : NULL;
    return stream && find(key_of(thread, stream, context)) == index ? stream : NULL;
}

uint64_t queues_of_thread(const struct shim_thread *thread)
{
    uint64_t found = 0;
    for (unsigned index = 0, used = places_used(); index < used; index++) {
        if (__atomic_load_n(&queues.keys[index], __ATOMIC_ACQUIRE) ==
            key_of(thread, CU_STREAM_PER_THREAD, queue_context(index)))
            found |= UINT64_C(1) << index;
    }
    return found;
}

unsigned queue_find(CUstream stream)
{
    return stream ? find((uintptr_t)stream) : SHARED_QUEUE;
}

struct queue queue_of(struct shim_thread *thread, CUstream stream)
{
    struct context *context = stream_is_default(stream) ? context_current(thread) : NULL;
    uintptr_t key = key_of(thread, stream, context);
    unsigned index = find(key);
    if (index == SHARED_QUEUE)
        return queue_add(thread, stream, key, context);
    return (struct queue){index, queue_context(index)};
}

/*
 * A default stream belongs to the current context, and no hook sees a thread switch contexts. So
 * its queue is cached only while the process has a single context.
 */
unsigned queue_index_learn(struct shim_thread *thread, CUstream stream, bool per_thread)
{
    int saved_errno = errno;
    CUstream meant = stream_meant(stream, per_thread);
    struct queue queue = queue_of(thread, meant);
    unsigned index = queue.index;
    tempo_follow(thread, queue.context);
    if (!stream_is_default(meant) || !contexts_are_several()) {
        uint64_t *item = recent_queue(thread, stream);
        *item = recent_queue_key(stream, per_thread) | index;
        thread->cuda.empty_pairs &= ~(UINT64_C(1) << (item - thread->cuda.recent_queues) / 2);
    }
    /* A queue's stretches begin with a mark, which only the general path can record. */
    if (!(thread->cuda.marked_queues >> index & 1))
        thread->cuda.log.patience_ticks = 0;
    errno = saved_errno;
    return index;
}

/* A thread that takes turns on two GPUs does this at every launch. */
void queues_forget_recent(struct shim_thread *thread)
{
    _Static_assert(1 << RECENT_QUEUE_BITS == 2 * 64, "empty_pairs has a bit for each pair");
    for (uint64_t used = ~thread->cuda.empty_pairs; used; used &= used - 1) {
        uint64_t *pair = thread->cuda.recent_queues + 2 * (size_t)__builtin_ctzll(used);
        pair[0] = pair[1] = UINT64_MAX;
    }
    thread->cuda.empty_pairs = UINT64_MAX;
}

uint64_t queues_used(void)
{
    return (UINT64_C(1) << places_used()) - 1;
}

uint64_t queues_freed(void)
{
    return __atomic_load_n(&queues.freed, __ATOMIC_RELAXED);
}

void queue_close(CUstream stream)
{
    unsigned index = queue_find(stream);
    if (index != SHARED_QUEUE)
        __atomic_store_n(&queues.keys[index], 0, __ATOMIC_RELEASE);
    __atomic_fetch_add(&queues.freed, 1, __ATOMIC_RELAXED);
    passes_revoke();
}

/*
 * Confirms the shared queue up to the lowest stamp of the contexts that use it. One that starts to
 * use it meanwhile launches at `stamp` or later, so its work is not confirmed by mistake.
 */
static void confirm_shared(uint64_t stamp)
{
    for (const struct context *user = context_list(); user; user = user->next) {
        uint64_t confirmed = __atomic_load_n(&user->confirmed_stamp, __ATOMIC_RELAXED);
        if (__atomic_load_n(&user->uses_shared_queue, __ATOMIC_RELAXED) && confirmed < stamp)
            stamp = confirmed;
    }
    queue_raise_confirmed(SHARED_QUEUE, stamp);
}

/* Relaxed: of two waits that race, the earlier may win, which only confirms less. */
void queues_confirm_context(struct context *context, uint64_t stamp)
{
    for (unsigned index = 0, used = places_used(); index < used; index++) {
        if (context_covers(context, queue_context(index)))
            queue_raise_confirmed(index, stamp);
    }
    if (context)
        __atomic_store_n(&context->confirmed_stamp, stamp, __ATOMIC_RELAXED);
    confirm_shared(stamp);
}

static void replace_keys(const struct context *context, bool hide)
{
    pthread_mutex_lock(&queues.lock);
    for (unsigned index = 0; index < SHARED_QUEUE; index++) {
        uintptr_t key = __atomic_load_n(&queues.keys[index], __ATOMIC_RELAXED);
        if (queue_context(index) == context && (hide ? key != 0 : key == HIDDEN_KEY))
            __atomic_store_n(&queues.keys[index], hide ? HIDDEN_KEY : 0, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&queues.lock);
    __atomic_fetch_add(&queues.freed, 1, __ATOMIC_RELAXED);
    passes_revoke();
}

void queues_hide(const struct context *context)
{
    replace_keys(context, true);
}

void queues_free_hidden(const struct context *context)
{
    replace_keys(context, false);
}

void queues_forget_context(struct context *context)
{
    queues_hide(context);
    __atomic_store_n(&context->uses_shared_queue, false, __ATOMIC_RELAXED);
    queues_confirm_context(context, queues_stamp_other_wait(NULL));
    queues_free_hidden(context);
}

void queues_after_fork(void)
{
    memset(&queues, 0, sizeof queues);
    memset(queue_contexts, 0, sizeof queue_contexts);
    queue_stamp.first_waiter = NULL;
}
