#include "command/gate/rules/region_bounds.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "base/region_roles.h"
#include "command/gate/rules/selection.h"
#include "command/gate/side.h"

/*
 * The work of regions of which none is inside another. A call is the own work of only one. But it
 * is also in each open range, and under other_threads in the regions of other threads.
 */
struct overlap {
    double own;
    double shared;
    double least; /* of them all together */
};

struct list regions_matching(struct pool *pool, const struct profile_run *run, const char *pattern)
{
    struct list matches = items_matching(pool, &region_shape, &run->annotations.regions, pattern);
    struct list regions = {0};
    for (size_t i = 0; i < matches.count; i++)
        if (!region_is_mark(matches.items[i]))
            list_append(pool, &regions, matches.items[i]);
    return regions;
}

static bool is_same(const void *item, const void *key)
{
    return item == key;
}

static bool has_region(const struct index *regions, const struct profile_region *region)
{
    return index_find(regions, hash_number(0, (uintptr_t)region), is_same, region) != NULL;
}

static struct index matching_any(struct pool *pool, const struct profile_run *run,
                                 const struct list *patterns)
{
    struct index all = {0};
    for (size_t p = 0; p < patterns->count; p++) {
        struct list regions = regions_matching(pool, run, patterns->items[p]);
        for (size_t i = 0; i < regions.count; i++)
            if (!has_region(&all, regions.items[i]))
                index_add(pool, &all, hash_number(0, (uintptr_t)regions.items[i]),
                          regions.items[i]);
    }
    return all;
}

struct chosen_regions {
    struct list counted;
    struct list left_within; /* those that are left out, inside a counted one */
    struct list left_beside; /* the others that are left out */
};

/* A region's descendants come right after it. */
static struct chosen_regions choose(struct pool *pool, const struct clauses *clauses,
                                    const struct profile_run *run)
{
    struct index in = matching_any(pool, run, &clauses->patterns[CLAUSE_IN]);
    struct index outside = matching_any(pool, run, &clauses->patterns[CLAUSE_OUTSIDE]);
    struct chosen_regions chosen = {0};
    const struct profile_region *counted = NULL, *left = NULL;
    for (size_t i = 0; i < run->annotations.regions.count; i++) {
        struct profile_region *region = run->annotations.regions.items[i];
        if (left && region_is_inside(region, left))
            continue;
        bool is_within = counted && region_is_inside(region, counted);
        if (has_region(&outside, region)) {
            list_append(pool, is_within ? &chosen.left_within : &chosen.left_beside, region);
            left = region;
        } else if (!is_within && has_region(&in, region)) {
            list_append(pool, &chosen.counted, region);
            counted = region;
        }
    }
    return chosen;
}

/*
 * Whether the own work of one may be under other_threads in another. Threads lend none to each
 * other in regions of one name, nor if both are in steps, or in tests, or in neither but under the
 * same outermost region.
 */
static bool may_lend(const struct list *regions)
{
    unsigned in_all = REGION_IS_STEP | REGION_IS_TEST, in_any = 0;
    bool share_root = true, share_name = true;
    for (size_t i = 0; i < regions->count; i++) {
        const struct profile_region *region = regions->items[i], *first = regions->items[0];
        if (compare_texts(region->kind, "range") == 0 || region->path.count == 0)
            return true;
        unsigned roles = 0;
        for (size_t depth = 0; depth < region->path.count; depth++)
            roles |= region_role_of(region->path.items[depth]);
        in_all &= roles;
        in_any |= roles;
        share_root &= strcmp(region->path.items[0], first->path.items[0]) == 0;
        share_name &= strcmp(region->name, first->name) == 0;
    }
    in_any &= REGION_IS_STEP | REGION_IS_TEST;
    if (share_name || (in_all & REGION_IS_TEST))
        return false;
    return in_any != in_all || (!in_all && !share_root);
}

static struct overlap overlap_of(const struct list *regions, const struct field *field)
{
    struct overlap sum = {0};
    double most_shared = 0;
    for (size_t i = 0; i < regions->count; i++) {
        const struct profile_region *region = regions->items[i];
        double own = profile_or_zero(*(int64_t *)field_in(field, &region->work));
        double shared = profile_or_zero(*(int64_t *)field_in(field, &region->other_threads));
        if (compare_texts(region->kind, "range") == 0) {
            shared += own;
            own = 0;
        }
        /* A crowd's row is a sum already, over members that may have been open together. */
        bool is_crowd = strchr(region->name, '*') || strcmp(region->name, "(other names)") == 0;
        sum.own += own;
        sum.shared += shared;
        shared = is_crowd ? fmin(shared, 1) : shared;
        sum.least = fmax(sum.least, own + shared);
        most_shared = fmax(most_shared, shared);
    }
    sum.least = fmax(sum.least, sum.own + (may_lend(regions) ? 0 : most_shared));
    return sum;
}

static double most(struct overlap work)
{
    return work.own + work.shared;
}

struct bounds region_bounds(struct pool *pool, const struct rule *rule,
                            const struct profile_run *run, struct reading *reading)
{
    const struct metric *metric = &rule->metric;
    struct chosen_regions chosen = choose(pool, &rule->clauses, run);
    *reading = metric_read_regions(pool, metric, &chosen.counted);
    const struct field *first = metric->steps[0].field;
    if (first->kind != FIELD_INLINE || first->shape != &work_shape || isnan(reading->value))
        return bounds_exact(reading->value);

    const struct field *field = metric->steps[1].field, *of_job = total_of_work(metric);
    int64_t number = of_job ? *(int64_t *)field_in(of_job, &run->cuda.totals) : PROFILE_NULL;
    double total = number == PROFILE_NULL ? NAN : (double)number;
    struct overlap beside = overlap_of(&chosen.left_beside, field);
    struct bounds bounds;
    if (rule->clauses.patterns[CLAUSE_IN].count == 0) {
        if (isnan(total))
            return bounds_exact(NAN);
        bounds = bounds_exact(fmax(total - beside.least, 0));
        bounds.low = fmax(total - most(beside), 0);
    } else {
        struct overlap counted = overlap_of(&chosen.counted, field);
        struct overlap within = overlap_of(&chosen.left_within, field);
        /* What other threads did counts in an inner region, but not always in the outer one. */
        double surely_left = fmin(within.least, within.own + counted.shared);
        double maybe_left = most(within) + fmin(most(beside), counted.shared + beside.shared);
        bounds = bounds_exact(fmax(fmin(most(counted), total) - surely_left, 0));
        bounds.low = fmin(fmax(counted.least - maybe_left, 0), bounds.high);
    }
    if (bounds.low < bounds.high)
        bounds.doubt = "the work of other threads, or in start/end ranges, may lie in several of "
                       "these regions at once; name a single region, by its path";
    return bounds;
}
