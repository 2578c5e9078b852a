/* Advice on waiting for memory that others have. */
#include "report/labels/shortage.h"

#include "report/advice/rules.h"
#include "report/labels/activity.h"

/* The most that the holder had on the GPU which the wait was for; 0 if that is not known. */
static int64_t held_bytes(const struct profile *profile, const struct profile_wait *wait)
{
    int64_t most = 0;
    for (size_t i = 0; wait->device_uuid && i < profile->timeline.memory_history.count; i++) {
        const struct profile_memory_history *history = profile->timeline.memory_history.items[i];
        if (history->process == wait->holder &&
            compare_texts(history->device_uuid, wait->device_uuid) == 0)
            most = history_peak_bytes(history) > most ? history_peak_bytes(history) : most;
    }
    return most;
}

/* Over its whole life, since a holder that never launches has no span to be idle in. */
static bool is_mostly_idle(const struct profile_process *holder, const struct profile *profile)
{
    if (!holder->profiled || profile->annotations.window || holder->launches == PROFILE_NULL)
        return false;
    return holder->launches == 0 ||
           (!process_is_unfinished(holder) && activity_is_known(holder->activity) &&
            holder->activity->time.busy_ns < holder->wall_ns / 10);
}

/* Without the time that the waiters slept on after it had let go. */
static int64_t blocked_ns(const struct name_sum *holder)
{
    int64_t ns = 0;
    for (size_t i = 0; i < holder->items.count; i++) {
        const struct profile_wait *wait = holder->items.items[i];
        ns = profile_sum(ns, wait->total_ns - wait_overslept_ns(wait));
    }
    return ns;
}

static void blame_holder(const struct review *review, const struct shortage *shortage,
                         struct advice_finding *finding)
{
    struct pool *pool = review->pool;
    const struct name_sum *largest = shortage->holders.entries.items[0];
    for (size_t i = 1; i < shortage->holders.entries.count; i++)
        if (blocked_ns(shortage->holders.entries.items[i]) > blocked_ns(largest))
            largest = shortage->holders.entries.items[i];
    const struct profile_wait *wait = shortage_wait(largest);
    const struct profile_process *holder = profile_process(review->profile, wait->holder);
    struct job_names *jobs = job_names(pool, review->profile);
    int64_t bytes = held_bytes(review->profile, wait);
    bool is_idle = is_mostly_idle(holder, review->profile);
    finding->evidence = format_strings(
        pool, "%s. %s of that is due to %s%s%s.", shortage_clause(shortage, jobs),
        blocked_ns(largest) == shortage->total_ns ? "All" : format_ns(pool, blocked_ns(largest)),
        job_title(jobs, wait->holder),
        bytes > 0 ? format_strings(pool, ", with up to %s", format_bytes(pool, bytes)) : "",
        !is_idle               ? ""
        : holder->launches > 0 ? ". It kept the GPU busy for under a tenth of its life"
                               : ". It launched no kernel");
    finding->fix = is_idle ? "Have that job give its memory back while it does no GPU work, or "
                             "move one of the jobs to another GPU."
                           : "Move one of the jobs to another GPU, or make them fit together, as "
                             "with smaller batches or reservations.";
}

static bool has_died(const struct profile_process *process)
{
    return process_is_unfinished(process) ? !process_ended_by(process, END_RUNNING)
                                          : process->exit_code > 0;
}

/* Whether a wait for room in that ledger outlasted the process, and has not succeeded. */
static bool is_awaited_after(const struct profile *profile, const char *path,
                             const struct profile_process *process)
{
    for (size_t i = 0; i < profile->sharing.unfinished.count; i++) {
        const struct profile_unfinished_op *op = profile->sharing.unfinished.items[i];
        if (compare_texts(op->waiting_for, RESOURCE_ROOM) == 0 &&
            compare_texts(op->path, path) == 0 &&
            profile_sum(op->start_epoch_ns, op->total_ns / 2) >
                profile_sum(process->start_epoch_ns, process->wall_ns))
            return true;
    }
    return false;
}

/* The dead have no memory, and so no share of a wait. But a ledger may still list them. */
static void suspect_stale_entry(const struct review *review, const struct shortage *shortage,
                                struct advice_finding *finding)
{
    const struct profile *profile = review->profile;
    const struct list *holders = &shortage->holders.entries;
    int64_t bytes = holders->count ? held_bytes(profile, shortage_wait(holders->items[0])) : 0;
    const struct profile_process *suspect = NULL;
    for (size_t i = 0; i < profile->sharing.memory_spans.count; i++) {
        const struct profile_memory_span *span = profile->sharing.memory_spans.items[i];
        const struct profile_process *process = profile_process(profile, span->process);
        if (process && memory_span_is(span, MEMORY_RESERVED) && span->bytes > bytes &&
            has_died(process) &&
            profile_sum(span->start_ns, span->duration_ns) >= process->last_ns &&
            is_awaited_after(profile, span->path, process)) {
            suspect = process;
            bytes = span->bytes;
        }
    }
    if (!suspect)
        return;
    struct pool *pool = review->pool;
    finding->evidence =
        format_strings(pool, "%s. %s had died with %s reserved, which the ledger may still list.",
                       shortage_clause(shortage, job_names(pool, profile)),
                       job_title(job_names(pool, profile), suspect->id), format_bytes(pool, bytes));
    finding->fix = "Look for its entry in the ledger, and have readers drop the entries of "
                   "processes that have ended.";
}

static void advise_shorter_sleeps(struct review *review, const struct shortage *shortage)
{
    struct pool *pool = review->pool;
    if (shortage->overslept_ns < shortage->total_ns / 4 ||
        !shortage_matters(shortage, shortage->overslept_ns))
        return;
    review_add(review, (struct advice_finding){
                           .rule = "memory_poll_interval",
                           .title = "A waiter sleeps on after memory is free",
                           .evidence = format_strings(
                               pool, "%s. For %s of that, enough was already free.",
                               shortage_clause(shortage, job_names(pool, review->profile)),
                               format_ns(pool, shortage->overslept_ns)),
                           .fix = "Poll more often, or put a lower cap on the back-off.",
                           .at_stake_ns = shortage->overslept_ns,
                       });
}

void advise_memory_wait(struct review *review)
{
    struct pool *pool = review->pool;
    struct shortage shortage = shortage_of(pool, review->profile);
    advise_shorter_sleeps(review, &shortage);
    int64_t at_stake_ns = shortage.total_ns - shortage.overslept_ns;
    if (!shortage_matters(&shortage, at_stake_ns))
        return;
    struct advice_finding finding = {
        .rule = "waits_for_memory",
        .title = "Work waits for GPU memory",
        .at_stake_ns = at_stake_ns,
    };
    int64_t unknown_ns = 0;
    for (size_t i = 0; i < shortage.reasons.entries.count; i++)
        unknown_ns = profile_sum(unknown_ns,
                                 ((const struct name_sum *)shortage.reasons.entries.items[i])->sum);
    if (shortage.holders.entries.count > 0 && unknown_ns <= shortage.total_ns / 2) {
        blame_holder(review, &shortage, &finding);
    } else {
        finding.evidence =
            format_strings(pool, "%s. For %s of that, it is not known who had the memory.",
                           shortage_clause(&shortage, job_names(pool, review->profile)),
                           unknown_ns == shortage.total_ns ? "all" : format_ns(pool, unknown_ns));
        finding.fix = "Find the holder: run nvidia-smi on the host during the wait, or record all "
                      "of the GPU's jobs in one folder (GPUPROF_DIR).";
    }
    suspect_stale_entry(review, &shortage, &finding);
    review_add(review, finding);
}
