#include "cuda/timing/waits.h"

#include "core/clock.h"
#include "core/hot.h"
#include "core/window.h"
#include "cuda/driver/account.h"
#include "cuda/driver/captures.h"
#include "cuda/driver/pass.h"
#include "cuda/driver/tempo.h"
#include "cuda/timing/budget.h"
#include "cuda/timing/pauses.h"
#include "regions/observe.h"
#include "stacks/stacks.h"
#include "trace/trace.h"

enum { EVENT_BITS = 8, CHECK_BITS = 16, QUEUE_BITS = 6 };

/* Of the closing budget, which barriers leave for waits. */
enum { BARRIER_RESERVE = 24 };

/*
 * A direct-mapped cache of the stamp and queue at which each event was last recorded, with some
 * bits of its hash as a check. A place is one word, so relaxed order will do. A wait on an event
 * whose place was evicted confirms nothing.
 */
static uint64_t event_places[1 << EVENT_BITS];

_Static_assert(CUDA_QUEUES == 1 << QUEUE_BITS, "a place has room for any queue");

static uint64_t *place_for(const void *event, uint64_t *check)
{
    uint64_t hash = hash_table_mix((uintptr_t)event);
    *check = hash >> (64 - EVENT_BITS - CHECK_BITS) & ((1 << CHECK_BITS) - 1);
    return &event_places[hash >> (64 - EVENT_BITS)];
}

void event_recorded(struct call *call, CUevent event)
{
    uint64_t check;
    uint64_t *slot = place_for(event, &check);
    uint64_t place = 0;
    if (pass_stays_good(call->thread))
        place = call->wait.stamp << QUEUE_BITS | queue_index_of(call->thread, call->stream, false);
    else if (!capture_includes(call->stream))
        place = call->wait.stamp << QUEUE_BITS | queue_of(call->thread, call->stream).index;
    __atomic_store_n(slot, place << CHECK_BITS | check, __ATOMIC_RELAXED);
}

/* The stamp at which the event was recorded, and its queue; 0 if that is not known. */
static uint64_t place_of(CUevent event, unsigned *queue)
{
    uint64_t check;
    uint64_t place = __atomic_load_n(place_for(event, &check), __ATOMIC_RELAXED);
    if ((place & ((1 << CHECK_BITS) - 1)) != check)
        return 0;
    *queue = place >> CHECK_BITS & (CUDA_QUEUES - 1);
    return place >> (CHECK_BITS + QUEUE_BITS);
}

void wait_on_event(struct call *call, CUevent event)
{
    call->wait.is_on_event = true;
    call->wait.stamp = place_of(event, &call->wait.queue);
}

void wait_on_context(struct call *call, CUcontext handle)
{
    wait_begin(call);
    /* One that no hook has seen is looked up once the driver has accepted it. */
    call->wait.handle = handle;
    if (!marking_is_due(call->thread))
        return;
    struct context *context = handle ? context_find(handle) : context_current(call->thread);
    marking_draw(call, context ? UINT64_MAX : 0, context);
}

void wait_closes(struct call *call)
{
    /* A stream that has no queue has no work, and may not even be valid. */
    unsigned index = stream_is_default(call->stream) ? queue_of(call->thread, call->stream).index
                                                     : queue_find(call->stream);
    marking_draw(call, UINT64_C(1) << index, NULL);
}

void stream_held(struct call *call, CUevent event)
{
    struct shim_thread *thread = call->thread;
    if (call->captured || !marking_is_on(thread))
        return;
    unsigned source = CUDA_QUEUES;
    uint64_t stamp = event ? place_of(event, &source) : 0;
    union log_detail detail = {.source = stamp ? source : CUDA_QUEUES,
                               .flags = !stamp                           ? STEP_IS_OPAQUE
                                        : stamp == queues_stamp_launch() ? STEP_IS_FRESH
                                                                         : 0};
    unsigned queue = queue_for(thread, call->stream).index;
    marking_bar(thread, STEP_BARRIER, queue, detail);
    /* A mark before the next submission keeps the time behind the barrier out of its stretch. */
    if (source != queue && budget_level(&closing_budget, call->end_ticks) > BARRIER_RESERVE) {
        thread->cuda.marked_queues &= ~(UINT64_C(1) << queue);
        thread->cuda.log.patience_ticks = 0;
    }
}

/* A replay costs mostly cache misses, however little it has to do. So one for many steps is best.
 */
void wait_replay(struct call *call, const struct context *in_hand)
{
    enum { BRIEF_WAIT_NS = 100 * 1000 };
    if (call->ns >= BRIEF_WAIT_NS || !call->counts ||
        !timeline_defer(call->end_ticks, budget_delay_ns()))
        timeline_replay(call->thread, in_hand, true);
}

/* A thread that only waits gets its log here. */
static __attribute__((noinline, cold)) void open_log(struct shim_thread *thread)
{
    if (log_rings())
        marking_is_on(thread);
}

ALWAYS_INLINE void log_wait(struct call *call, const struct context *whole, unsigned queue,
                            unsigned flags, uint32_t stack)
{
    struct cuda_thread *own = &call->thread->cuda;
    own->waited_ticks = call->end_ticks;
    if (__builtin_expect(call->thread->python.record != NULL, 0) && flags & STEP_IS_SYNC)
        pause_note_wait(call, stack);
    marking_note_wait(call->thread, call->ns);
    if (own->log.lost)
        return;
    if (!call->counts)
        flags &= ~STEP_IS_SYNC;
    if (__builtin_expect(!own->log.ring, 0))
        open_log(call->thread);
    log_step(&own->log, STEP_WAIT, whole, queue, call->end_ticks,
             (union log_detail){.call_ns = log_call_ns(call->ns), .stack = stack, .flags = flags});
}

/* `flags` says whether the host stood still for it. Returns the context that it was in, or NULL. */
ALWAYS_INLINE const struct context *wait_ended(struct call *call, unsigned flags, uint32_t stack)
{
    const struct waiting *wait = &call->wait;
    struct context *context = NULL;
    if (call->stream) {
        struct queue queue = queue_for(call->thread, call->stream);
        queue_confirm(queue.index, wait->stamp);
        log_wait(call, NULL, queue.index, flags | STEP_CONFIRMS, stack);
        context = queue.context;
    } else if (wait->is_on_event) {
        queue_confirm(wait->queue, wait->stamp);
        if (wait->stamp && flags)
            log_wait(call, NULL, wait->queue, flags, stack);
    } else {
        context =
            wait->handle ? context_get(call->thread, wait->handle) : context_current(call->thread);
        queues_confirm_context(context, wait->stamp);
        if (context)
            log_wait(call, context, 0, flags | STEP_CONFIRMS, stack);
    }
    wait_catch_up(call, context);
    return !call->stream && wait->is_on_event && wait->stamp ? queue_context(wait->queue) : context;
}

void wait_implied(struct call *call, const struct context *context)
{
    if (context)
        log_wait(call, context, 0, STEP_IS_SYNC, call->counts ? call->thread->stacks.latest : 0);
    wait_catch_up(call, NULL);
}

/* Few short waits get a backtrace for their own sake, but a gap may follow any. */
static __attribute__((noinline)) uint32_t take_site(struct shim_thread *thread)
{
    thread->cuda.wait_sites--;
    const struct record_stack *stack = stack_at_line(thread, STACK_GAP, NULL);
    return stack ? stack->id : 0;
}

void sync_done(struct call *call)
{
    struct shim_thread *thread = call->thread;
    uint64_t launches = thread->record->gpu_calls - thread->cuda.other_gpu_calls;
    if (launches - thread->cuda.launches_at_sync == 1)
        call_count_as(call, WORK_SYNC_AFTER_ONE_LAUNCH);
    thread->cuda.launches_at_sync = launches;
    call_count_as(call, WORK_SYNC);
    uint32_t site = 0;
    if (call->counts) {
        observe_sync(thread, call->ns);
        site = thread->stacks.latest;
        if (__builtin_expect(thread->cuda.wait_sites, 0) && !site)
            site = take_site(thread);
    }
    tempo_synced(call, wait_ended(call, STEP_IS_SYNC | STEP_IS_DRAWN, site));
}

void spin_end(struct shim_thread *thread)
{
    struct spin *spin = &thread->cuda.spin;
    if (spin_is_shown(thread) && window_is_open()) {
        account_work(thread, WORK_SPIN, 1, 0, clock_elapsed_ns(spin->start_ticks, spin->end_ticks));
        trace_span(thread, TRACE_SYNC, spin->name, spin->start_ticks, spin->end_ticks, 0);
    }
    spin->queries = 0;
}

void query_done(struct call *call)
{
    struct shim_thread *thread = call->thread;
    struct spin *spin = &thread->cuda.spin;
    if (spin->queries++ == 0) {
        spin->start_ticks = call->start_ticks;
        spin->gpu_calls = thread->record->gpu_calls;
    }
    spin->end_ticks = call->end_ticks;
    spin->name = account_call_name(call->id);
    if (call->result == CUDA_SUCCESS) {
        bool has_spun = spin_is_shown(thread);
        marking_note_wait(thread, clock_elapsed_ns(spin->start_ticks, spin->end_ticks));
        spin_end(thread);
        wait_ended(call, has_spun ? STEP_IS_SYNC : 0, 0);
    } else if (spin_is_shown(thread)) {
        if (spin->queries == 2 && call->stream && marking_is_due(thread))
            wait_closes(call);
        tempo_polled(call);
        /* Keeps the next launch off the quick path, which would not end the spin. */
        pass_give_up(thread);
        thread_set_doing(thread, record_doing(ACTIVITY_QUERY_SPIN, spin->name), spin->start_ticks);
    }
}
