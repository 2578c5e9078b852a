#include "command/gate/side.h"

#include <inttypes.h>
#include <strings.h>

#include "command/gate/tenant_waits.h"
#include "command/os/printf.h"

void side_add(struct pool *pool, struct side *side, struct profile *profile)
{
    list_append(pool, &side->profiles, profile);
    const struct list *runs = &profile->series.runs;
    for (size_t i = 0; i < runs->count; i++)
        if (runs->count > 1 && ((struct profile_run *)runs->items[i])->measured)
            list_append(pool, &side->runs, runs->items[i]);
    if (runs->count > 1)
        return;

    /*
     * A single run is read from the profile's top level, not from `runs`: the top level is what
     * people read, and what they edit in a baseline.
     */
    struct profile_run *run = shape_new(pool, &run_shape);
    run->measured = true;
    run->wall_ns = profile->wall_ns;
    if (runs->count == 1)
        *run = *(struct profile_run *)runs->items[0];
    if (!run->measured)
        return;
    if (run->tenant_wait_ns == PROFILE_NULL && profile->sharing.waits.count > 0)
        run->tenant_wait_ns = tenant_wait_ns(profile);
    run->cuda = profile->cuda;
    run->sharing = profile->sharing;
    run->annotations = profile->annotations;
    list_append(pool, &side->runs, run);
}

bool cuda_has_work(const struct profile_cuda *cuda)
{
    const struct profile_totals *totals = &cuda->totals;
    return totals->launches > 0 || totals->captured_launches > 0 || totals->graph_launches > 0 ||
           totals->syncs > 0 || totals->implicit_syncs > 0 || totals->copies > 0 ||
           totals->memsets > 0 || totals->allocs > 0 || cuda->pinned.allocs > 0;
}

bool side_has_gpu_work(const struct side *side)
{
    for (size_t i = 0; i < side->runs.count; i++)
        if (cuda_has_work(&((struct profile_run *)side->runs.items[i])->cuda))
            return true;
    return false;
}

bool side_has_untimeable_launches(const struct side *side)
{
    for (size_t i = 0; i < side->runs.count; i++)
        if (((struct profile_run *)side->runs.items[i])->cuda.totals.untimeable_launches > 0)
            return true;
    return false;
}

double side_unawaited_launches(const struct side *side)
{
    double most = 0;
    for (size_t p = 0; p < side->profiles.count; p++) {
        const struct list *rows = &((struct profile *)side->profiles.items[p])->job.processes;
        double sum = 0;
        for (size_t i = 0; i < rows->count; i++)
            sum += profile_or_zero(((struct profile_process *)rows->items[i])->unawaited_launches);
        most = sum > most ? sum : most;
    }
    return most;
}

static bool is_empty(const struct profile_run *run)
{
    return !cuda_has_work(&run->cuda) && sharing_is_idle(&run->sharing) &&
           run->annotations.regions.count == 0 && run->annotations.counters.count == 0;
}

static bool is_word(const char *text, const char *word)
{
    return text && strcasecmp(text, word) == 0;
}

static const char *why_series_failed(struct pool *pool, const struct profile *profile)
{
    const struct profile_summary *summary = profile->series.summary;
    if (profile->job.stopped)
        return pool_printf(pool, "is of a job that failed: it was ended after a %s",
                           profile->job.stopped);
    if (summary && is_word(summary->stopped, STOPPED_RESET_FAILED))
        return "is of a series that stopped early, because a reset failed";
    if (summary && is_word(summary->stopped, STOPPED_INPUT))
        return "is of a series that stopped early, because its input could not be replayed";
    if (summary && is_word(summary->stopped, STOPPED_INTERRUPTED))
        return "is of a series that was interrupted";
    for (size_t i = 0; i < profile->series.runs.count; i++) {
        const struct profile_run *run = profile->series.runs.items[i];
        if (run->exit_code == PROFILE_NULL)
            return pool_printf(pool, "is of a program that failed: run %zu did not start", i + 1);
        if (run->exit_code != 0)
            return pool_printf(pool,
                               "is of a program that failed: run %" PRId64 " exited with %" PRId64,
                               run->number > 0 ? run->number : (int64_t)i + 1, run->exit_code);
    }
    return NULL;
}

static uint64_t process_key(const struct profile_process *process, int64_t pid)
{
    uint64_t key = (uint64_t)pid;
    for (const char *at = process->host; at && *at; at++)
        key = key * 1000003 + (unsigned char)*at;
    return key;
}

/* With no run's exit code to go by, the job has failed if a process with no profiled parent has. */
static const char *why_processes_failed(struct pool *pool, const struct list *processes)
{
    struct index by_pid = {0};
    for (size_t i = 0; i < processes->count; i++) {
        struct profile_process *process = processes->items[i];
        uint64_t key = process_key(process, process->pid);
        if (process->profiled && process->summed <= 0 && !index_find(&by_pid, key, NULL, NULL))
            index_add(pool, &by_pid, key, process);
    }
    for (size_t i = 0; i < processes->count; i++) {
        const struct profile_process *process = processes->items[i];
        if (process->profiled && is_word(process->end, END_RUNNING))
            return pool_printf(pool, "is incomplete: process %" PRId64 " was still running",
                               process->pid);
        if (!process->profiled ||
            index_find(&by_pid, process_key(process, process->parent_pid), NULL, NULL))
            continue;
        if (is_word(process->end, END_SIGNAL) || is_word(process->end, END_UNKNOWN))
            return pool_printf(
                pool,
                "is of a program that failed: process %" PRId64
                " was killed (if the job succeeded all the same, `gpuprof run --json` "
                "records that)",
                process->pid);
        if (process->exit_code != PROFILE_NULL && process->exit_code != 0)
            return pool_printf(
                pool, "is of a program that failed: process %" PRId64 " exited with %" PRId64,
                process->pid, process->exit_code);
    }
    return NULL;
}

static const char *why_incomplete(struct pool *pool, const struct profile *profile)
{
    for (size_t i = 0; i < profile->missed.count; i++) {
        const struct profile_missed *missed = profile->missed.items[i];
        if (missed->incomplete)
            return pool_printf(pool, "is incomplete, so its counts may be too low; it missed: %s",
                               missed->what);
    }
    return NULL;
}

static const char *why_runs_unfit(struct pool *pool, const struct profile *profile)
{
    struct side side = {0};
    side_add(pool, &side, (struct profile *)profile);
    if (side.runs.count == 0)
        return "has no measured run";
    for (size_t i = 0; i < side.runs.count; i++) {
        const struct profile_run *run = side.runs.items[i];
        if (run->incomplete)
            return pool_printf(pool, "is incomplete: the counts of run %" PRId64 " may be too low",
                               run->number);
        if (is_empty(run))
            return pool_printf(
                pool,
                "is empty%s: no GPU work, lock or region was seen; `gpuprof doctor "
                "PROGRAM` may tell why",
                side.runs.count > 1 ? pool_printf(pool, " in run %" PRId64, run->number) : "");
    }
    return NULL;
}

const char *profile_why_unfit(struct pool *pool, const struct profile *profile)
{
    const char *why = why_series_failed(pool, profile);
    if (!why && profile->series.runs.count == 0)
        why = why_processes_failed(pool, &profile->job.processes);
    if (!why)
        why = why_incomplete(pool, profile);
    return why ? why : why_runs_unfit(pool, profile);
}
