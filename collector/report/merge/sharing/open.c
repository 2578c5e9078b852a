/* The waits that were going on when a record ended, or was read. */
#include "record/thread.h"
#include "report/merge/sharing/locks.h"
#include "report/merge/sharing/ops.h"

/* `gpuprof run` checks a blocked thread more often than this, so an older confirmation is stale. */
#define LOOK_NS INT64_C(1000000000)
/* Extra silence allowed to a script: its sleep is a child, which reports only when it ends. */
#define SCRIPT_SLEEP_NS INT64_C(60000000000)

static uint64_t last_ns(const struct sharing_merge *merge)
{
    return (uint64_t)merge->process->last_ns;
}

static void add_wait(struct sharing_merge *merge, const struct record_span *span, bool is_going_on)
{
    struct profile_lock_span *added = sharing_add_span(merge, span);
    struct profile_lock *lock = sharing_lock(merge, span->claim.path);
    added->unfinished = is_going_on;
    lock->waits = profile_sum(lock->waits, 1);
    lock->wait_ns = profile_sum(lock->wait_ns, added->duration_ns);
}

static void add_polling(struct sharing_merge *merge, const struct record_waiter *waiter,
                        uint64_t end_ns, bool is_going_on)
{
    struct record_span span = {SPAN_POLLED,
                               waiter->tid,
                               waiter->span_start_ns,
                               end_ns,
                               .poll_ns = waiter->poll_ns,
                               .claim = waiter->claim};
    if (waiter->state == WAITER_BUSY && waiter->span_start_ns)
        add_wait(merge, &span, is_going_on);
}

static struct profile_unfinished_op *add_op(struct sharing_merge *merge,
                                            const struct record_span *span, const char *waiting_for)
{
    struct profile_sharing *sharing = &merge->profile->sharing;
    sharing->unfinished_ops = profile_sum(sharing->unfinished_ops, 1);
    return sharing_add_unfinished(merge, span, waiting_for);
}

static void merge_blocked(struct sharing_merge *merge, const struct record_waiter *waiter)
{
    struct record_span span = {SPAN_BLOCKED,   waiter->tid, waiter->call_start_ns,
                               last_ns(merge), .tries = 1,  .claim = waiter->call_claim};
    struct profile_lock *lock = sharing_lock(merge, span.claim.path);
    lock->attempts = profile_sum(lock->attempts, 1);
    sharing_count_phase(merge, PHASE_LOCK_ACQ, sharing_ns_between(span.start_ns, span.end_ns),
                        waiter->call == CALL_SUSPECTED);
    add_polling(merge, waiter, span.start_ns, false);
    add_wait(merge, &span, true);

    bool has_slept = waiter->last_event_ns > waiter->last_try_ns;
    bool is_retry = waiter->state == WAITER_BUSY ||
                    (waiter->state != WAITER_IDLE && waiter->claim.path && has_slept);
    if (is_retry && waiter->op_counted) {
        span.start_ns = waiter->op_start_ns;
        span.tries += waiter->tries;
    } else {
        merge->profile->sharing.ops = profile_sum(merge->profile->sharing.ops, 1);
    }
    add_op(merge, &span, "lock")->waiting = true;
}

static bool is_blocked(const struct sharing_merge *merge, const struct record_waiter *waiter)
{
    return waiter->call == CALL_BLOCKING ||
           (waiter->call == CALL_SUSPECTED && waiter->seen_blocked_ns > waiter->call_start_ns &&
            sharing_ns_between(waiter->seen_blocked_ns, last_ns(merge)) < LOOK_NS);
}

static bool is_between_tries(const struct sharing_merge *merge, const struct record_waiter *waiter)
{
    int64_t patience_ns = profile_sum(profile_number(waiter_patience_ns(waiter->state)),
                                      profile_number(waiter->poll_ns));
    int64_t silence_ns = sharing_ns_between(waiter->last_event_ns, last_ns(merge));
    bool is_asleep = waiter->call == CALL_SLEEPING;
    if (!is_asleep && !process_is_unfinished(merge->process))
        return false;
    /* The last query of a wait that succeeded looks like any other. */
    if (waiter->state == WAITER_QUERIED)
        return waiter->polls && silence_ns < patience_ns;
    if (waiter->state == WAITER_REFUSED && !waiter->polls)
        return is_asleep;
    return is_asleep ||
           silence_ns < profile_sum(patience_ns, waiter->by_children ? SCRIPT_SLEEP_NS : 0);
}

static uint64_t gpu_calls(const struct record *record)
{
    struct list threads = record_entries(record, RECORD_THREAD, sizeof(struct record_thread));
    uint64_t calls = 0;
    for (size_t i = 0; i < threads.count; i++)
        calls += ((const struct record_thread *)threads.items[i])->gpu_calls;
    return calls;
}

static void merge_waiter(struct sharing_merge *merge, const struct record_waiter *waiter)
{
    if (is_blocked(merge, waiter)) {
        merge_blocked(merge, waiter);
        return;
    }
    if (waiter->state == WAITER_IDLE ||
        (waiter->state != WAITER_BUSY && waiter->gpu_calls != gpu_calls(merge->record)))
        return;
    bool is_waiting = is_between_tries(merge, waiter);
    uint64_t end_ns =
        is_waiting && last_ns(merge) > waiter->last_try_ns ? last_ns(merge) : waiter->last_try_ns;
    add_polling(merge, waiter, end_ns, is_waiting);
    if (is_waiting && waiter->state != WAITER_BUSY) {
        struct record_span span = {waiter->state == WAITER_REFUSED ? SPAN_ROOM : SPAN_VRAM,
                                   waiter->tid, waiter->last_try_ns, end_ns, .want = waiter->want};
        sharing_add_span(merge, &span)->unfinished = true;
    }
    bool has_failed =
        waiter->state == WAITER_BUSY || (waiter->state == WAITER_REFUSED && waiter->polls);
    if (!waiter->op_counted || !(is_waiting || has_failed))
        return;
    struct record_span span = {.tid = waiter->tid,
                               .start_ns = waiter->op_start_ns,
                               .end_ns = end_ns,
                               .tries = waiter->tries,
                               .claim = waiter->claim};
    struct profile_unfinished_op *op = add_op(merge, &span,
                                              waiter->state == WAITER_BUSY      ? "lock"
                                              : waiter->state == WAITER_REFUSED ? "room"
                                                                                : "vram");
    op->waiting = is_waiting;
    op->last_try_ns = profile_number(waiter->last_try_ns);
    op->by_children = waiter->by_children;
}

/* Entries are copied, since a running process changes them. */
void sharing_merge_open_waits(struct sharing_merge *merge)
{
    struct list waiters =
        record_entries(merge->record, RECORD_WAITER, sizeof(struct record_waiter));
    for (size_t i = 0; i < waiters.count; i++) {
        struct record_waiter waiter = *(const struct record_waiter *)waiters.items[i];
        merge_waiter(merge, &waiter);
    }
}
