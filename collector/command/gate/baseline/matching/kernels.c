/* Kernels are compared one by one while their family's members are the same, else as the family. */
#include <string.h>

#include "base/hash.h"
#include "command/gate/baseline/matching/figures.h"
#include "command/gate/baseline/matching/joining.h"
#include "command/gate/baseline/matching/matching.h"
#include "command/gate/baseline/matching/slower.h"
#include "command/gate/identity/counters.h"
#include "command/gate/rules/pattern.h"

/* How much of the differences may remain once the members are put in order, if they swapped. */
#define LEFT_BETWEEN_SIDES 0.5
#define LEFT_BETWEEN_RUNS 0.25

struct kernel_family {
    struct pool *pool;
    const struct list *members; /* of struct subject */
    /* Of struct figures: the members whose two sides do not agree. */
    struct list moved[SIDES];
    size_t moved_in_place; /* those of them that are on both sides */
    bool has_fleeting;     /* a member is in only some runs of a side */
    bool may_change;       /* a name has a part that a build changes */
};

static uint64_t by_lasting_name(const struct subject *kernel, const void *context)
{
    (void)context;
    return hash_number(hash_in_lower_case(kernel->identity.whole),
                       hash_in_lower_case(kernel->identity.file));
}

static bool is_fleeting(const struct subject *member, int side)
{
    return member->present[side] && !subject_is_in_every_run(member, side);
}

static struct kernel_family family_of(struct pool *pool, const struct list *members)
{
    struct kernel_family family = {.pool = pool, .members = members};
    for (size_t i = 0; i < members->count; i++) {
        struct subject *member = members->items[i];
        struct figures *sides[SIDES] = {figures_of(pool, member, OLD),
                                        figures_of(pool, member, NEW)};
        bool stayed = member->present[OLD] && member->present[NEW];
        bool comes_and_goes = is_fleeting(member, OLD) || is_fleeting(member, NEW);
        family.has_fleeting |= comes_and_goes;
        family.may_change |= member->identity.may_change;
        if (stayed && !comes_and_goes && figures_agree(sides[OLD], sides[NEW]))
            continue;
        family.moved_in_place += stayed;
        for (int side = OLD; side < SIDES; side++)
            if (member->present[side])
                list_append(pool, &family.moved[side], sides[side]);
    }
    return family;
}

/* A compiler that runs with the job may number its kernels in another order each time. */
static bool swap_between_runs(const struct kernel_family *family, int side)
{
    struct pool *pool = family->pool;
    size_t runs = subject_runs(family->members->items[0], side);
    struct list *columns = pool_array(pool, runs, sizeof *columns);
    for (size_t i = 0; i < family->members->count; i++) {
        bool varies = false;
        for (size_t run = 0; run < runs; run++) {
            struct figures *figures = figures_in_run(pool, family->members->items[i], side, run);
            list_append(pool, &columns[run], figures);
            varies |= !figures_agree(figures, columns[0].items[columns[0].count - 1]);
        }
        for (size_t run = 0; run < runs && !varies; run++)
            columns[run].count--;
    }
    return figures_are_shuffled(pool, columns, runs, LEFT_BETWEEN_RUNS);
}

static bool members_changed(struct kernel_family *family)
{
    size_t went = family->moved[OLD].count - family->moved_in_place;
    size_t came = family->moved[NEW].count - family->moved_in_place;
    if (!family->may_change) /* overloads: only a change of parameters is another name for one */
        return came > 0 && went > 0;
    if (family->has_fleeting || swap_between_runs(family, OLD) || swap_between_runs(family, NEW))
        return true;
    /* If all the others are as they were, members that only came or only went are just that. */
    if (came + went > 0)
        return family->moved[OLD].count > 0 && family->moved[NEW].count > 0;
    return figures_are_shuffled(family->pool, family->moved, SIDES, LEFT_BETWEEN_SIDES);
}

static struct subject *whole_family(const struct kernel_family *family)
{
    struct pool *pool = family->pool;
    const struct list *members = family->members;
    struct subject *whole = subjects_summed(pool, members->items[0], members, members);
    const char *template = whole->identity.template;
    for (size_t i = 1; i < members->count; i++)
        template = templates_united(pool, template,
                                    ((const struct subject *)members->items[i])->identity.template);
    whole->kernel = template_filled(pool, template, "*");
    const char *first = strchr(template, COUNTER_SIGN);
    whole->key = whole->demangled = first && !first[1] ? whole->identity.stem : whole->kernel;
    return whole;
}

static void add_family(struct pool *pool, struct list *kernels, const struct list *members)
{
    struct kernel_family family =
        members->count > 1 ? family_of(pool, members) : (struct kernel_family){0};
    if (!members_changed(&family)) {
        for (size_t i = 0; i < members->count; i++)
            list_append(pool, kernels, members->items[i]);
        return;
    }
    struct subject *whole = whole_family(&family);
    struct subject *part = family.has_fleeting ? NULL : slower_part(pool, members, whole);
    list_append(pool, kernels, whole);
    if (part)
        list_append(pool, kernels, part);
}

void match_kernels(struct pool *pool, struct list *kernels)
{
    join_aliases(pool, kernels, by_lasting_name, NULL);
    struct groups families = {0};
    for (size_t i = 0; i < kernels->count; i++) {
        struct subject *kernel = kernels->items[i];
        groups_add(pool, &families, hash_in_lower_case(kernel->identity.stem), kernel);
    }
    *kernels = (struct list){0};
    for (size_t i = 0; i < families.all.count; i++)
        add_family(pool, kernels, families.all.items[i]);
}
