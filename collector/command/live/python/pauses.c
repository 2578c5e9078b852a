#include "command/live/python/pauses.h"

#include <stdlib.h>

#include "base/python/authors.h"
#include "command/live/python/outside.h"
#include "command/live/python/target.h"
#include "command/os/clock.h"
#include "command/os/errand.h"
#include "record/activity.h"

#define ROUND_PATIENCE_NS INT64_C(2000000000)

enum {
    /* Rounds use at most 1/ROUND_SHARE of a core, however large the job. */
    ROUND_SHARE = 100,
    /* A rest that followed one round's cost would give deep stacks fewer samples. */
    AVERAGED_ROUNDS = 16,
    /* A pause has this many samples before they thin out, and as many each time that it doubles. */
    DENSE_SAMPLES = 32,
    LONGEST_STRIDE = 256,
    TRIES = 4,
};

struct paused_thread {
    struct python_target target;
    struct target_thread thread;
    uint64_t gpu_calls;
    uint64_t weight;          /* 0 if it is not due, and only there to lend its line */
    struct live_record *live; /* the errand must not follow it */

    /* What the errand finds. */
    uint32_t chain[PAUSE_CHAIN];
    size_t depth;
    bool is_native;
    bool is_unreadable;
};

/* Its errand's. The threads of one process follow each other. */
struct pause_round {
    struct paused_thread *threads;
    size_t count;
    size_t capacity;
    size_t done; /* atomic */
};

static uint64_t gpu_calls_of(const struct target_thread *thread)
{
    return __atomic_load_n(&thread->record->gpu_calls, __ATOMIC_RELAXED);
}

static bool computes(const struct target_thread *thread)
{
    uint64_t doing = __atomic_load_n(&thread->record->doing, __ATOMIC_RELAXED);
    return record_doing_activity(doing) == ACTIVITY_HOST &&
           !__atomic_load_n(&thread->python->is_waiting, __ATOMIC_RELAXED);
}

static bool is_still_paused(const struct paused_thread *paused)
{
    return computes(&paused->thread) && gpu_calls_of(&paused->thread) == paused->gpu_calls;
}

/* False if any of it is missing. */
static bool read_chain(const struct python_view *view, struct python_state state,
                       struct python_own *own, struct python_place *places)
{
    python_own_frames(view, state, PAUSE_CHAIN, own);
    bool is_whole = own->count > 0;
    for (size_t i = 0; i < own->count; i++) {
        if (!python_place_of(view, &own->frames[i], &places[i])) {
            places[i].line = 0;
            is_whole = false;
        }
    }
    return is_whole;
}

static void find_chain(struct paused_thread *paused, const struct peek *peek)
{
    struct python_view view = {&paused->target.layout, peek};
    struct python_state state = python_state_in(&paused->thread.python->state);
    struct python_walk walk = python_walk_start(&view, state);
    paused->is_native = !walk.next;
    if (paused->is_native)
        return;
    struct python_own own;
    struct python_place places[PAUSE_CHAIN];
    /* A thread that runs bytecode often leaves a frame while it is being read. */
    for (int tries = 0; tries < TRIES && !read_chain(&view, state, &own, places); tries++)
        continue;
    if (!is_still_paused(paused) || !outside_lock(paused->target.outside))
        return;
    /* Callers come first, since they must have room when their callees are many. */
    for (size_t i = paused->depth = own.count; i-- > 0;)
        paused->chain[i] =
            places[i].line ? outside_sampled_line(paused->target.outside, &places[i]) : 0;
    outside_unlock(paused->target.outside);
}

/*
 * A thread with no Python frames, such as autograd's or gloo's, may be the one that ends a gap. The
 * host was then where the Python thread was, if there is just one that pauses too.
 */
static void sample_process(struct paused_thread *threads, size_t count, const struct peek *peek)
{
    const struct paused_thread *lender = NULL;
    size_t lenders = 0;
    for (size_t i = 0; i < count; i++) {
        find_chain(&threads[i], peek);
        lender = threads[i].depth ? &threads[i] : lender;
        lenders += threads[i].depth > 0;
    }
    if (!outside_lock(threads->target.outside))
        return;
    for (const struct paused_thread *paused = threads; paused < threads + count; paused++) {
        const struct paused_thread *seen = paused->is_native && lenders == 1 ? lender : paused;
        if (paused->weight && is_still_paused(paused))
            record_pause_note(&paused->thread.python->samples, paused->gpu_calls, seen->chain,
                              seen->depth, paused->weight);
    }
    outside_unlock(threads->target.outside);
}

static void *sample_all(void *context)
{
    struct pause_round *round = context;
    for (size_t start = 0, end = 0; start < round->count; start = end) {
        struct paused_thread *first = &round->threads[start];
        while (end < round->count && round->threads[end].live == first->live)
            end++;
        struct peek peek;
        first->is_unreadable = !python_target_open(&first->target, &peek);
        if (!first->is_unreadable) {
            sample_process(first, end - start, &peek);
            peek_close(&peek);
        }
        __atomic_store_n(&round->done, end, __ATOMIC_RELAXED);
    }
    return NULL;
}

/* In a long pause a sample is taken in one of so many rounds, and stands for all of them. */
static uint64_t stride_of(const struct record_pause_notes *samples, uint64_t gpu_calls)
{
    uint64_t weight = samples->gpu_calls == gpu_calls ? samples->weight : 0, stride = 1;
    while (stride < LONGEST_STRIDE && weight >= 2 * stride * DENSE_SAMPLES)
        stride *= 2;
    return stride;
}

static void add_thread(struct pause_round *round, struct paused_thread paused)
{
    if (round->count == round->capacity) {
        size_t capacity = 2 * round->capacity + 8;
        struct paused_thread *grown = reallocarray(round->threads, capacity, sizeof *grown);
        if (!grown)
            return;
        round->threads = grown;
        round->capacity = capacity;
    }
    round->threads[round->count++] = paused;
}

static void add_process(struct pause_sampler *sampler, struct pause_round *round,
                        struct live_record *live)
{
    struct python_target target;
    if (live->is_unreadable || !live->gpu_calls || !python_target_of(live, &target) ||
        !target.outside->wants_samples)
        return;
    sampler->is_wanted = true;
    struct list threads = python_target_threads(live);
    size_t count_before = round->count;
    bool is_any_due = false;
    for (size_t i = 0; i < threads.count; i++) {
        const struct target_thread *thread = threads.items[i];
        uint64_t gpu_calls = gpu_calls_of(thread);
        uint64_t since_ns = record_instant_ns(&target.header->clock, thread->record->since_ticks);
        uint64_t stride = stride_of(&thread->python->samples, gpu_calls);
        if (!gpu_calls || !computes(thread) || monotonic_ns() < since_ns + GAP_LONG_NS)
            continue;
        uint64_t weight = sampler->rounds % stride == 0 ? stride : 0;
        is_any_due |= weight > 0;
        add_thread(round, (struct paused_thread){target, *thread, gpu_calls, weight, .live = live});
    }
    if (!is_any_due)
        round->count = count_before;
}

/* A process that refuses or blocks is not tried again: each refusal may be logged. */
static void run_round(struct pause_round *round)
{
    pthread_t errand;
    int64_t patience_ns = ROUND_PATIENCE_NS;
    if (round->count && errand_start(&errand, sample_all, round) &&
        !errand_await(errand, &patience_ns)) {
        size_t done = __atomic_load_n(&round->done, __ATOMIC_RELAXED);
        if (done < round->count)
            round->threads[done].live->is_unreadable = true;
        for (size_t i = done; i < round->count; i++)
            python_target_abandon(round->threads[i].live);
        return;
    }
    for (size_t i = 0; i < round->count; i++)
        round->threads[i].live->is_unreadable |= round->threads[i].is_unreadable;
    free(round->threads);
    free(round);
}

void sample_pauses(struct pause_sampler *sampler, const struct list *running)
{
    if (monotonic_ns() < sampler->next_round_ns)
        return;
    struct pause_round *round = calloc(1, sizeof *round);
    if (!round)
        return;
    uint64_t before_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    sampler->rounds++;
    sampler->is_wanted = false;
    for (size_t i = 0; i < running->count; i++)
        add_process(sampler, round, running->items[i]);
    run_round(round);
    uint64_t used_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - before_ns;
    sampler->cost_ns = ((AVERAGED_ROUNDS - 1) * sampler->cost_ns + used_ns) / AVERAGED_ROUNDS;
    sampler->next_round_ns = monotonic_ns() + sampler->cost_ns * ROUND_SHARE;
}
