#include "command/gate/baseline/matching/slower.h"

#include <math.h>
#include <string.h>

#include "command/gate/baseline/matching/figures.h"
#include "command/gate/baseline/matching/joining.h"
#include "command/os/printf.h"

#define MOST_DRIFT 0.05
enum { FEWEST_TO_DRIFT = 3, FEW_LEFT = 4 };

/* The members that have no match yet. */
struct unmatched {
    struct pool *pool;
    struct list sides[SIDES]; /* of struct figures */
};

static size_t fewer_of(const struct unmatched *rest)
{
    size_t old = rest->sides[OLD].count, new = rest->sides[NEW].count;
    return old < new ? old : new;
}

static void sort_sides(struct unmatched *rest, int (*compare)(const void *, const void *))
{
    for (int side = OLD; side < SIDES; side++)
        list_sort(rest->pool, &rest->sides[side], compare);
}

static int longest_first(const void *left, const void *right)
{
    const struct figures *a = left, *b = right;
    return (a->time_ns < b->time_ns) - (a->time_ns > b->time_ns);
}

static int by_counter(const void *left, const void *right)
{
    const struct figures *a = left, *b = right;
    return strverscmp(a->subject->identity.bare, b->subject->identity.bare);
}

static bool are_timed_alike(const struct figures *old, const struct figures *new)
{
    return (old->time_ns > 0) == (new->time_ns > 0);
}

static bool is_clearly_longer(const struct figures *one, const struct figures *other)
{
    double noise = (one->time_ns - one->least_ns) + (other->most_ns - other->time_ns);
    return one->time_ns - other->time_ns > 2 * noise;
}

/* A GPU's clock moves all times alike. Takes that out of the old members', and returns the factor.
 */
static double remove_drift(struct unmatched *rest)
{
    struct sample ratios = {pool_array(rest->pool, fewer_of(rest), sizeof(double)), 0};
    sort_sides(rest, longest_first);
    for (size_t i = 0; i < fewer_of(rest); i++) {
        const struct figures *old = rest->sides[OLD].items[i], *new = rest->sides[NEW].items[i];
        if (old->time_ns > 0 && fabs(new->time_ns / old->time_ns - 1) < MOST_DRIFT)
            ratios.values[ratios.count++] = new->time_ns / old->time_ns;
    }
    double drift = ratios.count >= FEWEST_TO_DRIFT ? sample_median(rest->pool, ratios) : 1;
    for (size_t i = 0; i < rest->sides[OLD].count; i++) {
        struct figures *old = rest->sides[OLD].items[i];
        old->time_ns *= drift;
        old->least_ns *= drift;
        old->most_ns *= drift;
    }
    return drift;
}

/* Place `i` of the side with fewer members, counted from the front or from the back. */
static void **place_in(const struct unmatched *rest, int side, size_t i, bool from_back)
{
    return &rest->sides[side].items[from_back ? i + rest->sides[side].count - fewer_of(rest) : i];
}

static bool match_at(const struct unmatched *rest, size_t i, bool from_back)
{
    const struct figures *old = *place_in(rest, OLD, i, from_back);
    const struct figures *new = *place_in(rest, NEW, i, from_back);
    return old->launches == new->launches &&are_timed_alike(old, new) &&
           !is_clearly_longer(old, new) && !is_clearly_longer(new, old);
}

static void drop_blanks(struct list *list)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i])
            list->items[kept++] = list->items[i];
    list->count = kept;
}

/* Counters keep their order, on either side of the place where kernels came or went. */
static void match_in_order(struct unmatched *rest)
{
    sort_sides(rest, by_counter);
    size_t count = fewer_of(rest), matches = 0, split = 0;
    for (size_t i = 0; i < count; i++)
        matches += match_at(rest, i, true);
    size_t most = matches;
    for (size_t i = 0; i < count; i++) {
        matches = matches + match_at(rest, i, false) - match_at(rest, i, true);
        split = matches > most ? i + 1 : split;
        most = matches > most ? matches : most;
    }
    if (2 * most < count)
        return;
    for (size_t i = 0; i < count; i++)
        if (match_at(rest, i, i >= split))
            *place_in(rest, OLD, i, i >= split) = *place_in(rest, NEW, i, i >= split) = NULL;
    for (int side = OLD; side < SIDES; side++)
        drop_blanks(&rest->sides[side]);
}

/* Whether a member got slower whichever old member each new one is. */
static bool one_got_slower(struct unmatched *rest)
{
    sort_sides(rest, longest_first);
    for (size_t i = 0; i < fewer_of(rest); i++)
        if (is_clearly_longer(rest->sides[NEW].items[i], rest->sides[OLD].items[i]))
            return true;
    return false;
}

static void match_in_any_order(struct unmatched *rest)
{
    struct list *olds = &rest->sides[OLD], *news = &rest->sides[NEW];
    sort_sides(rest, figures_order);
    for (size_t old = 0, new = 0; old < olds->count &&new < news->count;) {
        if (figures_agree(olds->items[old], news->items[new]) &&
            are_timed_alike(olds->items[old], news->items[new]))
            olds->items[old++] = news->items[new ++] = NULL;
        else if (figures_order(olds->items[old], news->items[new]) < 0)
            old++;
        else
            new ++;
    }
    drop_blanks(olds);
    drop_blanks(news);
}

static double rise_beyond(struct pool *pool, const struct subject *kernels, double drift)
{
    const struct change *time = subject_change(kernels, "device.total");
    return change_median(pool, time, NEW) - drift * change_median(pool, time, OLD);
}

/* It is named after its longest new member. */
static struct subject *sum_of(struct unmatched *rest)
{
    struct list subjects[SIDES] = {{0}, {0}};
    sort_sides(rest, longest_first);
    for (int side = OLD; side < SIDES; side++)
        for (size_t i = 0; i < rest->sides[side].count; i++)
            list_append(rest->pool, &subjects[side],
                        ((struct figures *)rest->sides[side].items[i])->subject);
    const struct figures *longest = rest->sides[NEW].items[0];
    return subjects_summed(rest->pool, longest->subject, &subjects[OLD], &subjects[NEW]);
}

struct subject *slower_part(struct pool *pool, const struct list *members,
                            const struct subject *whole)
{
    struct unmatched rest = {.pool = pool};
    for (size_t i = 0; i < members->count; i++) {
        struct subject *member = members->items[i];
        for (int side = OLD; side < SIDES; side++)
            if (member->present[side])
                list_append(pool, &rest.sides[side], figures_of(pool, member, side));
    }
    size_t all = rest.sides[NEW].count;
    double drift = remove_drift(&rest);
    match_in_order(&rest);
    if (!one_got_slower(&rest))
        return NULL;
    bool were_many = rest.sides[NEW].count > FEW_LEFT;
    match_in_any_order(&rest);
    size_t count = rest.sides[NEW].count;
    if (fewer_of(&rest) == 0 || count == all)
        return NULL;
    /* Among many, chance leaves some unmatched too. But the whole does not rise with those. */
    struct subject *part = sum_of(&rest);
    double rise = rise_beyond(pool, part, drift);
    if (!(rise > 0) || (were_many && !(rise_beyond(pool, whole, drift) >= rise / 2)))
        return NULL;
    if (count > 1) {
        part->kernel = whole->kernel;
        part->label = pool_printf(pool, " and %zu more", count - 1);
    }
    return part;
}
