/* Computed over all processes: the job's wall time, its ranks, and whose counts are incomplete. */

#include "base/numbers.h"
#include "record/process.h"
#include "report/merge/parts.h"
#include "report/merge/processes/dismissal.h"
#include "report/merge/processes/ranks.h"
#include "report/merge/processes/stack_places.h"

enum loss { LOSS_KILLED, LOSS_RUNNING, LOSS_UNKNOWN, LOSS_RANKS, LOSS_ACTIVITY, LOSS_COUNT };

static const char *const losses[LOSS_COUNT] = {
    [LOSS_KILLED] = "processes that were killed (counted up to their death)",
    [LOSS_RUNNING] = "processes that were still running (counted so far)",
    [LOSS_UNKNOWN] = "processes whose end is unknown (counted so far)",
    [LOSS_RANKS] = "ranks that left no record",
    [LOSS_ACTIVITY] = "processes that launched work, but are not in the busy and idle time",
};

static int by_clock_and_pid(const void *left, const void *right)
{
    const struct profile_process *a = left, *b = right;
    int order = process_compare_clocks(a, b);
    order = order ? order : compare_numbers(a->pid_namespace, b->pid_namespace);
    return order ? order : compare_numbers(a->pid, b->pid);
}

/* The clocks of two hosts may disagree, so each host's span is taken by its own. */
static int64_t longest_span_ns(const struct list *sorted)
{
    int64_t longest_ns = 0, first_ns = INT64_MAX, last_ns = 0;
    for (size_t i = 0; i < sorted->count; i++) {
        const struct profile_process *process = sorted->items[i];
        if (i > 0 && process_compare_clocks(process, sorted->items[i - 1]) != 0) {
            first_ns = INT64_MAX;
            last_ns = 0;
        }
        if (process->start_ns < 0)
            continue;
        first_ns = process->start_ns < first_ns ? process->start_ns : first_ns;
        last_ns = process->last_ns > last_ns ? process->last_ns : last_ns;
        longest_ns = last_ns - first_ns > longest_ns ? last_ns - first_ns : longest_ns;
    }
    return longest_ns;
}

static bool parent_succeeded(const struct list *sorted, const struct profile_process *child)
{
    struct profile_process wanted = *child;
    wanted.pid = child->parent_pid;
    size_t low = 0;
    for (size_t high = sorted->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (by_clock_and_pid(sorted->items[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < sorted->count && by_clock_and_pid(sorted->items[low], &wanted) == 0; low++) {
        const struct profile_process *parent = sorted->items[low];
        if (parent->exit_code == 0 && parent->summed <= 0 && parent->last_ns >= child->start_ns)
            return true;
    }
    return false;
}

bool dismissal_rests_on_parent(const struct profile_process *process)
{
    const struct profile_thread *thread = process->threads.count ? process->threads.items[0] : NULL;
    return process_ended_by(process, END_SIGNAL) && !process->dismissed &&
           (process->signal == PROFILE_NULL ||
            (process->signal != SIGKILL && signal_may_dismiss(process->signal))) &&
           (!thread || !thread_is_in_call(thread));
}

static struct list sorted_by_pid(struct profile *profile)
{
    struct list sorted = {0};
    for (size_t i = 0; i < profile->job.processes.count; i++)
        if (profile_process(profile, (int64_t)i)->profiled)
            list_append(profile->pool, &sorted, profile->job.processes.items[i]);
    list_sort(profile->pool, &sorted, by_clock_and_pid);
    return sorted;
}

static void dismiss_among(const struct list *sorted)
{
    for (size_t i = 0; i < sorted->count; i++) {
        struct profile_process *process = sorted->items[i];
        process->dismissed |=
            dismissal_rests_on_parent(process) && parent_succeeded(sorted, process);
    }
}

void dismiss_by_parents(struct profile *profile)
{
    struct list sorted = sorted_by_pid(profile);
    dismiss_among(&sorted);
}

/* Replaces the `losses` entries under `missed`: merging profiles makes their counts stale. */
static void replace_losses(struct profile *profile, const int64_t counts[LOSS_COUNT])
{
    struct list before = profile->missed;
    profile->missed = (struct list){0};
    for (size_t i = 0; i < LOSS_COUNT; i++)
        if (counts[i])
            profile_miss(profile, losses[i], counts[i], i != LOSS_ACTIVITY);
    for (size_t i = 0; i < before.count; i++) {
        const struct profile_missed *missed = before.items[i];
        bool is_loss = false;
        for (size_t loss = 0; loss < LOSS_COUNT; loss++)
            is_loss |= compare_texts(missed->what, losses[loss]) == 0;
        if (!is_loss)
            profile_miss(profile, missed->what, missed->count, missed->incomplete);
    }
}

void finish_processes(struct profile *profile)
{
    struct list sorted = sorted_by_pid(profile);
    dismiss_among(&sorted);

    int64_t span_ns = longest_span_ns(&sorted);
    if (span_ns > profile->wall_ns)
        profile->wall_ns = span_ns;

    int64_t counts[LOSS_COUNT] = {0};
    for (size_t i = 0; i < sorted.count; i++) {
        const struct profile_process *process = sorted.items[i];
        if (profile->cuda.activity && process_lacks_activity(process))
            counts[LOSS_ACTIVITY] = profile_sum(counts[LOSS_ACTIVITY], processes_in_row(process));
        if (!process_is_unfinished(process) || process->dismissed)
            continue;
        enum loss loss = process_ended_by(process, END_SIGNAL)    ? LOSS_KILLED
                         : process_ended_by(process, END_RUNNING) ? LOSS_RUNNING
                                                                  : LOSS_UNKNOWN;
        counts[loss] = profile_sum(counts[loss], processes_in_row(process));
    }

    number_stack_places(profile);
    group_ranks(profile);
    for (size_t i = 0; i < profile->job.worlds.count; i++) {
        const struct profile_world *world = profile->job.worlds.items[i];
        if (world->missing.count)
            counts[LOSS_RANKS] = profile_sum(counts[LOSS_RANKS], world->size - world->present);
    }
    replace_losses(profile, counts);
}
