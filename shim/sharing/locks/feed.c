#include "sharing/locks/feed.h"

#include <string.h>

#include "core/clock.h"
#include "core/looks.h"
#include "core/missed.h"
#include "core/recorder.h"
#include "core/sys.h"
#include "core/thread.h"
#include "core/window.h"
#include "history/spans.h"
#include "sharing/locks/entries.h"
#include "sharing/locks/holds.h"
#include "sharing/locks/lock_files.h"
#include "sharing/locks/pollers.h"
#include "trace/levels.h"

bool feed_start_recording(struct actor *actor)
{
    if (actor->has_recorded)
        return true;
    struct shim_thread *thread = thread_current();
    if (!thread)
        return false;
    struct record_waiter *waiter = actor->waiter;
    if (!waiter && (waiter = recorder_alloc(sizeof *waiter)))
        recorder_publish(waiter, RECORD_WAITER, 0);
    if (!waiter)
        return false;
    waiter->tid = actor->tid;
    waiter->thread_index = thread->record->index + 1;
    waiter->allocations = 0;
    /* Release: other threads raise its peak_bytes. */
    __atomic_store_n(&actor->waiter, waiter, __ATOMIC_RELEASE);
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

static void sink_polls(void *actor, struct record_sleeps polls)
{
    sink_phase(actor, PHASE_WAIT_POLL, polls.count, polls.total_ns, false);
}

static void sink_wait(void *context, void *lock, const struct record_span *span, bool is_new)
{
    struct actor *actor = context;
    if (!feed_start_recording(actor))
        return;
    spans_add_wait(span);
    entries_add_wait(lock, span, actor->tid, is_new);
    wait_lines_count(&actor->wait_lines, span);
}

static void sink_unfinished(void *context, const struct record_span *op)
{
    struct actor *actor = context;
    if (feed_start_recording(actor))
        entries_add_span(actor->inference.waiter.lock, op, actor->tid);
}

static bool sink_believes(void *actor, enum poll_verdict verdict)
{
    if (verdict == POLL_UNKNOWN && feed_start_recording(actor))
        missed_add(RECORD_MISSED_DETAIL, POLL_UNKNOWN_TEXT, 1);
    pollers_judged(verdict);
    return verdict != POLL_UNKNOWN;
}

static void sink_ledger_hold(void *actor, struct lock_file *lock, const struct ledger_hold *hold)
{
    if (feed_start_recording(actor))
        entries_add_ledger_hold(lock, hold);
}

void feed_connect(struct actor *actor)
{
    static const struct infer_sink phases = {sink_phase, sink_ledger_hold};
    static const struct waiter_sink waits = {sink_ops, sink_polls, sink_wait, sink_unfinished,
                                             sink_believes};
    actor->inference.sink = &phases;
    actor->inference.waiter.sink = &waits;
    actor->inference.context = actor->inference.waiter.context = actor;
}

static void copy_part(struct record_waiter *to, const struct record_waiter *from, size_t start,
                      size_t end)
{
    memcpy((char *)to + start, (const char *)from + start, end - start);
}

/* A reader that sees a state sees the fields that were stored before it: hence release order. */
static void publish_wait(struct actor *actor)
{
    struct record_waiter *now = &actor->inference.waiter.now;
    struct record_waiter *shown = actor->waiter;
    if (now->state != WAITER_IDLE) {
        now->claim.path = lock_file_path_id(actor->inference.waiter.lock);
        copy_part(shown, now, offsetof(struct record_waiter, by_children),
                  offsetof(struct record_waiter, call_start_ns));
        copy_part(shown, now, offsetof(struct record_waiter, span_kind), sizeof *now);
    }
    shown->script_inode = now->script_inode;
    if (now->state == WAITER_BUSY)
        entries_expect_sightings();
    else if ((now->state == WAITER_REFUSED || now->state == WAITER_QUERIED) &&
             (now->sleeps.count || now->polls))
        levels_expect_sightings();
    __atomic_store_n(&shown->state, now->state, __ATOMIC_RELEASE);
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
    uint32_t path = lock_file_path_id(lock);
    if (lock) {
        entries_expect_sightings();
        waiter->call_claim = *claim;
        waiter->call_claim.path = path;
    }
    if (call == CALL_SLEEPING &&
        (waiter->state == WAITER_REFUSED || waiter->state == WAITER_QUERIED))
        levels_expect_sightings();
    if (call == CALL_BLOCKING) {
        looks_keep_record();
        publish_wait(actor);
        wait_lines_show(&actor->wait_lines);
    }
    if (call != CALL_NONE)
        waiter->call_start_ns = clock_now_ns();
    __atomic_store_n(&waiter->call, call, __ATOMIC_RELEASE);
    pollers_update(actor, call);

    const struct record_waiter *now = &actor->inference.waiter.now;
    bool is_polling = call == CALL_SLEEPING &&
                      (now->state == WAITER_BUSY ||
                       (now->state == WAITER_REFUSED && (now->flags & WAITER_LOOKS_AGAIN)));
    show_activity(call == CALL_BLOCKING || is_polling, is_polling ? waiter->claim.path : path);
}

static void count_attempts(const struct sharing_event *event)
{
    if ((event->kind == EVENT_WON || event->kind == EVENT_LOST) && !(event->flags & EVENT_COUNTED))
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
}

void feed_count_queries(struct actor *actor, uint64_t count, uint64_t total_ns)
{
    sink_phase(actor, PHASE_VRAM_QRY, count, total_ns, false);
    sink_ops(actor, (int64_t)count);
}

/* Counts a query during a trial at once, since the process may be killed before the trial ends. */
static void count_query_ahead(struct actor *actor, const struct sharing_event *event)
{
    if (!(event->flags & (EVENT_MUTED | EVENT_COUNTED)))
        feed_count_queries(actor, 1, ns_between(event->start_ns, event->end_ns));
}

static uint64_t gpu_calls_of(const struct shim_thread *thread)
{
    return thread ? __atomic_load_n(&thread->record->gpu_calls, __ATOMIC_RELAXED) : 0;
}

uint64_t feed_gpu_calls(void)
{
    uint64_t calls = 0;
    for (const struct shim_thread *thread = thread_list(); thread; thread = thread->next)
        calls += gpu_calls_of(thread);
    return calls;
}

/* Relaxed: other threads and processes write these, and each stands alone. */
static struct gpu_use read_use(const struct actor *actor)
{
    struct gpu_use use = {gpu_calls_of(thread_self), feed_gpu_calls(),
                          .live_bytes = actors_live_bytes()};
    if (actor->has_recorded) {
        use.thread_work += actor->waiter->allocations;
        use.peak_bytes = __atomic_load_n(&actor->waiter->peak_bytes, __ATOMIC_RELAXED);
        use.children = actor->waiter->children;
    }
    return use;
}

void feed_own_child(struct actor *actor)
{
    struct record_waiter *now = &actor->inference.waiter.now;
    if (!(now->flags & WAITER_ASIDE) || now->sleeps.count)
        return;
    now->flags &= (uint16_t)~WAITER_ASIDE;
    if (actor->has_recorded)
        publish_wait(actor);
}

void feed_expect_child(struct actor *actor)
{
    feed_own_child(actor);
    actor->use_at_pipe = read_use(actor);
}

static void complete(struct actor *actor, struct sharing_event *event)
{
    event->flags |= (actor->open_phases ? EVENT_MUTED : 0) | (window_is_open() ? 0 : EVENT_OUTSIDE);
    event->thread_gpu_calls = gpu_calls_of(thread_self);
    if (event_is_file_access(event))
        return;
    if (event->kind == EVENT_QUERY && actor->tid != sys_getpid())
        event->flags |= EVENT_ASIDE;
    event->use = event->flags & EVENT_LATE ? actor->use_at_pipe : read_use(actor);
    if (event->kind == EVENT_QUERY && event->use.peak_bytes && !(event->flags & EVENT_LATE))
        __atomic_store_n(&actor->waiter->peak_bytes, 0, __ATOMIC_RELAXED);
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
        struct sharing_event release = {EVENT_RELEASE, EVENT_COUNTED, .hold = hold,
                                        .use = next->use};
        infer(&actor->inference, &release);
    }
}

/* A script's children may have counted all so far, but its wait must show in its own record. */
static void publish(struct actor *actor)
{
    const struct record_waiter *now = &actor->inference.waiter.now;
    bool may_wait =
        now->state == WAITER_BUSY || (now->state != WAITER_HOLDING && now->sleeps.count);
    if (!actor->has_recorded && !(may_wait && feed_start_recording(actor)))
        return;
    publish_wait(actor);
    feed_announce(actor, CALL_NONE, NULL, NULL);
}

void feed_forget(struct actor *actor)
{
    waiter_forget(&actor->inference.waiter);
    publish(actor);
}

bool feed_is_undecided(struct actor *actor)
{
    feed_event(actor, &(struct sharing_event){EVENT_BREAK, .start_ns = clock_now_ns()});
    const struct record_waiter *now = &actor->inference.waiter.now;
    struct gpu_use use = read_use(actor);
    return now->state == WAITER_QUERIED && now->polls && !(now->flags & WAITER_WATCHES) &&
           !evidence_of_any_work(now, &use);
}

static void note_line(struct actor *actor, struct shim_thread *thread,
                      const struct sharing_event *attempt)
{
    const struct record_waiter *now = &actor->inference.waiter.now;
    bool looks_again = now->state == WAITER_REFUSED && now->sleeps.count;
    if (looks_again || attempt->kind == EVENT_LOST || (attempt->flags & EVENT_CONTENDED))
        wait_lines_note(&actor->wait_lines, thread, attempt, actor->blocked_on);
}

void feed_event(struct actor *actor, struct sharing_event *event)
{
    if (event->lock)
        looks_keep_record();
    complete(actor, event);
    catch_up(actor, event);
    if (event->kind == EVENT_LOST || event->kind == EVENT_WON)
        note_line(actor, thread_current(), event);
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
        note_line(actor, thread_self, event);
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
