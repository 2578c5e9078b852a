#include "report/merge/sharing/ops.h"

#include <string.h>

#include "report/labels/units.h"
#include "report/merge/sharing/locks.h"

enum { MAX_UNFINISHED = 2048, MAX_SCRIPT_DEPTH = 4 };

struct profile_unfinished_op *sharing_add_unfinished(struct sharing_merge *merge,
                                                     const struct record_span *span,
                                                     const char *waiting_for)
{
    struct profile_unfinished_op *op = shape_new(merge->profile->pool, &unfinished_op_shape);
    if (span->claim.path) {
        const struct profile_lock *lock = sharing_lock(merge, span->claim.path);
        op->lock = lock->lock;
        op->path = lock->path;
    }
    op->process = merge->process->id;
    op->tid = span->tid;
    op->waiting_for = waiting_for;
    op->tries = profile_number(span->tries);
    op->start_epoch_ns = record_epoch_ns(merge->record, span->start_ns);
    op->total_ns = sharing_ns_between(span->start_ns, span->end_ns);
    op->last_try_ns = profile_number(span->end_ns);
    list_append(merge->profile->pool, &merge->profile->sharing.unfinished, op);
    return op;
}

void sharing_merge_totals(struct sharing_merge *merge, const struct record_sharing_totals *totals)
{
    struct profile_sharing *sharing = &merge->profile->sharing;
    sharing->ops = profile_sum(sharing->ops, totals->ops < -INT32_MAX ? 0 : totals->ops);
    add_to(&sharing->unfinished_ops, totals->abandoned_ops);
    for (unsigned i = 0; i < PHASE_COUNT; i++) {
        duration_add_record(merge->profile->pool, &sharing->phases.of[i].duration,
                            &totals->phases[i]);
        add_to(&sharing->phases.of[i].inferred, totals->inferred[i]);
    }
}

static const struct profile_process *parent_of(const struct profile *profile,
                                               const struct profile_process *child)
{
    for (size_t i = 0; i < profile->job.processes.count; i++) {
        const struct profile_process *process = profile->job.processes.items[i];
        if (process->pid == child->parent_pid && process->pid_namespace == child->pid_namespace &&
            processes_share_host(process, child))
            return process;
    }
    return NULL;
}

static bool descends_from(const struct profile *profile, const struct profile_process *process,
                          const struct profile_process *script)
{
    for (unsigned depth = 0; process && depth < MAX_SCRIPT_DEPTH; depth++) {
        if (process->parent_pid == script->pid && processes_share_host(process, script))
            return true;
        process = parent_of(profile, process);
    }
    return false;
}

/* The start of the first hold or wait that a child of the script began after `op`'s last try. */
static int64_t taken_over_ns(const struct profile *profile, const struct profile_unfinished_op *op)
{
    const struct profile_process *script = profile_process(profile, op->process);
    int64_t first_ns = INT64_MAX;
    for (size_t i = 0; script && i < profile->sharing.timeline.count; i++) {
        const struct profile_lock_span *span = profile->sharing.timeline.items[i];
        if (span->start_ns > op->last_try_ns && span->start_ns < first_ns &&
            descends_from(profile, profile_process(profile, span->process), script))
            first_ns = span->start_ns;
    }
    return first_ns;
}

static void end_wait_at(struct profile *profile, int64_t process, int64_t end_ns)
{
    struct profile_sharing *sharing = &profile->sharing;
    for (size_t i = 0; i < sharing->timeline.count; i++) {
        struct profile_lock_span *span = sharing->timeline.items[i];
        if (span->process != process || !span->unfinished || lock_span_is_hold(span) ||
            span->start_ns > end_ns || lock_span_end_ns(span) < end_ns)
            continue;
        int64_t cut_ns = lock_span_end_ns(span) - end_ns;
        span->duration_ns -= cut_ns;
        span->unfinished = false;
        struct profile_wait wait = {span->lock,   span->path, process,        PROFILE_NULL,
                                    span->reason, -cut_ns,    span->resource, span->device_uuid};
        shape_add(profile->pool, &sharing->waits, &wait_shape, &wait);
        struct profile_lock *lock =
            shape_find(&sharing->locks, &lock_shape, &(struct profile_lock){.path = span->path});
        if (lock)
            lock->wait_ns -= cut_ns;
    }
}

/*
 * A script learns that its `flock` got the lock only when that child exits, perhaps hours later,
 * and its record shows an unfinished op until then. Drops those that a child has since continued.
 */
void sharing_join_ops(struct profile *profile)
{
    struct profile_sharing *sharing = &profile->sharing;
    size_t kept = 0;
    for (size_t i = 0; i < sharing->unfinished.count; i++) {
        struct profile_unfinished_op *op = sharing->unfinished.items[i];
        int64_t end_ns = op->by_children && op->path ? taken_over_ns(profile, op) : INT64_MAX;
        if (end_ns == INT64_MAX) {
            sharing->unfinished.items[kept++] = op;
            continue;
        }
        end_wait_at(profile, op->process, end_ns);
        sharing->ops--;
        sharing->unfinished_ops--;
    }
    sharing->unfinished.count = kept;
}

/* The waits of a script's `flock -w` are in that child's record. */
static bool belongs_to(const struct profile *profile, const struct profile_lock_span *wait,
                       const struct profile_unfinished_op *op)
{
    if (wait->process == op->process)
        return wait->tid == op->tid;
    const struct profile_process *script = profile_process(profile, op->process);
    return op->by_children && script &&
           descends_from(profile, profile_process(profile, wait->process), script);
}

/* The timeline is sorted by start, so the last match is the latest. */
static void name_last_holders(struct profile *profile)
{
    struct profile_sharing *sharing = &profile->sharing;
    for (size_t i = 0; i < sharing->unfinished.count; i++) {
        struct profile_unfinished_op *op = sharing->unfinished.items[i];
        int64_t end_epoch_ns = profile_sum(op->start_epoch_ns, op->total_ns);
        for (size_t at = 0; at < sharing->timeline.count; at++) {
            const struct profile_lock_span *span = sharing->timeline.items[at];
            if (span->holder != PROFILE_NULL && span->start_epoch_ns >= op->start_epoch_ns &&
                span->start_epoch_ns <= end_epoch_ns && sharing_same_text(span->path, op->path) &&
                belongs_to(profile, span, op))
                op->holder = span->holder;
        }
    }
}

/*
 * Shows the op's thread as waiting since the op began, and lists it first. The thread's own record
 * has only its latest sleep, and misses a wait in a raw lock call or in a child.
 */
static void mark_waiting_thread(struct profile *profile, const struct profile_unfinished_op *op)
{
    struct profile_process *process = profile_process(profile, op->process);
    for (size_t i = 0; process && i < process->threads.count; i++) {
        struct profile_thread *thread = process->threads.items[i];
        if (thread->tid != op->tid ||
            (thread->call && !sharing_same_text(thread->activity, "lock_wait")))
            continue;
        thread->activity = "lock_wait";
        thread->call = op->path ? op->path : "free VRAM";
        thread->doing = format_strings(profile->pool, "waiting for %s", thread->call);
        thread->since_epoch_ns = op->start_epoch_ns;
        if (thread->for_ns != PROFILE_NULL)
            thread->for_ns = op->total_ns;
        memmove(process->threads.items + 1, process->threads.items, i * sizeof(void *));
        process->threads.items[0] = thread;
    }
}

static int longest_op_first(const void *left, const void *right)
{
    const struct profile_unfinished_op *a = left, *b = right;
    return a->waiting != b->waiting ? b->waiting - a->waiting
                                    : sharing_order(b->total_ns, a->total_ns);
}

void sharing_finish_ops(struct profile *profile, struct pool *scratch)
{
    struct profile_sharing *sharing = &profile->sharing;
    list_sort(scratch, &sharing->unfinished, longest_op_first);
    sharing_shorten(&sharing->unfinished, MAX_UNFINISHED);
    name_last_holders(profile);
    for (size_t i = 0; i < sharing->unfinished.count; i++)
        if (((const struct profile_unfinished_op *)sharing->unfinished.items[i])->waiting)
            mark_waiting_thread(profile, sharing->unfinished.items[i]);
    if (sharing->ops < 0)
        sharing->ops = 0;
}
