#include "command/gate/sites/sites.h"

#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/numbers.h"
#include "command/gate/sites/checkout.h"
#include "command/gate/sites/matching.h"

#define AT(member) #member, offsetof(struct site_change, member)
static const struct field site_change_fields[] = {
    {AT(kind), FIELD_TEXT, .doc = "As in a profile's call_sites."},
    {AT(python), FIELD_OPTIONAL, .shape = &python_line_shape, .doc = "The new line, if any."},
    {AT(function), FIELD_TEXT, .nullable = true, .doc = "As in a profile's call_sites."},
    {AT(library), FIELD_TEXT, .nullable = true, .doc = "Likewise."},
    {AT(old), FIELD_COUNT, .nullable = true, .doc = "Calls; null for a rule, or if unknown."},
    {AT(new), FIELD_COUNT, .doc = "Calls."},
    {AT(uncertain), FIELD_BOOL, .doc = "Whether it is only a candidate."},
    {AT(estimated), FIELD_BOOL, .doc = "Whether a count is scaled up from samples."},
    {0},
};
#undef AT

const struct shape site_change_shape = {"site_change", sizeof(struct site_change),
                                        site_change_fields, NULL};

/* In standard errors of sampling. */
enum { SAMPLING_HINTS = 2, SAMPLING_SHOWS = 4 };

struct site_listing {
    struct pool *pool;
    const struct side *sides;
    struct list changes;
    bool has_old_estimates;
    struct index gone; /* by gone_key: the calls of old spots with no partner */
};

static double calls_in(const struct list *spots, bool with_lines)
{
    double sum = 0;
    for (size_t i = 0; i < spots->count; i++) {
        const struct spot *spot = spots->items[i];
        for (size_t k = 0; k < spot->calls.count && (spot->python != NULL) == with_lines; k++)
            sum += (double)((const struct spot_calls *)spot->calls.items[k])->most;
    }
    return sum;
}

/* As with an older release, or GPUPROF_PYTHON=0: calls that have lines on the other side do not. */
static bool lacks_lines(const struct side sides[SIDES], const struct list spots[SIDES], int side)
{
    if (calls_in(&spots[side], true) > 0 || calls_in(&spots[!side], true) == 0)
        return false;
    const struct profile_run *run = sides[side].runs.items[0];
    const struct profile_totals *totals = &run->cuda.totals;
    return profile_or_zero(totals->syncs) + profile_or_zero(totals->pageable_copies) +
               profile_or_zero(totals->allocs) >
           calls_in(&spots[!side], false);
}

static struct list tests_that_rose(const struct site_listing *listing, const struct spot_calls *old,
                                   const struct spot_calls *new)
{
    struct list tests = {0};
    if (old->site && old->tests.entries.count == 0)
        return tests;
    for (size_t i = 0; i < new->tests.entries.count; i++) {
        const struct name_sum *now = new->tests.entries.items[i];
        const struct name_sum *before = name_sums_find(&old->tests, now->name);
        double calls = (double)now->sum / (double)listing->sides[NEW].runs.count;
        double gain =
            calls - (before ? (double)before->sum / (double)listing->sides[OLD].runs.count : 0);
        if (gain <= 0)
            continue;
        struct site_test *more = pool_alloc(listing->pool, sizeof *more);
        *more = (struct site_test){now->name, (int64_t)fmin(ceil(calls), 1e18),
                                   (int64_t)fmin(ceil(gain), 1e18)};
        list_append(listing->pool, &tests, more);
    }
    return tests;
}

static struct site_change *add_change(struct site_listing *listing, const struct spot *spot,
                                      const struct spot_calls *old, const struct spot_calls *new)
{
    const struct profile_call_site *site = new->site ? new->site : old->site;
    struct site_change *change = pool_alloc(listing->pool, sizeof *change);
    *change = (struct site_change){
        .kind = site->kind,
        .python = spot->python,
        .old = old->usual,
        .new = new->usual,
        .function = site->function,
        .library = site->library,
        .estimated = old->is_estimate || new->is_estimate,
        .more_bytes = new->bytes - old->bytes,
        .more_frees = new->frees - old->frees,
        .tests = tests_that_rose(listing, old, new),
        .text_hash = spot->print.text,
    };
    list_append(listing->pool, &listing->changes, change);
    return change;
}

static void compare_calls(struct site_listing *listing, const struct spot *spot,
                          const struct spot_calls *old, const struct spot_calls *new, bool in_doubt)
{
    double gain = (double)new->usual - (double)old->usual;
    double error = sqrt(old->variance + new->variance);
    bool is_rare = gain == 0 && new->most > old->most && !old->is_estimate && !new->is_estimate;
    bool changed_hands = gain == 0 && error == 0 && tests_that_rose(listing, old, new).count > 0;
    if (!is_rare && !changed_hands &&
        (gain == 0 || (old->site && fabs(gain) <= SAMPLING_HINTS * error)))
        return;
    struct site_change *change = add_change(listing, spot, old, new);
    /* Sampling may miss a function with few calls in every run. */
    bool may_have_been_missed = listing->has_old_estimates && !old->site && !spot->python &&
                                new->is_estimate &&new->usual < 100;
    bool is_clear = !may_have_been_missed && new->usual > old->most &&
                    (!old->site || fabs(gain) > SAMPLING_SHOWS * error);
    change->rise = is_rare    ? RISE_IN_SOME_RUNS
                   : is_clear ? RISE_CLEAR
                   : gain > 0 ? RISE_WITHIN_NOISE
                              : RISE_NONE;
    change->new = is_rare ? new->most : change->new;
    change->uncertain = in_doubt || may_have_been_missed ||
                        (old->site && error > 0 && fabs(gain) <= SAMPLING_SHOWS * error);
}

static uint64_t gone_key(const struct spot_calls *calls)
{
    return hash_text((uint64_t)calls->usual, calls->site->kind);
}

static void list_new_spot(struct site_listing *listing, const struct spot *spot)
{
    bool may_be_new = spot->doubt && spot->doubt->unpaired > 0;
    const struct spot *old = may_be_new ? NULL : spot->partner;
    for (size_t i = 0; i < spot->calls.count; i++) {
        const struct spot_calls *calls = spot->calls.items[i];
        /* Only their texts can show that a line which came is not one that went. */
        const struct spot *gone =
            old ? NULL : index_find(&listing->gone, gone_key(calls), NULL, NULL);
        bool may_have_moved = gone && !(gone->print.text && spot->print.text);
        compare_calls(listing, spot, spot_calls_of(old, calls->site->kind), calls,
                      may_be_new || may_have_moved || spot->has_rival_partner);
    }
}

static void list_old_spot(struct site_listing *listing, struct spot *spot)
{
    for (size_t i = 0; i < spot->calls.count; i++) {
        const struct spot_calls *calls = spot->calls.items[i];
        const struct spot_calls *now = spot_calls_of(spot->partner, calls->site->kind);
        listing->has_old_estimates |= calls->is_estimate;
        if (!now->site)
            compare_calls(listing, spot->partner ? spot->partner : spot, calls, now, false);
        if (!spot->partner && !index_find(&listing->gone, gone_key(calls), NULL, NULL))
            index_add(listing->pool, &listing->gone, gone_key(calls), spot);
    }
}

static void list_without_baseline(struct site_listing *listing, const struct spot *spot)
{
    for (size_t i = 0; i < spot->calls.count && spot->python; i++) {
        const struct spot_calls *calls = spot->calls.items[i];
        if (calls->usual == 0)
            continue;
        struct site_change *change = add_change(listing, spot, spot_calls_of(NULL, ""), calls);
        change->old = PROFILE_NULL;
        change->rise = RISE_CLEAR;
        change->uncertain = true;
    }
}

static int largest_change_first(const void *a, const void *b)
{
    return larger_first(llabs(site_gain(a)), llabs(site_gain(b)));
}

struct list sites_changed(struct pool *pool, const struct side pooled[SIDES])
{
    const struct side sides[SIDES] = {side_of_one_checkout(pool, &pooled[OLD]),
                                      side_of_one_checkout(pool, &pooled[NEW])};
    struct site_listing listing = {pool, .sides = sides};
    const struct list spots[SIDES] = {spots_of(pool, &sides[OLD]), spots_of(pool, &sides[NEW])};
    if (lacks_lines(sides, spots, OLD)) {
        for (size_t i = 0; i < spots[NEW].count; i++)
            list_without_baseline(&listing, spots[NEW].items[i]);
    } else if (!lacks_lines(sides, spots, NEW)) {
        spots_match(pool, spots);
        for (size_t i = 0; i < spots[OLD].count; i++)
            list_old_spot(&listing, spots[OLD].items[i]);
        for (size_t i = 0; i < spots[NEW].count; i++)
            list_new_spot(&listing, spots[NEW].items[i]);
    }
    list_sort(pool, &listing.changes, largest_change_first);
    return listing.changes;
}

struct list sites_between(struct pool *pool, const struct profile *old, const struct profile *new)
{
    struct side sides[SIDES] = {0};
    side_add(pool, &sides[OLD], (struct profile *)old);
    side_add(pool, &sides[NEW], (struct profile *)new);
    struct list all = sites_changed(pool, sides), known = {0};
    for (size_t i = 0; i < all.count; i++) {
        struct site_change *change = all.items[i];
        if (change->old != PROFILE_NULL && change->rise != RISE_IN_SOME_RUNS &&
            site_gain(change) != 0)
            list_append(pool, &known, change);
    }
    return known;
}
