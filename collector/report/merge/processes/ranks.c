#include "report/merge/processes/ranks.h"

#include "base/numbers.h"
#include "report/labels/ranks.h"
#include "report/merge/processes/job_names.h"
#include "report/merge/processes/lateness.h"
#include "report/merge/processes/rank_groups.h"

static int compare_worlds(const struct profile_process *a, const struct profile_process *b)
{
    int order = compare_texts(a->launcher_job, b->launcher_job);
    return order ? order : compare_numbers(a->world_size, b->world_size);
}

static int by_world_and_rank(const void *left, const void *right)
{
    const struct profile_process *a = left, *b = right;
    int order = compare_worlds(a, b);
    order = order ? order : compare_numbers(a->rank, b->rank);
    return order ? order : compare_numbers(a->start_epoch_ns, b->start_epoch_ns);
}

/*
 * Whether `later` represents the rank better than `best`. Helper processes inherit a rank's
 * variables, so the one with more launches wins. A restart replaces the process before it.
 */
static bool speaks_better(const struct profile_process *later, const struct profile_process *best)
{
    bool is_restart = process_compare_clocks(later, best) == 0 && later->start_ns >= best->last_ns;
    return process_launches(later) > process_launches(best) ||
           (is_restart && (process_launches(later) > 0 || process_launches(best) == 0));
}

/* `processes` represent the ranks, and are sorted by rank number. */
static void add_world(struct profile *profile, const struct list *processes)
{
    struct pool *pool = profile->pool;
    const struct profile_process *last = processes->items[processes->count - 1];
    struct profile_world *world = shape_new(pool, &world_shape);
    world->launcher_job = last->launcher_job;
    world->size = last->world_size > last->rank ? last->world_size : last->rank + 1;
    world->present = (int64_t)processes->count;
    if (world->size < 2 || (world->present < 2 && !profile->job.is_whole))
        return;

    int64_t next = 0;
    for (size_t i = 0; i < processes->count; i++) {
        const struct profile_process *process = processes->items[i];
        if (process->rank > next && profile->job.is_whole)
            rank_ranges_add(pool, &world->missing, next, process->rank - 1);
        next = process->rank + 1;
    }
    if (next < world->size && profile->job.is_whole)
        rank_ranges_add(pool, &world->missing, next, world->size - 1);
    world->missing_label = rank_ranges_label(pool, &world->missing);
    world->late = find_late_ranks(pool, processes);
    add_rank_groups(pool, world, processes);
    list_append(pool, &profile->job.worlds, world);
}

void group_ranks(struct profile *profile)
{
    struct pool *pool = profile->pool;
    struct list processes = {0}, ranks = {0};
    for (size_t i = 0; i < profile->job.processes.count; i++) {
        struct profile_process *process = profile->job.processes.items[i];
        if (process->profiled && process->summed <= 0 && process->rank >= 0 &&
            process->rank <= INT32_MAX)
            list_append(pool, &processes, process);
    }
    list_sort(pool, &processes, by_world_and_rank);
    if (complete_job_names(pool, &processes))
        list_sort(pool, &processes, by_world_and_rank);

    profile->job.worlds = (struct list){0};
    for (size_t i = 0; i < processes.count; i++) {
        struct profile_process *process = processes.items[i];
        const struct profile_process *best = ranks.count ? ranks.items[ranks.count - 1] : NULL;
        if (!best || best->rank != process->rank)
            list_append(pool, &ranks, process);
        else if (speaks_better(process, best))
            ranks.items[ranks.count - 1] = process;
        if (i + 1 == processes.count || compare_worlds(process, processes.items[i + 1]) != 0) {
            add_world(profile, &ranks);
            ranks = (struct list){0};
        }
    }
}
