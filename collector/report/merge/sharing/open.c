/*
 * The ops that were going on when a record ended, or was read. Each thread's state machine is given
 * the call that was in progress and the process's end, as the shim would have.
 */
#include "base/waits/waiter.h"
#include "record/thread.h"
#include "report/merge/sharing/locks.h"
#include "report/merge/sharing/ops.h"

/* `gpuprof run` checks a blocked thread more often than this, so an older confirmation is stale. */
#define LOOK_NS INT64_C(1000000000)

enum { SIGNAL_EXIT_BASE = 128 };

struct reading {
    struct sharing_merge *merge;
    struct waiter waiter;
    uint64_t cut_ns; /* where a wait ends that is still going on; else UINT64_MAX */
    struct profile_unfinished_op *doubted; /* the op, if other records must bear it out */
};

static void sink_ops(void *context, int64_t change)
{
    struct reading *reading = context;
    int64_t *ops =
        reading->doubted ? &reading->doubted->doubt->ops : &reading->merge->profile->sharing.ops;
    *ops = profile_sum(*ops, change);
}

static void sink_polls(void *context, struct record_sleeps polls)
{
    struct reading *reading = context;
    struct profile *profile = reading->merge->profile;
    if (reading->waiter.now.flags & WAITER_OUTSIDE)
        return;
    struct record_duration recorded = {polls.count, polls.total_ns, ~(polls.total_ns / polls.count),
                                       .max_ns = (polls.total_ns - 1) / polls.count + 1};
    recorded.buckets[duration_bucket(polls.total_ns / polls.count)] =
        polls.count < UINT32_MAX ? (uint32_t)polls.count : UINT32_MAX;
    duration_add_record(profile->pool,
                        reading->doubted ? &reading->doubted->doubt->polls
                                         : &profile->sharing.phases.of[PHASE_WAIT_POLL].duration,
                        &recorded);
}

static void sink_wait(void *context, void *unused, const struct record_span *span, bool is_new)
{
    (void)unused;
    struct reading *reading = context;
    struct profile_lock_span *added = sharing_add_span(reading->merge, span);
    added->unfinished = span->end_ns >= reading->cut_ns;
    if (span->kind != SPAN_BLOCKED && span->kind != SPAN_POLLED)
        return;
    struct profile_lock *lock = sharing_lock(reading->merge, span->claim.path);
    lock->waits = profile_sum(lock->waits, is_new);
    lock->wait_ns = profile_sum(lock->wait_ns, added->duration_ns);
}

static void sink_unfinished(void *context, const struct record_span *span)
{
    struct reading *reading = context;
    struct profile_unfinished_op *op = reading->doubted;
    if (op) {
        op->doubt->has_failed = true;
        op->total_ns = sharing_ns_between(span->start_ns, span->end_ns);
    } else {
        struct profile_sharing *sharing = &reading->merge->profile->sharing;
        sharing->unfinished_ops = profile_sum(sharing->unfinished_ops, 1);
        op = sharing_add_unfinished(reading->merge, span,
                                    span->kind == SPAN_ABANDONED_LOCK   ? RESOURCE_LOCK
                                    : span->kind == SPAN_ABANDONED_ROOM ? RESOURCE_ROOM
                                                                        : RESOURCE_VRAM);
    }
    op->waiting = span->end_ns >= reading->cut_ns;
}

/* Unless it is certain, the op waits in `unfinished` for sharing_join_ops. */
static bool sink_believes(void *context, enum poll_verdict verdict)
{
    struct reading *reading = context;
    const struct record_waiter *now = &reading->waiter.now;
    if (verdict == POLL_WAITED)
        return true;
    struct record_span span = {.tid = now->tid,
                               .start_ns = now->op_start_ns,
                               .end_ns = now->last_try_ns,
                               .tries = now->tries};
    reading->doubted = sharing_add_unfinished(reading->merge, &span, RESOURCE_VRAM);
    struct profile_doubt *doubt = shape_new(reading->merge->profile->pool, &doubt_shape);
    doubt->start_ns = profile_number(now->op_start_ns);
    doubt->poll_ns = profile_number(now->poll_ns);
    doubt->is_likely = verdict == POLL_LIKELY;
    doubt->by_children = now->by_children;
    doubt->is_unread = now->flags & WAITER_UNREAD;
    reading->doubted->doubt = doubt;
    return true;
}

static struct gpu_use read_use(const struct record *record, const struct record_waiter *waiter)
{
    struct gpu_use use = {waiter->thread_work, .peak_bytes = waiter->peak_bytes,
                          .children = waiter->children};
    struct list threads = record_entries(record, RECORD_THREAD, sizeof(struct record_thread));
    for (size_t i = 0; i < threads.count; i++) {
        const struct record_thread *thread = threads.items[i];
        use.process_calls += thread->gpu_calls;
        if (thread->index + 1 == waiter->thread_index && waiter->call != CALL_GONE)
            use.thread_work = thread->gpu_calls + waiter->allocations;
    }
    if (!waiter->thread_index)
        use.thread_work = use.process_calls;
    return use;
}

/* Fills in what the first records lack. */
static void complete_early_waiter(struct record_waiter *waiter)
{
    waiter->thread_work = waiter->gpu_calls;
    waiter->flags = waiter->polls && waiter->state != WAITER_BUSY ? WAITER_LOOKS_AGAIN : 0;
    if (waiter->flags & WAITER_LOOKS_AGAIN)
        waiter->span_start_ns = waiter->op_start_ns;
    else if (waiter->state != WAITER_BUSY || !waiter->span_start_ns)
        waiter->span_start_ns = waiter->last_try_ns;
    waiter->span_kind = waiter->state == WAITER_BUSY      ? SPAN_POLLED
                        : waiter->state == WAITER_REFUSED ? SPAN_ROOM
                        : waiter->state == WAITER_QUERIED ? SPAN_VRAM
                                                          : SPAN_NONE;
}

static bool is_blocked(const struct record_waiter *waiter, uint64_t last_ns)
{
    return waiter->call == CALL_BLOCKING ||
           (waiter->call == CALL_SUSPECTED && waiter->seen_blocked_ns > waiter->call_start_ns &&
            sharing_ns_between(waiter->seen_blocked_ns, last_ns) < LOOK_NS);
}

/* A thread that is asleep when its process exits is cut short, and has not given up. */
static enum wait_ending find_ending(const struct profile_process *process,
                                    const struct record_waiter *waiter)
{
    if (process_is_unfinished(process))
        return waiter->call == CALL_GONE ? ENDING_QUIET : ENDING_CUT;
    if (process_ended_by(process, END_EXEC))
        return ENDING_EXEC;
    if (waiter->call == CALL_SLEEPING &&
        (process->exit_code > 0 || waiter->state != WAITER_QUERIED))
        return ENDING_CUT;
    return process->exit_code > SIGNAL_EXIT_BASE && process->exit_code < 2 * SIGNAL_EXIT_BASE - 64
               ? ENDING_STOPPED
           : process->exit_code > 0 ? ENDING_FAILED
                                    : ENDING_QUIET;
}

static void merge_waiter(struct sharing_merge *merge, const struct record_waiter *waiter)
{
    static const struct waiter_sink sink = {sink_ops, sink_polls, sink_wait, sink_unfinished,
                                            sink_believes};
    struct reading reading = {merge, {&sink, &reading, .now = *waiter}, .cut_ns = UINT64_MAX};
    const struct record_waiter seen = reading.waiter.now;
    if (seen.was_try && process_ended_by(merge->process, END_EXIT))
        profile_process(merge->profile, merge->process->id)->dismissed = true;
    if (seen.state == WAITER_IDLE || seen.state > WAITER_RETURNED)
        waiter_forget(&reading.waiter);
    else if (!seen.thread_index)
        complete_early_waiter(&reading.waiter.now);

    uint64_t last_ns =
        seen.call == CALL_GONE ? seen.call_start_ns : (uint64_t)merge->process->last_ns;
    struct wait_event end = {WAIT_END, .start_ns = last_ns, .end_ns = UINT64_MAX,
                             .ending = find_ending(merge->process, &seen),
                             .use = read_use(merge->record, &seen)};
    struct wait_event call = {WAIT_SLEEP,         .start_ns = seen.call_start_ns,
                              .end_ns = last_ns,  .count = 1,
                              .holds = seen.wins, .use = end.use};
    bool is_in_call = seen.call == CALL_SLEEPING;
    if (is_blocked(&seen, last_ns)) {
        struct profile_lock *lock = sharing_lock(merge, seen.call_claim.path);
        lock->attempts = profile_sum(lock->attempts, 1);
        sharing_count_phase(merge, PHASE_LOCK_ACQ, sharing_ns_between(call.start_ns, last_ns),
                            seen.call == CALL_SUSPECTED);
        call.kind = WAIT_LOST;
        call.flags = WAIT_BLOCKED;
        call.claim = seen.call_claim;
        end.ending = ENDING_CUT;
        is_in_call = true;
    } else if (!is_in_call && seen.children.sleeps_ns > seen.last_event_ns) {
        call.start_ns = seen.children.sleeps_ns;
        is_in_call = true;
    }
    if (call.end_ns < call.start_ns)
        call.end_ns = call.start_ns;
    call.slept_ns = call.end_ns - call.start_ns;
    if (end.ending == ENDING_CUT)
        reading.cut_ns = last_ns;
    if (is_in_call)
        waiter_step(&reading.waiter, &call);
    waiter_step(&reading.waiter, &end);
}

void sharing_merge_open_waits(struct sharing_merge *merge)
{
    struct list waiters =
        record_entries(merge->record, RECORD_WAITER, sizeof(struct record_waiter));
    for (size_t i = 0; i < waiters.count; i++)
        merge_waiter(merge, waiters.items[i]);
}
