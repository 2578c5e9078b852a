#include "command/cli/top/state.h"

#include <math.h>
#include <stdlib.h>

/* A process that has made a call within this time is taken to go on as before. */
#define QUIET_S 1.0
/* A rate between two looks that are closer than this is too coarse for a job with long steps. */
#define STEADY_LOOK_S 0.9
/* A launch rate below this part of the earlier one has fallen. */
#define FALLEN 0.6

static double start_s(const struct top_process *process)
{
    return seconds_of(process->row->start_epoch_ns);
}

static bool is_in_call(const struct top_process *process)
{
    const struct profile_thread *thread = top_thread(process);
    return process_ended_by(process->row, END_RUNNING) && thread && thread_is_in_call(thread) &&
           compare_texts(thread->activity, "lock_wait") != 0;
}

/* NVML's utilisation at a second, where that can only be this process's; else NAN. */
static double seen_from_outside(const struct top_use *use, size_t second)
{
    const struct top_gpu *gpu = use->gpu;
    double value = gpu && gpu->is_nvml_seeing ? gpu->utilisation.at[second] : NAN;
    return value == 0 || (gpu && gpu->users == 1) ? value : NAN;
}

static bool is_seen_idle(const struct top_process *process)
{
    for (size_t i = 0; i < process->uses.count; i++)
        if (seen_from_outside(process->uses.items[i], 0) != 0)
            return false;
    return process->uses.count > 0;
}

/* A record learns of the GPU's progress only in its program's calls. */
static bool may_have_work(const struct top_process *process, const struct top_process *earlier)
{
    double quiet_s = process->read_s - process->call_s;
    if (!process->end_s && process_ended_by(process->row, END_UNKNOWN))
        return true;
    if (process->end_s || is_in_call(process) || quiet_s >= process->backlog_s)
        return false;
    if (quiet_s < QUIET_S)
        return true;
    bool was_seen_to_end = earlier && !process->has_new_calls && !earlier->may_have_work;
    return !was_seen_to_end && !is_seen_idle(process);
}

/* The present is the last whole second and what has followed it, up to what the record knows. */
static struct pace pace_now(const struct top_process *process, const struct top_use *use,
                            double until_s)
{
    double from_s = fmax(floor(until_s) - 1, start_s(process));
    return pace_between(&use->steps, fmin(from_s, until_s - 1e-3), until_s);
}

static void trace_use(struct top_process *process, struct top_use *use, double now_s)
{
    double until_s = process->end_s ? now_s : process->read_s;
    bool is_silent = process->may_have_work && until_s - process->call_s >= QUIET_S;
    for (size_t i = 0; i < TRAIL_SECONDS; i++) {
        double from_s = floor(now_s) - (double)i;
        struct pace pace =
            i ? pace_between(&use->steps, from_s, from_s + 1) : pace_now(process, use, until_s);
        if (i == 0 && process->may_have_work && !is_silent)
            pace.busy = pace_now(process, use, process->call_s).busy;
        if (!process->has_history)
            pace.busy = pace.launches = from_s + 1 > start_s(process) ? NAN : 0;
        else if (is_silent && !isnan(pace.busy) && from_s + 1 > process->call_s)
            pace.busy = seen_from_outside(use, i);
        use->busy.at[i] = pace.busy > 1 ? 1 : pace.busy;
        if (!isnan(process->busy.at[i]) && !(use->busy.at[i] <= process->busy.at[i]))
            process->busy.at[i] = use->busy.at[i];
        process->launches.at[i] += pace.launches;
    }
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median second with launches: before its kernel slowed down, or else in the last minute. */
static double usual_launches(const struct top_process *process, double now_s)
{
    enum { FEWEST_SECONDS = 3 };
    double rates[TRAIL_SECONDS],
        until_s = floor(process->slow ? process->slow->slow_since_s : now_s);
    size_t count = 0;
    for (size_t i = 0; i < TRAIL_SECONDS && until_s - (double)i - 1 >= start_s(process); i++) {
        rates[count] = 0;
        for (size_t at = 0; at < process->uses.count; at++)
            rates[count] += pace_between(&((const struct top_use *)process->uses.items[at])->steps,
                                         until_s - (double)i - 1, until_s - (double)i)
                                .launches;
        count += rates[count] > 0;
    }
    qsort(rates, count, sizeof *rates, ascending);
    return count >= (process->slow ? 1 : FEWEST_SECONDS) ? rates[count / 2] : NAN;
}

bool has_slowed_since(const struct top_process *process, double since_s)
{
    for (size_t i = 0; i < process->tallies.count; i++)
        if (((const struct top_tally *)process->tallies.items[i])->slow_since_s > since_s)
            return true;
    return false;
}

double launch_rate(const struct top_process *process, const struct top_process *earlier)
{
    double passed_s = earlier ? process->read_s - earlier->read_s : 0, rate = 0;
    /* The history cannot tell the rate just after a slowdown from that just before it. */
    if (earlier && passed_s > 0 && process->row->launches >= earlier->row->launches &&
        (passed_s >= STEADY_LOOK_S || !process->has_history ||
         has_slowed_since(process, floor(process->read_s) - 1)))
        return (double)(process->row->launches - earlier->row->launches) / passed_s;
    for (size_t i = 0; i < process->uses.count; i++)
        rate += pace_now(process, process->uses.items[i], process->read_s).launches;
    return process->has_history ? rate : NAN;
}

static void find_rate(struct top_process *process, const struct top_process *earlier, double now_s)
{
    double *rate = process->launches.at;
    *rate = launch_rate(process, earlier);
    double usual = process->has_history ? usual_launches(process, now_s) : NAN;
    process->earlier_launches = *rate > 0 && *rate < FALLEN * usual ? usual : NAN;
}

static double idle_s(const struct top_process *process)
{
    if (is_in_call(process))
        return 0;
    /* A history has only the second of the work. A call may have been for something else. */
    double last_s = process->has_history && !process->has_new_calls
                        ? fmin(process->work_s, process->call_s)
                        : process->call_s;
    return fmax(process->read_s - fmax(last_s, start_s(process)), 0);
}

void state_find(struct top_process *process, const struct top_process *earlier, double now_s)
{
    process->earlier_launches = NAN;
    if (!process->row->profiled) {
        process->launches = trail_all(NAN);
        for (size_t i = 0; i < TRAIL_SECONDS; i++)
            process->busy.at[i] = seen_from_outside(process->uses.items[0], i);
        return;
    }
    process->has_new_calls = earlier && earlier->calls != process->calls;
    process->may_have_work = may_have_work(process, earlier);
    process->busy = process->launches = trail_all(process->has_history ? 0 : NAN);
    for (size_t i = 0; i < process->uses.count; i++)
        trace_use(process, process->uses.items[i], now_s);
    if (process->end_s || process->is_stub)
        return;
    find_rate(process, earlier, now_s);
    process->idle_s = idle_s(process);
}
