#include "sharing/locks/feed.h"

#include "core/clock.h"
#include "core/recorder.h"
#include "core/thread.h"
#include "sharing/locks/entries.h"
#include "sharing/locks/holds.h"
#include "sharing/locks/lock_files.h"

bool feed_start_recording(struct actor *actor)
{
    if (actor->has_recorded)
        return true;
    struct shim_thread *thread = thread_current();
    if (!thread)
        return false;
    if (!actor->waiter && (actor->waiter = recorder_alloc(sizeof *actor->waiter)))
        recorder_publish(actor->waiter, RECORD_WAITER, 0);
    if (!actor->waiter)
        return false;
    actor->waiter->tid = actor->tid;
    thread->sharing.actor = actor;
    actor->has_recorded = true;
    return true;
}

static void sink_phase(void *actor, enum sharing_phase phase, uint64_t count, uint64_t total_ns,
                       bool inferred)
{
    if (feed_start_recording(actor))
        entries_add_phase(phase, count, total_ns, inferred);
}

static void sink_ops(void *context, int64_t change)
{
    struct actor *actor = context;
    actor->inferred_ops += change;
    if (feed_start_recording(actor))
        entries_add_ops(change);
}

static void sink_span(void *context, struct lock_file *lock, const struct record_span *span)
{
    struct actor *actor = context;
    if (!feed_start_recording(actor))
        return;
    entries_add_span(lock, span, actor->tid);
    wait_lines_count(&actor->wait_lines, span);
}

static void sink_ledger_hold(void *actor, struct lock_file *lock, const struct ledger_hold *hold)
{
    if (feed_start_recording(actor))
        entries_add_ledger_hold(lock, hold);
}

const struct infer_sink feed_sink = {sink_phase, sink_ops, sink_span, sink_ledger_hold};

static uint32_t path_id(struct lock_file *lock)
{
    const struct record_lock *entry = lock ? lock_file_entry(lock) : NULL;
    return entry ? entry->path : 0;
}

/* A reader that sees a state sees the fields that were stored before it: hence release order. */
static void publish_wait(struct actor *actor)
{
    const struct infer_wait *wait = &actor->inference.wait;
    struct record_waiter *waiter = actor->waiter;
    if (wait->state != WAITER_IDLE) {
        waiter->by_children = wait->by_child;
        waiter->op_counted = wait->op.counted;
        waiter->op_start_ns = wait->op.start_ns;
        waiter->span_start_ns = wait->span.kind == SPAN_NONE ? 0 : wait->span.start_ns;
        waiter->last_try_ns = wait->last_try_ns;
        waiter->last_event_ns = wait->last_event_ns;
        waiter->tries = wait->op.tries;
        waiter->polls = wait->op.polls;
        waiter->poll_ns = wait->op.poll_ns;
        waiter->gpu_calls = wait->process_gpu_calls;
        waiter->claim = wait->span.claim;
        waiter->want = wait->op.want;
        waiter->want.path = waiter->claim.path = path_id(wait->lock);
    }
    if (wait->state == WAITER_BUSY)
        entries_expect_sightings();
    __atomic_store_n(&waiter->state, wait->state, __ATOMIC_RELEASE);
}

static void show_activity(bool is_waiting, uint32_t path)
{
    struct shim_thread *thread = thread_self;
    if (!thread)
        return;
    if (is_waiting)
        thread_set_doing(thread, record_doing(ACTIVITY_LOCK_WAIT, path), clock_ticks());
    else if (record_doing_activity(thread->record->doing) == ACTIVITY_LOCK_WAIT)
        thread_set_doing(thread, record_doing(ACTIVITY_HOST, 0), clock_ticks());
}

void feed_announce(struct actor *actor, enum waiter_call call, struct lock_file *lock,
                   const struct record_claim *claim)
{
    actor->blocked_on = call == CALL_BLOCKING ? lock : NULL;
    if (lock ? !feed_start_recording(actor) : !actor->has_recorded)
        return;
    struct record_waiter *waiter = actor->waiter;
    uint32_t path = path_id(lock);
    if (lock) {
        entries_expect_sightings();
        waiter->call_claim = *claim;
        waiter->call_claim.path = path;
    }
    if (call == CALL_BLOCKING)
        wait_lines_show();
    if (call != CALL_NONE)
        waiter->call_start_ns = clock_now_ns();
    __atomic_store_n(&waiter->call, call, __ATOMIC_RELEASE);

    const struct infer_wait *wait = &actor->inference.wait;
    bool is_polling =
        call == CALL_SLEEPING && wait->under_lock && (wait->state == WAITER_BUSY || wait->op.polls);
    show_activity(call == CALL_BLOCKING || is_polling, is_polling ? waiter->claim.path : path);
}

static void count_attempts(const struct sharing_event *event)
{
    if (event->kind == EVENT_WON || event->kind == EVENT_LOST)
        entries_add_attempts(event->lock, 1 + event->folded);
}

static void promote(const struct trial *trial)
{
    enum lock_class undecided = LOCK_CLASS_UNDECIDED;
    atomic_compare_exchange_strong(&trial->lock->class, &undecided, LOCK_CLASS_QUERY);
    for (const struct sharing_event *event = trial->events; event < trial->events + trial->count;
         event++) {
        uint64_t total_ns = ns_between(event->start_ns, event->end_ns) + event->folded_ns;
        if (event->kind == EVENT_WON || event->kind == EVENT_LOST)
            lock_file_count_other(event->lock, -1 - (int64_t)event->folded, -(int64_t)total_ns);
        count_attempts(event);
    }
}

static void end_trial(struct actor *actor, bool has_succeeded)
{
    if (has_succeeded)
        promote(&actor->trial);
    trial_replay(&actor->trial, &actor->inference, has_succeeded);
    if (actor->lent_op)
        sink_ops(actor, -1);
    actor->lent_op = false;
}

/*
 * Counts a query during a trial at once, since the process may be killed before the trial ends. Its
 * op is provisional: end_trial subtracts it, because the replay counts the real one.
 */
static void count_query_ahead(struct actor *actor, const struct sharing_event *event)
{
    if (event->flags & EVENT_MUTED)
        return;
    sink_phase(actor, PHASE_VRAM_QRY, 1, ns_between(event->start_ns, event->end_ns), false);
    if (!actor->lent_op)
        sink_ops(actor, 1);
    actor->lent_op = true;
}

static uint64_t gpu_calls_of(const struct shim_thread *thread)
{
    return thread ? __atomic_load_n(&thread->record->gpu_calls, __ATOMIC_RELAXED) : 0;
}

static uint64_t process_gpu_calls(void)
{
    uint64_t calls = 0;
    for (const struct shim_thread *thread = thread_list(); thread; thread = thread->next)
        calls += gpu_calls_of(thread);
    return calls;
}

void feed_expect_child(struct actor *actor)
{
    actor->gpu_calls_at_pipe = process_gpu_calls();
}

static void complete(struct actor *actor, struct sharing_event *event)
{
    if (actor->open_phases)
        event->flags |= EVENT_MUTED;
    const struct infer_wait *wait = &actor->inference.wait;
    if (event->flags & EVENT_LATE) {
        event->thread_gpu_calls = wait->thread_gpu_calls;
        event->process_gpu_calls = wait->process_gpu_calls > actor->gpu_calls_at_pipe
                                       ? wait->process_gpu_calls
                                       : actor->gpu_calls_at_pipe;
        return;
    }
    event->thread_gpu_calls = gpu_calls_of(thread_self);
    if (!event_is_file_access(event) && (event->kind != EVENT_WON || wait->state != WAITER_IDLE))
        event->process_gpu_calls = process_gpu_calls();
}

/* Closes the sections whose locks other threads have released. */
static void catch_up(struct actor *actor, const struct sharing_event *next)
{
    uint32_t trial_hold = actor->trial.hold;
    if (trial_hold && trial_hold != next->hold && !hold_is_live(trial_hold))
        end_trial(actor, false);
    for (unsigned i = actor->inference.depth; i-- > 0;) {
        uint32_t hold = actor->inference.sections[i].hold;
        if (hold == next->hold || hold_is_live(hold))
            continue;
        struct sharing_event release = {EVENT_RELEASE, EVENT_COUNTED, .hold = hold};
        infer(&actor->inference, &release);
    }
}

static void publish(struct actor *actor)
{
    if (!actor->has_recorded)
        return;
    publish_wait(actor);
    feed_announce(actor, CALL_NONE, NULL, NULL);
}

void feed_event(struct actor *actor, struct sharing_event *event)
{
    complete(actor, event);
    catch_up(actor, event);
    if (event->kind == EVENT_LOST || event->kind == EVENT_WON)
        wait_lines_note(&actor->wait_lines, thread_current(), event);
    bool belongs_to_trial =
        event_is_file_access(event) || event->kind == EVENT_QUERY || event->kind == EVENT_SLEEP;
    if (actor->trial.count && belongs_to_trial && trial_keep(&actor->trial, event)) {
        if (event->kind == EVENT_QUERY)
            count_query_ahead(actor, event);
    } else {
        if (actor->trial.count)
            end_trial(actor, false);
        count_attempts(event);
        infer(&actor->inference, event);
    }
    publish(actor);
}

void feed_undecided(struct actor *actor, struct sharing_event *event)
{
    struct trial *trial = &actor->trial;
    complete(actor, event);
    catch_up(actor, event);
    if (event->kind == EVENT_RELEASE) {
        if (trial->hold != event->hold)
            return;
        bool has_succeeded = trial_succeeds(trial, event);
        end_trial(actor, has_succeeded);
        if (has_succeeded)
            infer(&actor->inference, event);
    } else {
        lock_file_count_other(event->lock, 1, (int64_t)ns_between(event->start_ns, event->end_ns));
        /* No trial inside a GPU lock's hold: a query there says nothing about this lock. */
        if (actor->inference.depth || (event->kind == EVENT_WON && !event->hold))
            return;
        wait_lines_note(&actor->wait_lines, thread_self, event);
        if (trial->lock != event->lock || !trial_keep(trial, event)) {
            end_trial(actor, false);
            trial_keep(trial, event);
        }
    }
    publish(actor);
}

void feed_interrupted_call(struct actor *actor, uint64_t now_ns)
{
    if (!actor->blocked_on || !actor->has_recorded)
        return;
    struct sharing_event lost = {.kind = EVENT_LOST,
                                 .start_ns = actor->waiter->call_start_ns,
                                 .end_ns = now_ns,
                                 .lock = actor->blocked_on,
                                 .claim = actor->waiter->call_claim};
    feed_event(actor, &lost);
}
