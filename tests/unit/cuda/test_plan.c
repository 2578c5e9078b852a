#include <criterion/criterion.h>
#include <math.h>

#include "cuda/timing/plan.h"

enum { MS = 1000 * 1000 };

static uint64_t seed = 1;

/* One launch. Returns the chance with which it was a sample, or 0. */
static double launch(struct record_cuda_tally *tally, double chance)
{
    bool is_due = plan_is_due(tally);
    double drawn = is_due ? plan_decide(tally, chance, &seed) : 0;
    tally->launches++;
    if (is_due)
        plan_draw(tally, chance, &seed);
    return drawn;
}

Test(plan, draws_as_often_as_it_says)
{
    /* The last is so small that most skips are cut short. */
    static const double chances[] = {1, 0.75, 0.125, 0x1p-7, 0x1p-12};
    for (size_t i = 0; i < sizeof chances / sizeof *chances; i++) {
        struct record_cuda_tally tally = {0};
        double chance = chances[i], launches = 1000 / chance, samples = 0;
        launch(&tally, chance);
        while ((double)tally.launches <= launches) {
            tally.launches += (uint64_t)plan_countdown(&tally);
            double drawn = launch(&tally, chance);
            samples += drawn == chance;
        }
        cr_assert_float_eq(samples, 1000, 4 * sqrt(1000 * (1 - chance)) + 0.5, "%g", chance);
    }
}

Test(plan, gives_each_launch_a_weight_of_one_while_the_chance_jumps)
{
    enum { TRIALS = 8000, LAUNCHES = 32 };
    double weights[LAUNCHES] = {0};
    for (int run = 0; run < TRIALS; run++) {
        struct record_cuda_tally tally = {0};
        for (int i = 0; i < LAUNCHES; i++) {
            double drawn = launch(&tally, i / 4 % 2 ? 0.1 : 0.8);
            weights[i] += drawn > 0 ? 1 / drawn : 0;
        }
    }
    for (int i = 0; i < LAUNCHES; i++)
        cr_assert_float_eq(weights[i] / TRIALS, 1, 4 * sqrt(9.0 / TRIALS), "launch %d", i);
}

Test(plan, does_not_lock_step_with_a_loop)
{
    enum { PERIOD = 32, TURNS = 6400, EACH = TURNS / PERIOD };
    struct record_cuda_tally tally = {0};
    int samples[PERIOD] = {0};
    for (int i = 0; i < PERIOD * TURNS; i++)
        samples[i % PERIOD] += launch(&tally, 1.0 / PERIOD) > 0;
    for (int i = 0; i < PERIOD; i++)
        cr_assert_float_eq(samples[i], EACH, 4 * sqrt(EACH), "place %d", i);
}

Test(plan, goes_on_past_four_billion_launches)
{
    struct record_cuda_tally tally = {.launches = UINT32_MAX - 2000,
                                      .plan.next = UINT32_MAX - 2000};
    int samples = 0;
    for (int i = 0; i < 4000; i++)
        samples += launch(&tally, 0.25) > 0;
    cr_assert_float_eq(samples, 1000, 110);
}

Test(plan, gives_every_launch_a_chance_that_grows_with_the_budget_and_the_stake)
{
    struct record_cuda_tally brief = {.launches = 100, .forecast.interest_ns = 2000};
    struct record_cuda_tally lasting = {.launches = 100, .forecast.interest_ns = MS};
    cr_assert_eq(plan_chance(&(struct record_cuda_tally){0}, 0, false), 1);
    cr_assert_gt(plan_chance(&brief, 0, false), 0);
    cr_assert_lt(plan_chance(&brief, 200, false), plan_chance(&brief, 300, false));
    cr_assert_lt(plan_chance(&brief, 200, false), plan_chance(&lasting, 200, false));
    cr_assert_eq(plan_chance(&brief, 700, false), 1, "a short run is timed in full");
    brief.launches = lasting.launches = 10000;
    cr_assert_lt(plan_chance(&brief, 700, false), 0.01);
    cr_assert_eq(plan_chance(&lasting, 700, false), 1);
}

Test(plan, samples_only_short_kernels_less_once_settled)
{
    struct record_cuda_tally brief = {.launches = 100, .forecast.interest_ns = 2000};
    struct record_cuda_tally lasting = {.launches = 100, .forecast.interest_ns = 2 * MS};
    cr_assert_gt(plan_chance(&brief, 700, true), 0);
    cr_assert_lt(plan_chance(&brief, 700, true), 0.002);
    cr_assert_eq(plan_chance(&lasting, 700, true), 1);
    brief.launches = 10;
    cr_assert_eq(plan_chance(&brief, 700, true), 1, "a new kernel is timed as before");
}

/* Launches until a pause. Returns after which of them it was first expected, from 1, or 0. */
static int step(struct record_cuda_tally *tally, int launches, double pause_ns)
{
    int expected = 0;
    tally->plan.next = (uint32_t)tally->launches + 1000;
    for (int i = 1; i <= launches; i++) {
        if (plan_expects_pause(tally))
            cr_assert_eq(plan_countdown(tally), 0, "the quick path would pass it by");
        expected = !expected && plan_expects_pause(tally) ? i : expected;
        tally->launches++;
    }
    plan_note_pause(tally, pause_ns);
    return expected;
}

Test(plan, foresees_the_pause_of_a_loop)
{
    struct record_cuda_tally tally = {0};
    cr_assert_eq(step(&tally, 50, 5 * MS), 0);
    cr_assert_eq(plan_countdown(&tally), 49);
    cr_assert_eq(step(&tally, 50, 5 * MS), 50);
    cr_assert_eq(step(&tally, 20, 1 * MS), 0);
    cr_assert_eq(step(&tally, 30, 5 * MS), 30, "a stray pause does not move it");
}

Test(plan, foresees_two_periods_that_take_turns)
{
    struct record_cuda_tally tally = {0};
    step(&tally, 10, 5 * MS);
    step(&tally, 40, 5 * MS);
    cr_assert_eq(step(&tally, 10, 5 * MS), 10);
    step(&tally, 39, 0);
    cr_assert(plan_expects_pause(&tally));
}

Test(plan, expects_a_late_pause_only_for_a_few_launches)
{
    struct record_cuda_tally tally = {0};
    step(&tally, 50, 5 * MS);
    tally.launches += 51;
    cr_assert(plan_expects_pause(&tally));
    tally.launches += 10;
    cr_assert_not(plan_expects_pause(&tally));
}

Test(plan, minds_a_short_pause_only_behind_a_long_kernel)
{
    struct record_cuda_tally tally = {.launches = 10, .forecast.interest_ns = 2000};
    cr_assert_not(plan_note_pause(&tally, 0.3 * MS));
    tally.forecast.interest_ns = 100000;
    cr_assert(plan_note_pause(&tally, 0.3 * MS));
}
