#include "command/metrics/places.h"

#include "base/hash.h"
#include "base/numbers.h"

/* A user gets a place while this many times as many as the user has are free. */
enum { FREE_PER_OWN = 3, FREE_PER_OWN_IF_HOT = 1 };

/* A claim ahead of time is granted while no more than one place in so many is taken. */
enum { PLENTY = 8 };

enum scope { SCOPE_ALL, SCOPE_USER, SCOPE_PROGRAM, SCOPES };

/* How many groups share the scope with this one, among those with a place or among the retired. */
static size_t *count_of(struct metric_places *places, const struct group *group, enum scope scope,
                        bool is_retired)
{
    uint64_t key = hash_number(is_retired ? 0 : 1 + group->kind * 8U + group->level, 0);
    key = hash_number(hash_number(key, scope), scope == SCOPE_USER      ? (uint64_t)group->uid
                                               : scope == SCOPE_PROGRAM ? group->program_key
                                                                        : 0);
    size_t *count = index_find(&places->counts, key, NULL, NULL);
    if (!count) {
        count = pool_alloc(places->groups->pool, sizeof *count);
        index_add(places->groups->pool, &places->counts, key, count);
    }
    return count;
}

static void recount(struct metric_places *places, const struct group *group, bool is_retired,
                    int change)
{
    for (enum scope scope = 0; scope < SCOPES; scope++)
        *count_of(places, group, scope, is_retired) += (size_t)change;
}

static int longest_idle_first(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    return compare_numbers(a->used_s, b->used_s);
}

static bool is_idle(const struct metric_places *places, const struct group *group)
{
    return group->labels && group->level < LEVEL_ALL &&
           group->used_s <= places->now_s - GROUP_IDLE_S;
}

struct metric_places places_count(struct metric_groups *groups, int64_t now_s)
{
    struct metric_places places = {groups, .now_s = now_s};
    for (size_t i = 0; i < groups->all.count; i++) {
        struct group *group = groups->all.items[i];
        recount(&places, group, !group->labels, 1);
        if (is_idle(&places, group))
            list_append(groups->pool, &places.idle[group->kind][group->level], group);
    }
    for (size_t kind = 0; kind < GROUP_KINDS; kind++)
        for (size_t level = 0; level < LEVEL_ALL; level++)
            list_sort(groups->pool, &places.idle[kind][level], longest_idle_first);
    return places;
}

static bool is_fair(struct metric_places *places, const struct group *group, bool is_retired,
                    size_t most, size_t free_per_own)
{
    return *count_of(places, group, SCOPE_ALL, is_retired) +
               *count_of(places, group, SCOPE_USER, is_retired) * free_per_own <
           most;
}

/* A group whose counters could not be remembered stays. */
static bool retire_one(struct metric_places *places, const struct group *wanted, enum scope scope)
{
    const struct list *idle = &places->idle[wanted->kind][wanted->level];
    for (size_t i = 0; i < idle->count; i++) {
        struct group *group = idle->items[i];
        if (!is_idle(places, group) || (scope == SCOPE_USER && group->uid != wanted->uid) ||
            (scope == SCOPE_PROGRAM && group->program_key != wanted->program_key) ||
            !is_fair(places, group, true, MOST_RETIRED_GROUPS, 1))
            continue;
        recount(places, group, false, -1);
        recount(places, group, true, 1);
        group->labels = NULL;
        group->used_s = places->now_s;
        return true;
    }
    return false;
}

bool places_make_room(struct metric_places *places, const struct group *wanted,
                      enum place_claim claim)
{
    if (wanted->level == LEVEL_ALL)
        return true;
    size_t most = group_specs[wanted->kind].places[wanted->level];
    if (claim == CLAIM_AHEAD && *count_of(places, wanted, SCOPE_ALL, false) >= most / PLENTY)
        return false;
    bool may_retire = claim >= CLAIM_USED, is_hot = claim == CLAIM_HOT;
    if (wanted->level == LEVEL_SUBJECT) {
        const size_t *named = count_of(places, wanted, SCOPE_PROGRAM, false);
        while (*named >= NAMED_SUBJECTS && may_retire && retire_one(places, wanted, SCOPE_PROGRAM))
            continue;
        if (*named >= (is_hot ? NAMED_HOT_SUBJECTS : NAMED_SUBJECTS))
            return false;
    }
    while (!is_fair(places, wanted, false, most, FREE_PER_OWN))
        if (!may_retire ||
            !(retire_one(places, wanted, SCOPE_USER) || retire_one(places, wanted, SCOPE_ALL)))
            return is_hot && is_fair(places, wanted, false, most, FREE_PER_OWN_IF_HOT);
    return true;
}

void places_take(struct metric_places *places, const struct group *group, bool was_retired)
{
    recount(places, group, false, 1);
    if (was_retired)
        recount(places, group, true, -1);
}
