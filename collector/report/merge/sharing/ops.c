#include "report/merge/sharing/ops.h"

#include <string.h>

#include "report/labels/units.h"
#include "report/merge/sharing/locks.h"

enum { MAX_UNFINISHED = 2048 };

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
                span->start_epoch_ns <= end_epoch_ns && span->process == op->process &&
                span->tid == op->tid && sharing_same_text(span->resource, op->waiting_for) &&
                (!op->path || sharing_same_text(span->path, op->path)))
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
        thread->doing = format_strings(
            profile->pool, "waiting for %s%s",
            sharing_same_text(op->waiting_for, RESOURCE_ROOM) ? "room in " : "", thread->call);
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
                                    : compare_numbers(b->total_ns, a->total_ns);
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
