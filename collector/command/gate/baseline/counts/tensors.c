#include "command/gate/baseline/counts/tensors.h"

#include <math.h>

#include "base/hash.h"

#define RISE_COUNTER "torch_tensor_rise_bytes"

/* Only `requested` is free of the garbage collector's timing, so it shows which tests changed. */
struct tensors {
    struct spread requested; /* by all that it made */
    struct spread rise;      /* its peak, less what was live at its start */
    struct spread kept;      /* what it made and left alive */
    struct spread released;  /* what was live at its start, and was freed */
};

/* Sums over the members, of what may have changed hands. */
struct exchange {
    double kept_lost;
    double kept_gained;
    double requests_lost;
    double old_kept;
    double largest_building; /* the requests of one that kept anything */
    double excess;           /* by how much the old tests request more, all together */
    struct index gains;      /* each kept_gained, and their sum */
};

static struct tensors tensors_of(const struct suite *suite, const struct member *member)
{
    return (struct tensors){
        member_spread(suite, member, row_counter, "torch_tensor_requested_bytes"),
        member_spread(suite, member, row_counter, RISE_COUNTER),
        member_spread(suite, member, row_counter, "torch_tensor_kept_bytes"),
        member_spread(suite, member, row_counter, "torch_tensor_released_bytes"),
    };
}

/* A workspace or a cached model stays alive, so a member can pass on only what it kept. */
static struct exchange exchange_of(const struct tensors *tensors)
{
    struct spread requested = tensors->requested, kept = tensors->kept;
    double lost = fmax(0, requested.most[OLD] - requested.least[NEW]);
    double kept_less = spread_is_flat(requested) ? 0 : kept.most[OLD] - kept.least[NEW];
    return (struct exchange){
        .kept_lost = lost > 0 ? kept.most[OLD] : fmax(0, kept_less),
        .kept_gained = spread_rise(requested) > 0 ? fmax(0, spread_rise(kept)) : 0,
        .requests_lost = lost,
        .old_kept = kept.most[OLD],
        .largest_building = kept.most[OLD] > 0 ? requested.most[OLD] : 0,
    };
}

static uint64_t hash_of_size(double bytes)
{
    return hash_bytes(0, &bytes, sizeof bytes);
}

static void note_gain(const struct suite *suite, struct index *gains, double bytes)
{
    if (bytes > 0 && !index_find(gains, hash_of_size(bytes), NULL, NULL))
        index_add(suite->pool, gains, hash_of_size(bytes), (void *)suite);
}

static struct exchange exchange_among(const struct suite *suite)
{
    struct exchange all = {0};
    for (size_t i = 0; i < suite->members.count; i++) {
        const struct member *member = suite->members.items[i];
        struct tensors tensors = tensors_of(suite, member);
        struct exchange one = exchange_of(&tensors);
        all.excess += member->kind == TEST_STAYED
                          ? tensors.requested.least[NEW] - tensors.requested.most[OLD]
                          : -one.requests_lost;
        all.kept_lost += one.kept_lost;
        all.kept_gained += one.kept_gained;
        all.requests_lost += one.requests_lost;
        all.old_kept += one.old_kept;
        all.largest_building = fmax(all.largest_building, one.largest_building);
        note_gain(suite, &all.gains, one.kept_gained);
    }
    note_gain(suite, &all.gains, all.kept_gained);
    return all;
}

/* A test that now keeps less may only have had its garbage collected, so this takes evidence. */
static double handed_on_by(const struct suite *suite, const struct exchange *all,
                           const struct tensors *tensors)
{
    double kept_less = -spread_rise(tensors->kept);
    if (index_find(&all->gains, hash_of_size(kept_less), NULL, NULL))
        return kept_less;
    double others_gain = all->excess - spread_rise(tensors->requested);
    bool is_all_its = all->excess > 0 && others_gain <= tensors->kept.most[OLD];
    return is_all_its && !suite->is_spread ? fmax(0, fmin(kept_less, others_gain)) : 0;
}

/* What first use added to a test's requests; negative for what it handed on. */
static double first_use_shift(const struct suite *suite, const struct exchange *all,
                              const struct member *test, const struct tensors *tensors)
{
    struct exchange own = exchange_of(tensors);
    double rise = spread_rise(tensors->requested);
    if (rise < 0)
        return -handed_on_by(suite, all, tensors);
    bool repeats = suite->is_spread && test->is_displaced;
    double kept = fmax(all->kept_lost - own.kept_lost, repeats ? all->old_kept : 0);
    kept = fmin(kept, tensors->kept.most[NEW]);
    /* To build a thing also takes tensors that do not stay. */
    double built = fmax(all->requests_lost - own.requests_lost,
                        repeats || test->took_a_site ? kept + all->largest_building : 0);
    return fmin(rise, fmax(kept, test->took_work ? built : 0));
}

/* By how much the peak of the test's own tensors is known to have risen. */
static double growth_of(const struct suite *suite, const struct exchange *all,
                        const struct member *test, const struct tensors *tensors)
{
    struct spread rise = tensors->rise, released = tensors->released;
    double shift = first_use_shift(suite, all, test, tensors);
    if (spread_rise(tensors->requested) > shift)
        return spread_rise(rise) + fmax(0, spread_rise(released)) - shift;
    /* It may hold the same tensors for longer; but in another order, so may the collector. */
    if (test->is_displaced || shift != 0)
        return 0;
    return rise.least[NEW] - rise.most[OLD] - released.most[OLD];
}

static struct change *peak_of(const struct subject *subject)
{
    return subject_change(subject, "counters." TENSOR_PEAK_COUNTER);
}

/* Returns whether its tensors grew. Then one of its two peaks is left to be judged. */
static bool align_test(const struct suite *suite, const struct exchange *all,
                       const struct member *test, const struct tensors *tensors)
{
    struct change *peak = peak_of(test->subject);
    struct change *rise = subject_change(test->subject, "counters." RISE_COUNTER);
    double growth = growth_of(suite, all, test, tensors);
    double handed_on = fmax(0, -first_use_shift(suite, all, test, tensors));
    double old = fmax(0, tensors->rise.least[OLD] - handed_on);
    struct spread peaks = spread_of_runs(peak->runs);
    if (growth <= 0) {
        aside_put(suite->aside, peak, EXCUSE_OTHERS_TENSORS);
        aside_put(suite->aside, rise, EXCUSE_OTHERS_TENSORS);
        return false;
    }
    if (!suite_is_rearranged(suite) && peaks.least[NEW] > peaks.most[OLD]) {
        change_settle(rise, old, old);
        return true;
    }
    aside_put(suite->aside, peak, EXCUSE_OTHERS_TENSORS);
    /* Requests that vary in one order are noise, which takes an interval. */
    if (test->is_displaced || tensors->requested.least[OLD] == tensors->requested.most[OLD])
        change_settle(rise, old, old + growth);
    return true;
}

static bool has_own_tensors(const struct suite *suite)
{
    return suite_has_counter(suite, OLD, RISE_COUNTER) &&
           suite_has_counter(suite, NEW, RISE_COUNTER);
}

bool tensors_changed(const struct suite *suite)
{
    bool has_own = has_own_tensors(suite);
    for (size_t i = 0; i < suite->members.count; i++) {
        const struct member *member = suite->members.items[i];
        if (member->kind != TEST_STAYED)
            continue;
        struct tensors tensors = tensors_of(suite, member);
        if (has_own ? !spread_is_flat(tensors.requested) || !spread_is_flat(tensors.released)
                    : !spread_is_flat(spread_of_runs(peak_of(member->subject)->runs)))
            return true;
    }
    return false;
}

bool tensors_align(const struct suite *suite)
{
    if (suite_is_rearranged(suite))
        aside_put(suite->aside, peak_of(suite->job), EXCUSE_OTHERS_TENSORS);
    /* With only the peak to go by, each test is held to that. */
    if (!has_own_tensors(suite))
        return false;
    struct exchange all = exchange_among(suite);
    bool any_grew = false;
    for (size_t i = 0; i < suite->members.count; i++) {
        const struct member *member = suite->members.items[i];
        struct tensors tensors = tensors_of(suite, member);
        if (member->kind == FIXTURES && !suite_is_rearranged(suite))
            any_grew |= spread_rise(tensors.requested) > all.kept_lost;
        else if (member->kind == TEST_STAYED)
            any_grew |= align_test(suite, &all, member, &tensors);
    }
    if (!any_grew && tensors_changed(suite))
        aside_put(suite->aside, peak_of(suite->job), EXCUSE_OTHERS_TENSORS);
    return any_grew && suite_is_rearranged(suite);
}
