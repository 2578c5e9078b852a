#include "command/gate/baseline/counts/suite.h"

#include <string.h>

#include "base/hash.h"
#include "base/region_roles.h"
#include "command/gate/rules/reading.h"

bool subject_is_test(const struct subject *subject)
{
    return subject->scope == SCOPE_REGION && subject->is_root &&
           region_names_a_test(subject->label);
}

static bool member_is_called(const void *member, const void *name)
{
    return strcmp(((const struct member *)member)->subject->root, name) == 0;
}

struct member *suite_member(const struct suite *suite, const char *name)
{
    return name ? index_find(&suite->by_name, hash_text(0, name), member_is_called, name) : NULL;
}

static void add_member(struct suite *suite, const struct subject *subject, enum member_kind kind)
{
    struct member *member = pool_alloc(suite->pool, sizeof *member);
    *member = (struct member){subject, .kind = kind};
    for (int side = OLD; side < SIDES; side++)
        member->rows[side] = pool_array(suite->pool, suite->sides[side].runs.count, sizeof(void *));
    list_append(suite->pool, &suite->members, member);
    index_add(suite->pool, &suite->by_name, hash_text(0, subject->root), member);
    suite->tests_came |= kind == TEST_CAME;
    suite->tests_went |= kind == TEST_WENT;
}

static void find_rows(struct suite *suite, int side, size_t run)
{
    const struct profile_run *profile = suite->sides[side].runs.items[run];
    const struct list *regions = &profile->annotations.regions;
    size_t firsts = 0;
    for (size_t i = 0; i < regions->count; i++) {
        const struct profile_region *row = regions->items[i];
        struct member *member =
            row->path.count <= 1 && !region_is_mark(row) ? suite_member(suite, row->name) : NULL;
        if (!member)
            continue;
        member->rows[side][run] = row;
        firsts += row->history == 0;
    }
    suite->is_spread |= firsts > 1;
}

/* A profile that does not give the order is taken to have the same one. */
static bool is_displaced(const struct suite *suite, const struct member *member)
{
    int64_t seen = PROFILE_NULL;
    for (int side = OLD; side < SIDES; side++) {
        for (size_t run = 0; run < suite->sides[side].runs.count; run++) {
            const struct profile_region *row = member->rows[side][run];
            if (!row || row->history == PROFILE_NULL)
                continue;
            if (seen != PROFILE_NULL && seen != row->history)
                return true;
            seen = row->history;
        }
    }
    return false;
}

struct suite suite_read(struct aside *aside, const struct side sides[SIDES],
                        const struct list *subjects)
{
    const struct suite empty = {aside->pool, sides, subjects->items[0], .aside = aside};
    struct suite suite = empty;
    bool any_stayed = false;
    for (size_t i = 0; i < subjects->count; i++) {
        const struct subject *subject = subjects->items[i];
        bool stayed = subject->present[OLD] && subject->present[NEW];
        if (subject_is_test(subject)) {
            add_member(&suite, subject,
                       stayed                  ? TEST_STAYED
                       : subject->present[NEW] ? TEST_CAME
                                               : TEST_WENT);
            any_stayed |= stayed;
        } else if (subject->is_root && region_names_fixtures(subject->label)) {
            add_member(&suite, subject, FIXTURES);
        }
    }
    /* With no test in common, nothing would be left to judge. */
    if (!any_stayed)
        return empty;
    for (int side = OLD; side < SIDES; side++)
        for (size_t run = 0; run < sides[side].runs.count; run++)
            find_rows(&suite, side, run);
    for (size_t i = 0; i < suite.members.count; i++) {
        struct member *member = suite.members.items[i];
        member->is_displaced = member->kind == TEST_STAYED && is_displaced(&suite, member);
        suite.order_changed |= member->is_displaced;
    }
    return suite;
}

void suite_new_runs(const struct suite *suite, struct sample runs[SIDES])
{
    for (int side = OLD; side < SIDES; side++) {
        size_t count = suite->sides[side].runs.count;
        runs[side] = (struct sample){pool_array(suite->pool, count, sizeof(double)), count};
    }
}

struct spread member_spread(const struct suite *suite, const struct member *member,
                            double (*read)(const struct profile_region *row, const char *name),
                            const char *name)
{
    struct sample runs[SIDES];
    suite_new_runs(suite, runs);
    for (int side = OLD; side < SIDES; side++)
        for (size_t run = 0; run < runs[side].count; run++)
            if (member->rows[side][run])
                runs[side].values[run] = read(member->rows[side][run], name);
    return spread_of_runs(runs);
}

static const struct profile_counter *counter_in(const struct profile_region *row, const char *name)
{
    return row ? shape_find(&row->counters, &counter_shape, &(struct profile_counter){name, 0})
               : NULL;
}

double row_counter(const struct profile_region *row, const char *name)
{
    const struct profile_counter *counter = counter_in(row, name);
    return counter ? profile_or_zero(counter->value) : 0;
}

bool suite_has_counter(const struct suite *suite, int side, const char *name)
{
    for (size_t i = 0; i < suite->members.count; i++)
        if (counter_in(((const struct member *)suite->members.items[i])->rows[side][0], name))
            return true;
    return false;
}
