#include "cuda/timeline/marks.h"

#include <string.h>

#include "core/missed.h"
#include "core/private.h"
#include "record/cuda.h"

/* A real driver blocks a launch long before this many are in flight. */
enum { MAX_MARKS = 1 << 18 };

enum { LONGEST_PAUSE = 1023 };

/* Relaxed, both: they are only limits. */
static uint32_t marks_made;
static uint32_t queued[CUDA_QUEUES];

static struct mark_pool *pool_for(struct mark_pool **pools, struct context *context)
{
    struct mark_pool *pool = *pools;
    while (pool && pool->context != context)
        pool = pool->next;
    if (pool || !(pool = private_alloc(sizeof *pool)))
        return pool;
    *pool = (struct mark_pool){.next = *pools, .context = context};
    return *pools = pool;
}

static bool create_event(struct mark *mark, struct context *context)
{
    bool entered = context_enter(context_handle(context));
    if (DRIVER(create_event, &mark->event, 0) != CUDA_SUCCESS)
        mark->event = NULL;
    if (entered)
        context_leave();
    return mark->event != NULL;
}

static struct mark *spare_of(struct mark_pool *pool)
{
    /* Acquire: pairs with mark_give_back. */
    if (!pool->spare)
        pool->spare = __atomic_exchange_n(&pool->returned, NULL, __ATOMIC_ACQUIRE);
    if (!pool->spare && __atomic_load_n(&marks_made, __ATOMIC_RELAXED) < MAX_MARKS &&
        (pool->spare = private_alloc(sizeof *pool->spare))) {
        __atomic_fetch_add(&marks_made, 1, __ATOMIC_RELAXED);
        pool->spare->pool = pool;
    }
    return pool->spare;
}

static void miss_mark(void)
{
    missed_add(RECORD_MISSED_DETAIL, "timing events that the driver refused", 1);
}

static void back_off(struct mark_pool *pool)
{
    pool->pause = pool->pause_left =
        pool->pause < LONGEST_PAUSE ? 2 * pool->pause + 1 : pool->pause;
    miss_mark();
}

struct mark *mark_take(struct mark_pool **pools, struct context *context)
{
    if (context_is_closing(context))
        return NULL;
    struct mark_pool *pool = pool_for(pools, context);
    if (pool && pool->pause_left) {
        pool->pause_left--;
        miss_mark();
        return NULL;
    }
    struct mark *mark = pool ? spare_of(pool) : NULL;
    if (!mark) {
        missed_add(RECORD_MISSED_DETAIL, "timing events for which there was no room", 1);
        return NULL;
    }
    uint32_t generation = context_generation(context);
    if (!mark->event || mark->generation != generation) {
        mark->generation = generation;
        if (!create_event(mark, context)) {
            back_off(pool);
            return NULL;
        }
    }
    pool->spare = mark->next;
    return mark;
}

bool mark_record(struct mark *mark, CUstream stream, unsigned queue)
{
    mark->stream = stream;
    mark->queued = &queued[queue];
    __atomic_fetch_add(mark->queued, 1, __ATOMIC_RELAXED);
    if (DRIVER(record_event, mark->event, stream) == CUDA_SUCCESS) {
        mark->pool->pause = 0;
        return true;
    }
    back_off(mark->pool);
    mark_give_back(mark);
    return false;
}

uint32_t marks_queued(unsigned queue)
{
    return __atomic_load_n(&queued[queue], __ATOMIC_RELAXED);
}

void mark_leave_queue(struct mark *mark)
{
    if (mark->queued)
        __atomic_fetch_sub(mark->queued, 1, __ATOMIC_RELAXED);
    mark->queued = NULL;
}

static bool are_comparable(const struct mark *from, const struct mark *to)
{
    return from && from->pool->context == to->pool->context && from->generation == to->generation;
}

bool marks_apart(const struct mark *from, const struct mark *to, double *ns)
{
    float ms = 0;
    if (!are_comparable(from, to) ||
        DRIVER(elapsed_ms, &ms, from->event, to->event) != CUDA_SUCCESS)
        return false;
    *ns = (double)ms * 1e6;
    return true;
}

enum mark_state mark_read(const struct mark *mark, const struct mark *previous,
                          const struct context *in_hand, struct mark_reading *reading)
{
    struct context *context = mark->pool->context;
    if (mark->generation != context_generation(context))
        return MARK_GONE;
    if (DRIVER_READ(off_limits) || context_is_closing(context) ||
        (context != in_hand && context_for_own_calls(context) != context))
        return MARK_OUT_OF_REACH;

    float ms = 0;
    reading->is_chained = are_comparable(previous, mark);
    reading->is_same_stream = previous && previous->stream == mark->stream;
    CUresult result = reading->is_chained ? DRIVER(elapsed_ms, &ms, previous->event, mark->event)
                                          : DRIVER(query_event, mark->event);
    reading->elapsed_ns = (double)ms * 1e6;
    if (result == CUDA_SUCCESS)
        return MARK_READY;
    if (result == CUDA_ERROR_NOT_READY)
        return MARK_PENDING;
    if (result == CUDA_ERROR_DEINITIALIZED)
        return MARK_OUT_OF_REACH;
    miss_mark();
    return MARK_GONE;
}

void mark_give_back(struct mark *mark)
{
    if (!mark)
        return;
    mark_leave_queue(mark);
    struct mark **returned = &mark->pool->returned;
    mark->next = __atomic_load_n(returned, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(returned, &mark->next, mark, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
}

void marks_after_fork(void)
{
    marks_made = 0;
    memset(queued, 0, sizeof queued);
}
