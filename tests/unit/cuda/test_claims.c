#include <criterion/criterion.h>
#include <math.h>

#include "../core/random.h"
#include "report/merge/cuda/claims.h"

static struct claim kernel(double ns, double spread_ns, double suspect_ns)
{
    return (struct claim){.ns = ns,
                          .spread_ns = spread_ns,
                          .size_ns = ns,
                          .most_ns = 0x1p100,
                          .suspect_ns = suspect_ns};
}

static double any_ns(uint64_t *seed)
{
    return random_next(seed) % 4 ? (double)random_magnitude(seed, 32) : 0;
}

Test(claims, add_up_to_the_measured_time_and_leave_nobody_negative)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 5000; trial++) {
        struct claim claims[6];
        size_t count = 1 + random_next(&seed) % 6;
        for (size_t i = 0; i < count; i++) {
            double ns = 1 + any_ns(&seed), spread_ns = any_ns(&seed);
            claims[i] = kernel(ns, spread_ns, any_ns(&seed));
            if (random_next(&seed) % 3 == 0)
                claims[i].most_ns = ns + any_ns(&seed);
        }
        struct claimed measured = {.ns = any_ns(&seed)};
        measured.error_ns = any_ns(&seed);
        measured.surprise_ns = any_ns(&seed);
        double left_ns = claims_settle(claims, count, &measured), sum_ns = left_ns;
        bool is_sound = left_ns >= 0;
        for (size_t i = 0; i < count; i++) {
            is_sound &= claims[i].given_ns >= -0.01 && claims[i].error_ns >= 0;
            sum_ns += claims[i].given_ns;
        }
        if (!is_sound || !(fabs(sum_ns - measured.ns) < 0.01))
            cr_assert_fail("trial %d: %f of %f", trial, sum_ns, measured.ns);
    }
}

Test(claims, a_small_mismatch_goes_by_variance)
{
    struct claim claims[] = {kernel(1000, 30, 0), kernel(1000, 40, 0), kernel(1000, 0, 0)};
    cr_assert_eq(claims_settle(claims, 3, &(struct claimed){.ns = 3050}), 0);
    cr_assert_float_eq(claims[0].given_ns, 1018, 1e-6);
    cr_assert_float_eq(claims[1].given_ns, 1032, 1e-6);
    cr_assert(claims[2].given_ns == 1000 && claims[2].error_ns == 0);
    cr_assert_float_eq(claims[0].error_ns, 24, 1e-6, "knowing the sum narrows each part");
}

Test(claims, a_surprise_is_unattributed_and_widens_only_its_suspects)
{
    struct claim claims[] = {kernel(1000, 0, 5000), kernel(1000, 0, 5000), kernel(1000, 0, 0)};
    cr_assert_eq(claims_settle(claims, 3, &(struct claimed){.ns = 8000, .surprise_ns = 5000}),
                 5000);
    for (int i = 0; i < 3; i++)
        cr_assert(claims[i].given_ns == 1000 && claims[i].error_ns == (i < 2 ? 5000 : 0));
}

Test(claims, each_may_own_what_went_to_the_spread_of_others)
{
    for (int suspect_ns = 0; suspect_ns <= 5000; suspect_ns += 5000) {
        struct claim claims[] = {kernel(1000, 0, suspect_ns), kernel(1000, 100, suspect_ns)};
        claims_settle(claims, 2, &(struct claimed){.ns = 7000, .surprise_ns = suspect_ns});
        cr_assert_geq(claims[0].given_ns + claims[0].error_ns, 5999.9);
    }
}

Test(claims, time_with_no_suspects_widens_each_as_far_as_it_could_own_it)
{
    struct claim claims[] = {kernel(1000, 0, 0), kernel(1000, 0, 0), kernel(100, 0, 0),
                             kernel(0, 0, 0)};
    claims[3].most_ns = 0;
    claims[2].most_ns = 300;
    cr_assert_eq(claims_settle(claims, 4, &(struct claimed){.ns = 7100}), 5000);
    cr_assert(claims[0].error_ns == 5000 && claims[1].error_ns == 5000);
    cr_assert(claims[2].error_ns == 300 && claims[3].error_ns == 0);
}

Test(claims, the_only_possible_owner_gets_it_all)
{
    struct claim claims[] = {kernel(1000, 0, 5000), kernel(100, 0, 5000)};
    claims[1].most_ns = 300;
    cr_assert_eq(claims_settle(claims, 2, &(struct claimed){.ns = 6100, .surprise_ns = 5000}), 0);
    cr_assert(claims[0].given_ns == 6000 && claims[1].given_ns == 100);
}

Test(claims, an_excess_is_taken_from_its_suspects)
{
    struct claim claims[] = {kernel(1000, 0, 600), kernel(1000, 0, 0)};
    cr_assert_eq(claims_settle(claims, 2, &(struct claimed){.ns = 1400, .surprise_ns = 600}), 0);
    cr_assert(claims[0].given_ns == 400 && claims[1].given_ns == 1000);
}

Test(claims, what_a_small_and_unsure_claim_cannot_give_up_comes_from_the_others)
{
    struct claim claims[] = {kernel(100, 1000, 0), kernel(5000, 0, 0)};
    cr_assert_eq(claims_settle(claims, 2, &(struct claimed){.ns = 4500}), 0);
    cr_assert_float_eq(claims[0].given_ns, 0, 1e-6);
    cr_assert_float_eq(claims[1].given_ns, 4500, 1e-6);
    cr_assert_geq(claims[1].error_ns, 499);
}
