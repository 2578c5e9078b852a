/*
 * Regions whose names differ only in numbers are one where those are a batch's: the names say so,
 * or calls went from some of them to others. The regions inside them go along.
 */
#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "command/gate/baseline/matching/joining.h"
#include "command/gate/baseline/matching/matching.h"
#include "command/gate/identity/counters.h"
#include "command/gate/rules/pattern.h"
#include "report/labels/labels.h"

struct placed_region {
    struct subject *subject;
    struct list path; /* as far as it is settled, with the numbers that are folded as '#' */
    uint64_t place;   /* a hash of that */
    bool is_folded;
    bool names_a_batch;
};

static double calls_in(const struct subject *region, int side, size_t run)
{
    return subject_change(region, "calls")->runs[side].values[run];
}

/* How many more calls the namesakes, of struct placed_region, have there than in the first run. */
static double further_calls(const struct list *namesakes, int side, size_t run)
{
    double more = 0;
    for (size_t i = 0; i < namesakes->count; i++) {
        const struct subject *region = ((const struct placed_region *)namesakes->items[i])->subject;
        more += calls_in(region, side, run) - calls_in(region, OLD, 0);
    }
    return more;
}

static bool calls_moved(struct pool *pool, const struct list *siblings, size_t depth)
{
    struct groups by_name = {0};
    for (size_t i = 0; i < siblings->count; i++) {
        struct placed_region *region = siblings->items[i];
        if (region->subject->path.count == depth + 1)
            groups_add(pool, &by_name, hash_in_lower_case(region->subject->path.items[depth]),
                       region);
    }
    const struct subject *any = ((const struct placed_region *)siblings->items[0])->subject;
    for (int side = OLD; side < SIDES; side++) {
        for (size_t run = 0; run < subject_runs(any, side); run++) {
            bool rose = false, fell = false;
            for (size_t i = 0; i < by_name.all.count; i++) {
                double more = further_calls(by_name.all.items[i], side, run);
                rose |= more > 0;
                fell |= more < 0;
            }
            if (rose && fell)
                return true;
        }
    }
    return false;
}

/* `siblings` have the same place so far, and names at `depth` that differ only in numbers. */
static void settle_names(struct pool *pool, const struct list *siblings, size_t depth)
{
    const char *template = NULL;
    bool has_numbers = false, names_a_batch = false;
    for (size_t i = 0; i < siblings->count; i++) {
        const char *name = ((struct placed_region *)siblings->items[i])->subject->path.items[depth];
        template = template ? template : region_template(pool, name);
        has_numbers |= strchr(template, '#') && strpbrk(name, "0123456789");
        names_a_batch |= region_names_its_batch(name);
    }
    bool folds = has_numbers && (names_a_batch || calls_moved(pool, siblings, depth));
    for (size_t i = 0; i < siblings->count; i++) {
        struct placed_region *region = siblings->items[i];
        const char *name = folds ? template : region->subject->path.items[depth];
        list_append(pool, &region->path, (void *)name);
        region->place = hash_number(region->place + 1, hash_in_lower_case(name));
        region->is_folded |= folds;
        region->names_a_batch |= names_a_batch;
    }
}

static struct placed_region *place_regions(struct pool *pool, const struct list *regions)
{
    struct placed_region *placed = pool_array(pool, regions->count, sizeof *placed);
    struct list open = {0};
    for (size_t i = 0; i < regions->count; i++) {
        placed[i].subject = regions->items[i];
        list_append(pool, &open, &placed[i]);
    }
    for (size_t depth = 0; open.count > 0; depth++) {
        struct groups siblings = {0};
        size_t deeper = 0;
        for (size_t i = 0; i < open.count; i++) {
            struct placed_region *region = open.items[i];
            const struct list *path = &region->subject->path;
            uint64_t name = hash_in_lower_case(region_template(pool, path->items[depth]));
            groups_add(pool, &siblings, hash_number(region->place, name), region);
            if (path->count > depth + 1)
                open.items[deeper++] = region;
        }
        open.count = deeper;
        for (size_t i = 0; i < siblings.all.count; i++)
            settle_names(pool, siblings.all.items[i], depth);
    }
    return placed;
}

static double per_call(struct pool *pool, const struct subject *region, size_t figure, int side)
{
    return change_median(pool, &region->changes[figure], side) /
           change_median(pool, subject_change(region, "calls"), side);
}

/*
 * Whether a call does one more than it did, in each member that both sides have. With no such
 * member, nothing may suggest that the count follows the batch's size: neither members that differ
 * in it, nor an equal sum that is only divided among fewer calls.
 */
static bool every_call_does_more(struct pool *pool, const struct subject *whole,
                                 const struct list *members, size_t figure)
{
    double least[SIDES] = {NAN, NAN}, most[SIDES] = {NAN, NAN}, least_rise = NAN;
    for (size_t i = 0; i < members->count; i++) {
        double each[SIDES];
        for (int side = OLD; side < SIDES; side++) {
            each[side] = per_call(pool, members->items[i], figure, side);
            least[side] = fmin(least[side], each[side]);
            most[side] = fmax(most[side], each[side]);
        }
        least_rise = fmin(least_rise, each[NEW] - each[OLD]);
    }
    if (!isnan(least_rise))
        return least_rise >= 1;
    return most[OLD] - least[OLD] < 1 && most[NEW] - least[NEW] < 1 &&
           least[NEW] - most[OLD] >= 1 &&
           subject_rise(pool, whole, whole->changes[figure].watched->name) != 0;
}

/* Fewer calls hide more work in each. This has the counts that rose so, divided by calls; or NULL.
 */
static struct subject *heavier_calls(struct pool *pool, const struct subject *whole,
                                     const struct list *members)
{
    if (!whole->present[NEW] || !(subject_rise(pool, whole, "calls") < 0))
        return NULL;
    struct subject *each = subjects_summed(pool, whole, members, members);
    each->is_per_call = true;
    each->is_root = false;
    bool any_rose = false;
    for (size_t i = 0; i < each->change_count; i++) {
        struct change *change = &each->changes[i];
        bool rose = change->watched->role == ROLE_COUNT && change->unit == UNIT_COUNT &&
                    every_call_does_more(pool, whole, members, i) &&
                    per_call(pool, whole, i, NEW) > per_call(pool, whole, i, OLD);
        any_rose |= rose;
        for (int side = OLD; side < SIDES; side++) {
            change->own[side].count = 0;
            for (size_t run = 0; run < change->runs[side].count; run++) {
                double *value = &change->runs[side].values[run];
                *value = rose ? *value / calls_in(whole, side, run) : NAN;
            }
        }
    }
    return any_rose ? each : NULL;
}

static bool has_steady_calls(const struct subject *region)
{
    for (int side = OLD; side < SIDES; side++)
        for (size_t run = 0; run < subject_runs(region, side); run++)
            if (calls_in(region, side, run) != calls_in(region, OLD, 0))
                return false;
    return true;
}

static void add_folded(struct pool *pool, struct list *regions, const struct list *group)
{
    const struct placed_region *first = group->items[0];
    struct list members = {0};
    for (size_t i = 0; i < group->count; i++)
        list_append(pool, &members, ((struct placed_region *)group->items[i])->subject);
    struct subject *whole = subjects_summed(pool, first->subject, &members, &members);
    whole->path = first->path;
    whole->key = whole->label = path_label(pool, &first->path);
    whole->root = first->path.items[0];
    list_append(pool, regions, whole);
    struct subject *each = heavier_calls(pool, whole, &members);
    if (each)
        list_append(pool, regions, each);
    /* A layer that stayed is still itself, though one beside it went and another came. */
    for (size_t i = 0; i < members.count && members.count > 1 && !first->names_a_batch; i++)
        if (has_steady_calls(members.items[i]))
            list_append(pool, regions, members.items[i]);
}

void match_regions(struct pool *pool, struct list *regions)
{
    size_t count = regions->count;
    struct placed_region *placed = place_regions(pool, regions);
    struct groups folded = {0};
    for (size_t i = 0; i < count; i++)
        if (placed[i].is_folded)
            groups_add(pool, &folded, placed[i].place, &placed[i]);
    *regions = (struct list){0};
    for (size_t i = 0; i < count; i++) {
        const struct list *group = index_find(&folded.by_hash, placed[i].place, NULL, NULL);
        if (!placed[i].is_folded)
            list_append(pool, regions, placed[i].subject);
        else if (group->items[0] == &placed[i])
            add_folded(pool, regions, group);
    }
}
