/*
 * Decides, by what the processes around it did, whether VRAM polling was a wait where its own
 * record could not tell. docs/waits.md gives the rules.
 */
#include "base/waits/evidence.h"
#include "report/merge/history/history.h"
#include "report/merge/sharing/ops.h"

enum { MAX_DEPTH = 8 };

/* A job that starts within so long before or after a poller was started together with it. */
#define TOGETHER_BEFORE_NS INT64_C(5000000)
#define TOGETHER_AFTER_NS INT64_C(5000000000)
/* Processes that one signal ends are seen to die within so long of each other. */
#define SAME_SIGNAL_NS INT64_C(100000000)

static bool is_child(const struct profile_process *child, const struct profile_process *parent)
{
    return child->parent_pid != PROFILE_NULL && child->parent_pid == parent->pid &&
           child->pid_namespace == parent->pid_namespace && processes_share_host(child, parent);
}

static const struct profile_process *parent_of(const struct profile *profile,
                                               const struct profile_process *child)
{
    for (size_t i = 0; i < profile->job.processes.count; i++)
        if (is_child(child, profile->job.processes.items[i]))
            return profile->job.processes.items[i];
    return NULL;
}

static bool descends_from(const struct profile *profile, const struct profile_process *process,
                          const struct profile_process *ancestor)
{
    for (unsigned depth = 0; process && ancestor && depth < MAX_DEPTH; depth++) {
        if (is_child(process, ancestor))
            return true;
        process = parent_of(profile, process);
    }
    return false;
}

static bool had_memory_by(const struct profile *profile, const struct profile_process *process,
                          int64_t instant_ns)
{
    const struct list *spans = &profile->sharing.memory_spans;
    for (size_t i = 0; i < spans->count; i++) {
        const struct profile_memory_span *span = spans->items[i];
        if (span->process == process->id && span->start_ns <= instant_ns &&
            memory_span_is_own(span))
            return true;
    }
    return false;
}

/* A poller, and what the other processes of its job did with the GPU. */
struct company {
    const struct profile *profile;
    const struct profile_unfinished_op *op;
    const struct profile_process *poller;
    bool has_given_up;

    bool was_started;      /* one began after the last query, started by it or by its script */
    bool was_watched;      /* one was what it watched */
    int64_t peers_last_ns; /* the end of the last one that it may have watched; or 0 */
};

/* Whether `other` is what the poller waited for in vain. */
static bool was_in_the_way(const struct company *company, const struct profile_process *other)
{
    const struct profile_unfinished_op *op = company->op;
    int64_t last_ns =
        profile_sum(other->last_ns, process_is_unfinished(other) ? SAME_SIGNAL_NS : 0);
    return op->doubt->has_failed && last_ns >= profile_sum(op->doubt->start_ns, op->total_ns) &&
           (company->has_given_up || had_memory_by(company->profile, other, op->doubt->start_ns));
}

static void meet(struct company *company, const struct profile_process *other)
{
    const struct profile_unfinished_op *op = company->op;
    const struct profile_process *poller = company->poller;
    if (other == poller || !other->profiled || (other->launches <= 0 && other->peak_bytes <= 0) ||
        other->last_ns < op->doubt->start_ns || !processes_share_host(other, poller))
        return;
    bool is_sibling = other->parent_pid != PROFILE_NULL && other->parent_pid == poller->parent_pid;
    bool is_below = descends_from(company->profile, other, poller);
    if (other->start_ns > op->last_try_ns) {
        bool is_next = other->start_ns - op->last_try_ns < (int64_t)waiter_patience_ns(WAITER_BUSY);
        company->was_started |= is_next && !op->doubt->has_failed &&
                                !process_is_unfinished(poller) && (is_sibling || is_below);
        return;
    }
    bool is_above = descends_from(company->profile, poller, other);
    if (!is_above && !is_below && !is_sibling && !sharing_same_text(other->run_id, poller->run_id))
        return;
    int64_t later_ns = other->start_ns - poller->start_ns;
    bool came_together = is_sibling && op->doubt->by_children && later_ns > -TOGETHER_BEFORE_NS &&
                         later_ns < TOGETHER_AFTER_NS &&
                         !had_memory_by(company->profile, other, poller->start_ns);
    if (!company->has_given_up)
        company->was_watched |=
            op->doubt->is_unread || came_together || (is_above && other->launches > 0);
    if (was_in_the_way(company, other))
        return;
    company->was_watched |= is_above || is_below;
    if (other->last_ns > company->peers_last_ns)
        company->peers_last_ns = other->last_ns;
}

static enum poll_verdict judge(const struct profile *profile,
                               const struct profile_unfinished_op *op)
{
    const struct profile_doubt *doubt = op->doubt;
    const struct profile_process *poller = profile_process(profile, op->process);
    if (!poller || poller->summed)
        return doubt->is_likely ? POLL_WAITED : POLL_UNKNOWN;
    struct company company = {profile, op, poller,
                              .has_given_up = doubt->has_failed && doubt->is_likely &&
                                              !op->waiting && poller->exit_code > 0};
    for (size_t i = 0; i < profile->job.processes.count; i++)
        meet(&company, profile->job.processes.items[i]);
    /* The job ended, and took its monitor with it. */
    int64_t end_ns = company.peers_last_ns;
    bool was_dismissed =
        end_ns && doubt->has_failed && !company.has_given_up && end_ns < poller->last_ns &&
        op->last_try_ns < profile_sum(end_ns, profile_sum(doubt->poll_ns, doubt->poll_ns));
    if (company.was_watched || was_dismissed)
        return POLL_WATCHED;
    return doubt->is_likely || company.was_started ? POLL_WAITED : POLL_UNKNOWN;
}

static void count_wait(struct profile *profile, const struct profile_unfinished_op *op)
{
    const struct profile_doubt *doubt = op->doubt;
    struct profile_sharing *sharing = &profile->sharing;
    for (size_t i = 0; i < sharing->timeline.count; i++)
        if (lock_span_is_doubted(sharing->timeline.items[i], op))
            history_add_wait(profile, sharing->timeline.items[i]);
    sharing->ops = profile_sum(sharing->ops, doubt->ops);
    sharing->unfinished_ops = profile_sum(sharing->unfinished_ops, doubt->has_failed);
    shape_merge(profile->pool, &duration_shape, &sharing->phases.of[PHASE_WAIT_POLL].duration,
                &doubt->polls);
}

static void withdraw_wait(struct profile *profile, const struct profile_unfinished_op *op)
{
    struct list *timeline = &profile->sharing.timeline;
    size_t kept = 0;
    for (size_t i = 0; i < timeline->count; i++) {
        struct profile_lock_span *span = timeline->items[i];
        if (lock_span_is_doubted(span, op))
            sharing_charge(profile, span, -span->duration_ns);
        else
            timeline->items[kept++] = span;
    }
    sharing_shorten(timeline, kept);
}

void sharing_join_ops(struct profile *profile)
{
    struct list *unfinished = &profile->sharing.unfinished;
    size_t kept = 0;
    for (size_t i = 0; i < unfinished->count; i++) {
        struct profile_unfinished_op *op = unfinished->items[i];
        enum poll_verdict verdict = op->doubt ? judge(profile, op) : POLL_WAITED;
        if (verdict == POLL_UNKNOWN)
            profile_miss(profile, POLL_UNKNOWN_TEXT, 1, false);
        if (verdict != POLL_WAITED)
            withdraw_wait(profile, op);
        else if (op->doubt)
            count_wait(profile, op);
        if (verdict == POLL_WAITED && (!op->doubt || op->doubt->has_failed))
            unfinished->items[kept++] = op;
        op->doubt = NULL;
    }
    sharing_shorten(unfinished, kept);
}
