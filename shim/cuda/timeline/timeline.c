#include "cuda/timeline/timeline.h"

#include <string.h>

#include "core/clock.h"
#include "core/window.h"
#include "cuda/driver/captures.h"
#include "cuda/timeline/lanes.h"
#include "cuda/timeline/log.h"
#include "cuda/timeline/marks.h"
#include "cuda/timeline/trends.h"
#include "record/activity.h"

/* Instants count from this long before the first replay, so that all are positive. */
static const double first_replay_ns = 0x1p44;

enum unread_marks timeline_marks;

static struct {
    pthread_mutex_t lock;
    uint64_t now_ticks; /* of the latest replay; 0 before the first */
    double now_ns;
    uint64_t closed_ticks;
    uint64_t caught_up_ticks; /* relaxed; now_ticks, or 0 if that replay left a mark pending */
    uint64_t deferred_ticks;  /* relaxed; the end of the latest wait that had no replay */
    uint64_t reset_ticks;     /* relaxed; 0 unless a reset has yet to be dealt with */
} timeline;

/* The rate is refined as the process ages, so each replay measures from its own instant. */
static double ns_at(const struct round *round, double ns_per_tick, uint64_t ticks)
{
    return round->now_ns - (double)(int64_t)(round->now_ticks - ticks) * ns_per_tick;
}

static void take_closed(const struct round *round, uint64_t closed_ticks, double ns_per_tick)
{
    uint64_t ticks = window_ticks_between(timeline.closed_ticks, closed_ticks);
    if (ticks || !timeline.closed_ticks)
        timeline.closed_ticks = closed_ticks;
    if (ticks)
        lanes_take_closed(round, (double)ticks * ns_per_tick);
}

static void *subject_of(const union log_entry *entry)
{
    return (void *)(uintptr_t)(entry->word & ((UINT64_C(1) << LOG_KIND_SHIFT) - CUDA_QUEUES));
}

/* Replays the quick launches from the ring's tail on. Returns how many. */
static uint32_t replay_run(const struct round *round, struct log_ring *ring, uint64_t until_ticks)
{
    /* Not on the stack, which may be small. */
    static struct launch_run run;
    double ns_per_tick = clock_ns_per_tick();
    uint32_t count = 0,
             most = ring->limit - ring->tail < MAX_RUN ? ring->limit - ring->tail : MAX_RUN;
    const union log_entry *entry = log_entry_at(ring, ring->tail);
    uint64_t queue = entry->word % CUDA_QUEUES, previous_ticks;
    /* A launch that was long in its call comes after a long gap, which takes the general way. */
    uint64_t long_ticks = (uint64_t)(GAP_LONG_NS / ns_per_tick);
    do {
        struct record_cuda_tally *tally = run.tallies[count] = subject_of(entry);
        __builtin_prefetch(&tally->kind);
        __builtin_prefetch(&tally->forecast, 1);
        __builtin_prefetch(&tally->placed.blind, 1);
        run.end_ns[count] = ns_at(round, ns_per_tick, previous_ticks = entry->end_ticks);
        entry = log_entry_at(ring, ring->tail + ++count);
    } while (count < most && entry->word >> LOG_KIND_SHIFT == 0 &&
             entry->word % CUDA_QUEUES == queue && entry->end_ticks <= until_ticks &&
             entry->end_ticks - previous_ticks < long_ticks);
    run.first = 0;
    run.count = count;
    run.flags = __atomic_load_n(&ring->log->is_patient, __ATOMIC_RELAXED) ? STEP_IS_UNWATCHED : 0;
    lanes_take_run(round, (unsigned)queue, &run);
    return count;
}

/* Replays the step at the ring's tail. Returns its entries, or 0 if it cannot. */
static uint32_t replay_step(const struct round *round, struct log_ring *ring)
{
    double ns_per_tick = clock_ns_per_tick();
    const union log_entry *entry = log_entry_at(ring, ring->tail);
    const union log_detail *detail = &log_entry_at(ring, ring->tail + 1)->detail;
    struct step step = {.kind = (uint8_t)((entry->word >> LOG_KIND_SHIFT) - 1),
                        .queue = entry->word % CUDA_QUEUES,
                        .end_ns = ns_at(round, ns_per_tick, entry->end_ticks),
                        .tally = subject_of(entry)};
    /* At exit, the model must do without the marks that a wait has left unread. */
    if (step.kind == STEP_MARK && !round->may_read)
        return entry->end_ticks < __atomic_load_n(&timeline.deferred_ticks, __ATOMIC_RELAXED) ? 2
                                                                                              : 0;
    if (step.kind == STEP_LOSS) {
        lanes_take_loss(round, &step, detail->loss.queues, detail->loss.count);
    } else if (step.kind == STEP_WINDOW) {
        take_closed(round, detail->closed_ticks, ns_per_tick);
    } else {
        step.start_ns = step.end_ns - detail->call_ns;
        step.stack = detail->stack;
        step.flags = detail->flags;
        step.weight = detail->weight;
        /* A thread's own losses are in its log, in their place. */
        if ((round->losing_twice | (round->losing & ~ring->losing)) >> step.queue & 1)
            step.flags |= STEP_IS_LOSING;
        lanes_take(round, &step, detail->source);
    }
    return 2;
}

/* Replays the ring's steps up to `until_ticks`, and at least one. False if it must stop for good.
 */
static bool replay_ring(const struct round *round, struct log_ring *ring, uint64_t until_ticks)
{
    do {
        bool is_quick = log_entry_at(ring, ring->tail)->word >> LOG_KIND_SHIFT == 0;
        uint32_t entries =
            is_quick ? replay_run(round, ring, until_ticks) : replay_step(round, ring);
        if (!entries)
            return false;
        __atomic_store_n(&ring->tail, ring->tail + entries, __ATOMIC_RELEASE);
    } while (ring->tail != ring->limit && log_entry_at(ring, ring->tail)->end_ticks <= until_ticks);
    return true;
}

static uint64_t next_ticks(struct log_ring *ring)
{
    return log_entry_at(ring, ring->tail)->end_ticks;
}

static void replay_in_order(const struct round *round, struct log_ring *busy)
{
    while (busy) {
        struct log_ring **first = &busy;
        uint64_t until_ticks = UINT64_MAX;
        for (struct log_ring **other = &busy->next_busy; *other; other = &(*other)->next_busy) {
            bool is_earlier = next_ticks(*other) < next_ticks(*first);
            uint64_t loser_ticks = next_ticks(is_earlier ? *first : *other);
            until_ticks = loser_ticks < until_ticks ? loser_ticks : until_ticks;
            first = is_earlier ? other : first;
        }
        if (!replay_ring(round, *first, until_ticks))
            return;
        if ((*first)->tail == (*first)->limit)
            *first = (*first)->next_busy;
    }
}

static void replay(struct round *round)
{
    struct log_ring *busy = NULL;
    for (struct log_ring *ring = log_rings(); ring; ring = ring->next) {
        ring->losing = __atomic_load_n(&ring->log->lost_queues, __ATOMIC_RELAXED);
        round->losing_twice |= round->losing & ring->losing;
        round->losing |= ring->losing;
        ring->limit = __atomic_load_n(&ring->log->head, __ATOMIC_ACQUIRE);
        if (ring->limit != ring->tail) {
            ring->next_busy = busy;
            busy = ring;
        }
    }
    round->now_ticks = clock_ticks();
    round->now_ns =
        timeline.now_ticks
            ? timeline.now_ns +
                  (double)(int64_t)(round->now_ticks - timeline.now_ticks) * clock_ns_per_tick()
            : first_replay_ns;
    timeline.now_ticks = round->now_ticks;
    timeline.now_ns = round->now_ns;
    if (__atomic_load_n(&timeline.reset_ticks, __ATOMIC_RELAXED))
        lanes_reset(ns_at(round, clock_ns_per_tick(),
                          __atomic_exchange_n(&timeline.reset_ticks, 0, __ATOMIC_RELAXED)));
    if (!lanes_begin(round))
        return;
    replay_in_order(round, busy);
    lanes_end(round);
}

/* The fence pairs with timeline_note_mark's: a replay finds the mark, or leaves MARKS_NEW. */
static void change_marks(enum unread_marks from, enum unread_marks to)
{
    if (__atomic_load_n(&timeline_marks, __ATOMIC_RELAXED) == from &&
        __atomic_compare_exchange_n(&timeline_marks, &from, to, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED))
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

uint64_t timeline_replay(struct shim_thread *thread, const struct context *in_hand, bool insists)
{
    if (!log_rings())
        return 0;
    if (insists)
        pthread_mutex_lock(&timeline.lock);
    else if (pthread_mutex_trylock(&timeline.lock) != 0)
        return 0;
    clock_refine();
    struct round round = {.thread = thread, .in_hand = in_hand, .may_read = true};
    CUstreamCaptureMode mode = captures_relax();
    change_marks(MARKS_NEW, MARKS_KNOWN);
    replay(&round);
    if (!lanes_are_waiting())
        change_marks(MARKS_KNOWN, MARKS_NONE);
    __atomic_store_n(&timeline.caught_up_ticks, lanes_are_waiting() ? 0 : round.now_ticks,
                     __ATOMIC_RELAXED);
    captures_restore(mode);
    uint64_t unmarked = lanes_unmarked();
    pthread_mutex_unlock(&timeline.lock);
    thread->cuda.log.replayed_ticks = round.now_ticks;
    return unmarked;
}

bool timeline_defer(uint64_t now_ticks, uint64_t most_ns)
{
    uint64_t ticks = __atomic_load_n(&timeline.caught_up_ticks, __ATOMIC_RELAXED);
    if (!ticks || clock_elapsed_ns(ticks, now_ticks) >= most_ns)
        return false;
    __atomic_store_n(&timeline.deferred_ticks, now_ticks, __ATOMIC_RELAXED);
    return true;
}

void timeline_note_mark(void)
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (__atomic_load_n(&timeline_marks, __ATOMIC_RELAXED) != MARKS_NEW)
        __atomic_store_n(&timeline_marks, MARKS_NEW, __ATOMIC_RELAXED);
}

void timeline_suspend(struct context *context)
{
    pthread_mutex_lock(&timeline.lock);
    __atomic_store_n(&context->closing, context->closing + 1, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&timeline.lock);
}

void timeline_resume(struct context *context, bool destroyed)
{
    pthread_mutex_lock(&timeline.lock);
    __atomic_store_n(&context->generation, context->generation + destroyed, __ATOMIC_RELAXED);
    __atomic_store_n(&context->closing, context->closing - 1, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&timeline.lock);
}

void timeline_finish(void)
{
    if (!log_rings() || pthread_mutex_trylock(&timeline.lock) != 0)
        return;
    /* Lanes that wait for a mark were busy when it was last asked for, and nothing more is known.
     */
    if (!lanes_are_waiting())
        replay(&(struct round){0});
    pthread_mutex_unlock(&timeline.lock);
}

void timeline_restart(void)
{
    __atomic_store_n(&timeline.reset_ticks, clock_ticks(), __ATOMIC_RELAXED);
}

void timeline_after_fork(void)
{
    memset(&timeline, 0, sizeof timeline);
    timeline_marks = MARKS_NONE;
    lanes_after_fork();
    logs_after_fork();
    marks_after_fork();
    trends_after_fork();
}
