/* How often the whole gate errs, on made-up runs whose truth is known. */
#include <criterion/criterion.h>

#include "chance.h"
#include "command/gate/baseline/baseline.h"

enum { TRIALS = 200, KERNELS = 8 };

struct scenario {
    int runs;
    double (*noise)(struct chance *chance);
    double slowdown; /* of the first kernel, on the new side */
    double drift;    /* from one run to the next; above 0, the sides are interleaved */
};

static double quiet(struct chance *chance)
{
    return exp(0.01 * normal(chance));
}

static double spiky(struct chance *chance)
{
    return quiet(chance) * (uniform(chance) < 0.03 ? 1 + uniform(chance) : 1);
}

static double wild(struct chance *chance)
{
    return exp(0.5 * normal(chance));
}

static struct profile_run *make_run(struct pool *pool, struct chance *chance,
                                    const struct scenario *scenario, int side, int index)
{
    static const char *const names[KERNELS] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    struct profile_run *run = shape_new(pool, &run_shape);
    for (int k = 0; k < KERNELS; k++) {
        struct profile_kernel *kernel = shape_new(pool, &kernel_shape);
        kernel->name = names[k];
        kernel->launches = 100;
        kernel->device.total_ns =
            (int64_t)(1e8 * scenario->noise(chance) * (1 + scenario->drift * index) *
                      (1 + (side == NEW && k == 0) * scenario->slowdown));
        list_append(pool, &run->cuda.kernels, kernel);
        run->cuda.totals.launches += kernel->launches;
        run->cuda.totals.device_ns =
            profile_sum(run->cuda.totals.device_ns, kernel->device.total_ns);
    }
    return run;
}

/* How many of TRIALS comparisons end with `status`. */
static int count_verdicts(struct scenario scenario, enum status status)
{
    struct chance chance = {{11, 12, 13}};
    int count = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct pool pool = {0};
        struct side sides[SIDES] = {0};
        for (int side = OLD; side < SIDES; side++)
            for (int i = 0; i < scenario.runs; i++)
                list_append(&pool, &sides[side].runs, make_run(&pool, &chance, &scenario, side, i));
        struct verdict *verdict = verdict_new(&pool);
        baseline_judge(verdict, sides,
                       &(struct baseline_options){.threshold = DEFAULT_THRESHOLD,
                                                  .interleaved = scenario.drift > 0});
        verdict_finish(verdict, false);
        count += verdict->status == status;
        pool_free(&pool);
    }
    return count;
}

static double two_speeds(struct chance *chance)
{
    return quiet(chance) * (uniform(chance) < 0.5 ? 1.5 : 1);
}

Test(timing, false_alarms_are_rare_whatever_the_noise)
{
    double (*const noises[])(struct chance *) = {spiky, wild, two_speeds};
    for (size_t i = 0; i < sizeof noises / sizeof *noises; i++) {
        for (int runs = 2; runs <= 10; runs += runs < 5 ? 1 : 5) {
            int alarms =
                count_verdicts((struct scenario){runs, .noise = noises[i]}, STATUS_REGRESSION);
            /* Three or four runs can all fall one way on each side, and then nothing tells. */
            int allowed = noises[i] == two_speeds && runs < 5 ? TRIALS / 40 : TRIALS / 100;
            cr_expect_leq(alarms, allowed, "noise %zu, %d runs: %d", i, runs, alarms);
        }
    }
}

Test(timing, an_unchanged_job_passes_despite_outliers)
{
    int passed = count_verdicts((struct scenario){10, .noise = spiky}, STATUS_PASS);
    cr_expect_geq(passed, TRIALS * 0.8, "%d", passed);
}

Test(timing, one_slower_kernel_among_many_is_caught)
{
    int caught = count_verdicts((struct scenario){10, spiky, .slowdown = 0.1}, STATUS_REGRESSION);
    cr_expect_geq(caught, TRIALS * 0.95, "%d", caught);
}

Test(timing, drift_hides_nothing_where_runs_are_interleaved)
{
    int caught = count_verdicts((struct scenario){10, quiet, 0.1, 0.05}, STATUS_REGRESSION);
    cr_expect_geq(caught, TRIALS * 0.95, "%d", caught);
}

Test(timing, a_change_below_the_threshold_is_no_regression_however_sure)
{
    cr_expect_eq(count_verdicts((struct scenario){20, quiet, .slowdown = 0.03}, STATUS_PASS),
                 TRIALS);
}

Test(timing, a_single_run_never_gives_a_timing_regression)
{
    cr_expect_eq(count_verdicts((struct scenario){1, quiet, .slowdown = 9}, STATUS_PASS), TRIALS);
}

Test(timing, wild_noise_is_not_taken_for_a_pass)
{
    cr_expect_eq(count_verdicts((struct scenario){5, .noise = wild}, STATUS_PASS), 0);
}
