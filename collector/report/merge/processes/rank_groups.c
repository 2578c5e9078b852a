#include "report/merge/processes/rank_groups.h"

#include <string.h>

#include "base/numbers.h"
#include "report/labels/collectives.h"
#include "report/labels/ranks.h"
#include "report/labels/units.h"
#include "report/merge/processes/rank_places.h"

/* One rank, which may have had several processes. */
struct rank {
    const struct profile_process *process; /* the one that represents the rank */
    const char *doing;
    const char *region;
    const char *collectives;
    struct rank_place place;
    uint64_t place_key; /* 0 where places do not count, or its own is unknown */
    int64_t launches;
    int side; /* -1 or 1 if it has launched fewer or more than its peers in the same call */
    bool is_waiting;
    bool has_failed;
    bool is_done;         /* it ended, and did not fail */
    bool is_odd_anywhere; /* whatever its place in the Python program */
};

struct group {
    struct profile_rank_group *shown;
    const struct rank *first;
    struct list ranks;
};

static void describe(struct pool *pool, struct rank *rank)
{
    const struct profile_process *process = rank->process;
    rank->launches = process_launches(process);
    rank->place = rank_place_of(process);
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
    rank->is_waiting = thread && thread_is_in_call(thread);
    rank->has_failed = process_ended_by(process, END_SIGNAL);
    if (rank->has_failed)
        rank->doing = format_strings(pool, "killed %s", rank->doing);
}

static int compare_calls(const struct rank *a, const struct rank *b)
{
    int order = strcmp(a->doing, b->doing);
    order = order ? order : compare_texts(a->region, b->region);
    order = order ? order : compare_numbers((int64_t)a->place_key, (int64_t)b->place_key);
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

static struct list marked_groups(struct pool *pool, const struct list *ranks)
{
    struct list groups = make_groups(pool, ranks);
    list_sort(pool, &groups, most_usual_first);
    mark_odd(&groups, ranks->count);
    return groups;
}

/* Ranks in the same call are told apart by stacks or by lines, if most of them have those. */
static void set_place_keys(void *const *ranks, size_t count)
{
    size_t with_stack = 0, with_line = 0;
    for (size_t i = 0; i < count; i++) {
        with_stack += ((const struct rank *)ranks[i])->place.stack != PROFILE_NULL;
        with_line += ((const struct rank *)ranks[i])->place.line != NULL;
    }
    for (size_t i = 0; i < count && (2 * with_stack > count || 2 * with_line > count); i++) {
        struct rank *rank = ranks[i];
        rank->place_key = rank_place_key(rank->place, 2 * with_stack > count);
    }
}

static void sort_by_place(struct pool *pool, struct list *ranks)
{
    for (size_t first = 0, end = 0; first < ranks->count; first = end) {
        while (end < ranks->count && compare_calls(ranks->items[first], ranks->items[end]) == 0)
            end++;
        set_place_keys(ranks->items + first, end - first);
    }
    list_sort(pool, ranks, by_call_and_launches);
}

static bool is_odd_anywhere(const struct group *group)
{
    bool is_odd = true;
    for (size_t i = 0; i < group->ranks.count; i++)
        is_odd &= ((const struct rank *)group->ranks.items[i])->is_odd_anywhere;
    return is_odd;
}

/*
 * A rank whose place is unknown is not thereby elsewhere. And places may leave no majority, as in a
 * pipeline. In both cases those are odd that would be so without places.
 */
static struct list find_groups(struct pool *pool, struct list *ranks)
{
    sort_by_state(pool, ranks);
    struct list groups = marked_groups(pool, ranks);
    for (size_t i = 0; i < groups.count; i++) {
        const struct group *group = groups.items[i];
        for (size_t r = 0; r < group->ranks.count; r++)
            ((struct rank *)group->ranks.items[r])->is_odd_anywhere = group->shown->odd;
    }
    sort_by_place(pool, ranks);
    groups = marked_groups(pool, ranks);
    bool has_odd = false;
    for (size_t i = 0; i < groups.count; i++) {
        const struct group *group = groups.items[i];
        group->shown->odd &= group->first->place_key || is_odd_anywhere(group);
        has_odd |= group->shown->odd;
    }
    for (size_t i = 1; i < groups.count && !has_odd; i++)
        ((struct group *)groups.items[i])->shown->odd = is_odd_anywhere(groups.items[i]);
    return groups;
}

void add_rank_groups(struct pool *pool, struct profile_world *world, const struct list *processes)
{
    struct list ranks = {0};
    for (size_t i = 0; i < processes->count; i++) {
        struct rank *rank = pool_alloc(pool, sizeof *rank);
        rank->process = processes->items[i];
        describe(pool, rank);
        list_append(pool, &ranks, rank);
    }
    struct list groups = find_groups(pool, &ranks), odd = {0};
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
        struct rank_place place = group->first->place;
        for (size_t r = 0; r < group->ranks.count; r++)
            place = rank_place_shared(place, ((const struct rank *)group->ranks.items[r])->place);
        shown->python = place.line;
        shown->place = place.stack;
        for (size_t r = 0; shown->odd && r < group->ranks.count; r++)
            list_append(pool, &odd, group->ranks.items[r]);
        list_append(pool, &world->groups, shown);
    }
    struct list odd_ranges = ranges_of(pool, &odd);
    world->odd_label = rank_ranges_label(pool, &odd_ranges);
}
