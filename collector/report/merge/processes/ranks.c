#include "report/merge/processes/ranks.h"

#include <string.h>

#include "base/numbers.h"
#include "report/labels/collectives.h"
#include "report/labels/ranks.h"
#include "report/labels/units.h"
#include "report/merge/processes/job_names.h"
#include "report/merge/processes/lateness.h"

/* One rank, which may have had several processes. */
struct rank {
    const struct profile_process *process; /* the one that represents the rank */
    const char *doing;
    const char *region;
    const char *collectives;
    int64_t launches;
    int side; /* -1 or 1 if it has launched fewer or more than its peers in the same call */
    bool is_waiting;
    bool has_failed;
    bool is_done; /* it ended, and did not fail */
};

struct group {
    struct profile_rank_group *shown;
    const struct rank *first;
    struct list ranks;
};

static int64_t launches_of(const struct profile_process *process)
{
    return process->launches > 0 ? process->launches : 0;
}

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
    return launches_of(later) > launches_of(best) ||
           (is_restart && (launches_of(later) > 0 || launches_of(best) == 0));
}

static void describe(struct pool *pool, struct rank *rank)
{
    const struct profile_process *process = rank->process;
    rank->launches = launches_of(process);
    if (!process_is_unfinished(process)) {
        rank->has_failed = process->exit_code > 0;
        rank->is_done = !rank->has_failed;
        rank->doing =
            process->exit_code < 0
                ? "ended"
                : format_strings(pool, "exited with %s", format_number(pool, process->exit_code));
        return;
    }
    const struct profile_thread *thread = process->threads.count ? process->threads.items[0] : NULL;
    rank->doing = thread && thread->doing ? thread->doing : "outside CUDA";
    rank->region = thread ? thread->region : NULL;
    rank->collectives = collectives_label(pool, &process->queued, true);
    rank->is_waiting = thread && (thread->call || compare_texts(thread->activity, "host") != 0);
    rank->has_failed = process_ended_by(process, END_SIGNAL);
    if (rank->has_failed)
        rank->doing = format_strings(pool, "killed %s", rank->doing);
}

static int compare_calls(const struct rank *a, const struct rank *b)
{
    int order = strcmp(a->doing, b->doing);
    order = order ? order : compare_texts(a->region, b->region);
    return order ? order : compare_texts(a->collectives, b->collectives);
}

static int by_call_and_launches(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;
    int order = compare_calls(a, b);
    return order ? order : compare_numbers(a->launches, b->launches);
}

static int by_rank(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;
    return compare_numbers(a->process->rank, b->process->rank);
}

/*
 * Sets `side` for ranks that are in the same call, sorted by launches. If at least half have the
 * median count, any other count stands out. If not, as in a job that is making progress, only a
 * count far from the median does. Ranks that are done have each done their own share, as a
 * pipeline's stages do, so no count stands out among them.
 */
static void mark_sides(void *const *ranks, size_t count)
{
    int64_t median = ((const struct rank *)ranks[count / 2])->launches;
    size_t agreeing = 0;
    for (size_t i = 0; i < count; i++)
        agreeing += ((const struct rank *)ranks[i])->launches == median;
    int64_t tolerance = 2 * agreeing >= count ? 0 : median / 2;
    for (size_t i = 0; i < count; i++) {
        struct rank *rank = ranks[i];
        int64_t ahead = rank->launches - median;
        rank->side = rank->is_done ? 0 : (ahead > tolerance) - (-ahead > tolerance);
    }
}

static struct list ranges_of(struct pool *pool, struct list *ranks)
{
    struct list ranges = {0};
    list_sort(pool, ranks, by_rank);
    for (size_t i = 0; i < ranks->count; i++) {
        int64_t number = ((const struct rank *)ranks->items[i])->process->rank;
        rank_ranges_add(pool, &ranges, number, number);
    }
    return ranges;
}

/* `ranks` are sorted by call and launches. */
static struct list make_groups(struct pool *pool, const struct list *ranks)
{
    struct list groups = {0};
    struct group *group = NULL;
    for (size_t i = 0, call_ends = 0; i < ranks->count; i++) {
        struct rank *rank = ranks->items[i];
        bool opens_call = i == call_ends;
        if (opens_call) {
            while (call_ends < ranks->count && compare_calls(rank, ranks->items[call_ends]) == 0)
                call_ends++;
            mark_sides(ranks->items + i, call_ends - i);
        }
        if (opens_call || rank->side != group->first->side) {
            group = pool_alloc(pool, sizeof *group);
            *group = (struct group){.shown = shape_new(pool, &rank_group_shape), .first = rank};
            group->shown->min_launches = rank->launches;
            list_append(pool, &groups, group);
        }
        group->shown->max_launches = rank->launches;
        list_append(pool, &group->ranks, rank);
    }
    return groups;
}

/* Healthier first. A group that holds a job up has failed, is behind, or is not waiting. */
static int compare_health(const struct group *a, const struct group *b)
{
    int order = a->first->has_failed - b->first->has_failed;
    order = order ? order : compare_numbers(b->shown->max_launches, a->shown->max_launches);
    return order ? order : b->first->is_waiting - a->first->is_waiting;
}

static int most_usual_first(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    int order = compare_numbers((int64_t)b->ranks.count, (int64_t)a->ranks.count);
    return order ? order : compare_health(a, b);
}

static bool is_odd(const struct group *group, const struct group *usual, size_t present)
{
    if (group == usual)
        return false;
    if (2 * usual->ranks.count == present && group->ranks.count == usual->ranks.count)
        return compare_health(usual, group) < 0;
    return 2 * usual->ranks.count >= present ||
           (group->first->has_failed && !usual->first->has_failed);
}

static bool is_only_ahead(const struct group *group, const struct group *usual)
{
    return compare_calls(group->first, usual->first) == 0 && group->first->side > 0;
}

/* A rank that has merely launched more may have more to do. It is odd only if no other is. */
static void mark_odd(const struct list *groups, size_t present)
{
    const struct group *usual = groups->items[0];
    bool has_better = false;
    for (size_t i = 0; i < groups->count; i++) {
        const struct group *group = groups->items[i];
        has_better |= is_odd(group, usual, present) && !is_only_ahead(group, usual);
    }
    for (size_t i = 0; i < groups->count; i++) {
        const struct group *group = groups->items[i];
        group->shown->odd =
            is_odd(group, usual, present) && !(has_better && is_only_ahead(group, usual));
    }
}

/* In a job that moves, no two ranks have as many collectives queued. Then only their kinds count.
 */
static void sort_by_state(struct pool *pool, struct list *ranks)
{
    list_sort(pool, ranks, by_call_and_launches);
    for (size_t i = 0, first = 0; i < ranks->count; i++) {
        first = compare_calls(ranks->items[first], ranks->items[i]) == 0 ? first : i;
        if (2 * (i + 1 - first) >= ranks->count)
            return;
    }
    for (size_t i = 0; i < ranks->count; i++) {
        struct rank *rank = ranks->items[i];
        rank->collectives = collectives_label(pool, &rank->process->queued, false);
    }
    list_sort(pool, ranks, by_call_and_launches);
}

static void add_groups(struct pool *pool, struct profile_world *world, struct list *ranks)
{
    sort_by_state(pool, ranks);
    struct list groups = make_groups(pool, ranks), odd = {0};
    list_sort(pool, &groups, most_usual_first);
    mark_odd(&groups, ranks->count);
    for (size_t i = 0; i < groups.count; i++) {
        struct group *group = groups.items[i];
        struct profile_rank_group *shown = group->shown;
        shown->ranks = ranges_of(pool, &group->ranks);
        shown->label = rank_ranges_label(pool, &shown->ranks);
        shown->count = (int64_t)group->ranks.count;
        shown->process = ((const struct rank *)group->ranks.items[0])->process->id;
        shown->doing = group->first->doing;
        shown->region = group->first->region;
        shown->collectives = group->first->collectives;
        for (size_t r = 0; shown->odd && r < group->ranks.count; r++)
            list_append(pool, &odd, group->ranks.items[r]);
        list_append(pool, &world->groups, shown);
    }
    struct list odd_ranges = ranges_of(pool, &odd);
    world->odd_label = rank_ranges_label(pool, &odd_ranges);
}

/* `ranks` are sorted by rank number. */
static void add_world(struct profile *profile, struct list *ranks)
{
    struct pool *pool = profile->pool;
    const struct profile_process *last = ((struct rank *)ranks->items[ranks->count - 1])->process;
    struct profile_world *world = shape_new(pool, &world_shape);
    world->launcher_job = last->launcher_job;
    world->size = last->world_size > last->rank ? last->world_size : last->rank + 1;
    world->present = (int64_t)ranks->count;
    if (world->size < 2 || (world->present < 2 && !profile->job.is_whole))
        return;

    struct list processes = {0};
    int64_t next = 0;
    for (size_t i = 0; i < ranks->count; i++) {
        struct rank *rank = ranks->items[i];
        describe(pool, rank);
        list_append(pool, &processes, (void *)rank->process);
        if (rank->process->rank > next && profile->job.is_whole)
            rank_ranges_add(pool, &world->missing, next, rank->process->rank - 1);
        next = rank->process->rank + 1;
    }
    if (next < world->size && profile->job.is_whole)
        rank_ranges_add(pool, &world->missing, next, world->size - 1);
    world->missing_label = rank_ranges_label(pool, &world->missing);
    world->late = find_late_ranks(pool, &processes);
    add_groups(pool, world, ranks);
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
    struct rank *rank = NULL;
    for (size_t i = 0; i < processes.count; i++) {
        const struct profile_process *process = processes.items[i];
        if (!rank || rank->process->rank != process->rank) {
            rank = pool_alloc(pool, sizeof *rank);
            rank->process = process;
            list_append(pool, &ranks, rank);
        } else if (speaks_better(process, rank->process)) {
            rank->process = process;
        }
        if (i + 1 == processes.count || compare_worlds(process, processes.items[i + 1]) != 0) {
            add_world(profile, &ranks);
            ranks = (struct list){0};
            rank = NULL;
        }
    }
}
