#include "command/gate/baseline/counts/aside.h"

#include <math.h>

#include "base/hash.h"
#include "base/text.h"
#include "command/os/printf.h"

enum { NAMES_IN_A_FINDING = 4 };

static const char *const reasons[EXCUSE_COUNT] = {
    [EXCUSE_PREFETCH] = "pinned blocks are reused, and their number follows how far ahead the "
                        "loader got",
    [EXCUSE_WINDOW_EDGE] = "another thread uploads ahead of the steps, and a few more of its "
                           "copies fell inside the window",
    [EXCUSE_OVERLAP] = "it now adds up processes that the baseline ran one after another",
    [EXCUSE_OTHER_THREADS] = "other threads' work fell into other regions, and its total is "
                             "the same",
    [EXCUSE_MOVED] = "other tests did that work before, and first-use work goes to whichever "
                     "comes first",
    [EXCUSE_CACHED] = "what is reserved depends on what earlier tests left cached",
    [EXCUSE_OTHERS_TENSORS] = "it depends on the tensors that other tests left alive",
    [EXCUSE_OTHER_TESTS] = "tests came, went or changed places; the tests on both sides were "
                           "compared one by one",
    [EXCUSE_FIRST_USE_TIME] = "the time of start-up, loading and compiling goes to whichever "
                              "test comes first",
};

struct spread spread_of_runs(const struct sample runs[SIDES])
{
    struct spread spread;
    for (int side = OLD; side < SIDES; side++) {
        double least = NAN, most = NAN;
        for (size_t i = 0; i < runs[side].count; i++) {
            least = fmin(least, runs[side].values[i]);
            most = fmax(most, runs[side].values[i]);
        }
        spread.least[side] = fmax(0, least);
        spread.most[side] = fmax(0, most);
    }
    return spread;
}

void change_settle(struct change *change, double old, double new)
{
    for (int side = OLD; side < SIDES; side++) {
        for (size_t i = 0; i < change->runs[side].count; i++)
            change->runs[side].values[i] = side == OLD ? old : new;
        change->own[side].count = 0;
    }
}

enum excuse aside_excuse(const struct aside *aside, const struct change *change)
{
    const enum excuse *excuse =
        index_find(&aside->excuses, hash_number(0, (uintptr_t)change), NULL, NULL);
    return excuse ? *excuse : EXCUSE_NONE;
}

void aside_list(struct aside *aside, const struct change *change, enum excuse excuse)
{
    struct spread spread = spread_of_runs(change->runs);
    if (change->unit == UNIT_NS ? spread.most[NEW] > 0 : spread_may_rise(spread))
        list_append(aside->pool, &aside->listed[excuse], (void *)change);
}

void aside_put(struct aside *aside, const struct change *change, enum excuse excuse)
{
    if (!change || !excuse || change->watched->role >= ROLE_SHOWN || aside_excuse(aside, change))
        return;
    enum excuse *kept = pool_alloc(aside->pool, sizeof *kept);
    *kept = excuse;
    index_add(aside->pool, &aside->excuses, hash_number(0, (uintptr_t)change), kept);
    if (change->subject->present[OLD] && change->subject->present[NEW])
        aside_list(aside, change, excuse);
}

static int rank_of(const struct change *change)
{
    const struct subject *subject = change->subject;
    return subject->scope == SCOPE_JOB ? 0 : subject->is_root ? 1 : 2;
}

static int outermost_first(const void *left, const void *right)
{
    return rank_of(left) - rank_of(right);
}

static const char *figure_of(const struct change *change)
{
    return change->watched->name;
}

static const char *owner_of(const struct change *change)
{
    return change->subject->scope == SCOPE_JOB ? "the job" : change->subject->label;
}

/* "a, b, c and 5 more": each different name that `name_of` gives. */
static const char *names_among(struct pool *pool, const struct list *changes,
                               const char *(*name_of)(const struct change *change))
{
    struct index seen = {0};
    struct text names = {.pool = pool};
    for (size_t i = 0; i < changes->count; i++) {
        const char *name = name_of(changes->items[i]);
        uint64_t hash = hash_text(0, name);
        if (index_find(&seen, hash, NULL, NULL))
            continue;
        if (seen.count < NAMES_IN_A_FINDING)
            text_add(&names, pool_printf(pool, "%s%s", seen.count ? ", " : "", name));
        index_add(pool, &seen, hash, changes->items[i]);
    }
    if (seen.count > NAMES_IN_A_FINDING)
        text_add(&names, pool_printf(pool, " and %zu more", seen.count - NAMES_IN_A_FINDING));
    return text_string(&names);
}

void aside_report(const struct aside *aside, struct verdict *verdict)
{
    struct pool *pool = aside->pool;
    for (int excuse = 0; excuse < EXCUSE_COUNT; excuse++) {
        struct list changes = aside->listed[excuse];
        if (changes.count == 0)
            continue;
        list_sort(pool, &changes, outermost_first);
        verdict_add(verdict, STATUS_NOT_JUDGED, METHOD_EXACT, change_metric(pool, changes.items[0]))
            ->text = pool_printf(pool, "%s of %s: %s", names_among(pool, &changes, figure_of),
                                 names_among(pool, &changes, owner_of), reasons[excuse]);
    }
}
