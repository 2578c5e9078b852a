/* The expected values are SciPy 1.17's: stats.t, and ttest_ind with equal_var=False and trim. */
#include <criterion/criterion.h>

#include "chance.h"
#include "command/gate/stats.h"

#define SAMPLE(values) ((struct sample){values, sizeof values / sizeof *values})

static struct pool pool;
static double before[] = {1020, 990, 1005, 1300, 1011, 987, 1002, 1040, 995, 1008};
static double after[] = {1100, 1135, 1090, 1121, 1700, 1088, 1150, 1109};

static void expect_near(double got, double expected)
{
    cr_expect_lt(fabs(got / expected - 1), 1e-4, "%.9g is not %.9g", got, expected);
}

Test(stats, tails_of_students_t)
{
    expect_near(student_tail(2, 1), 0.14758361765);
    expect_near(student_tail(2.228138852, 10), 0.025);
    expect_near(student_tail(-1.5, 3.7), 0.8932009154);
    expect_near(student_tail(30, 4), 3.67642804883e-06);
    expect_near(student_tail(0.1, 500), 0.46019220377);
    expect_near(student_tail(6, 1998), 1.16831633846e-09);
    expect_near(student_tail(0, 5), 0.5);
}

Test(stats, quantiles_of_students_t)
{
    expect_near(student_quantile(0.025, 1), 12.7062047362);
    expect_near(student_quantile(0.025, 2.5), 3.574654842);
    expect_near(student_quantile(0.025, 1000), 1.9623390808);
}

Test(stats, with_no_trimming_it_is_welchs_test)
{
    struct estimate estimate = estimate_change(&pool, SAMPLE(before), SAMPLE(after), 0);
    expect_near(estimate.freedom, 10.2782469136);
    expect_near(estimate.p_value, 0.0278173910);
    expect_near(estimate.low, -0.0037128379);
    expect_near(estimate.high, 0.2597961717);
}

Test(stats, with_trimming_it_is_yuens_test)
{
    struct estimate estimate =
        estimate_change(&pool, SAMPLE(before), SAMPLE(after), ESTIMATE_TRIMMED);
    expect_near(estimate.freedom, 7.6100002103);
    expect_near(estimate.p_value, 1.7691100777e-05);
    expect_near(estimate.low, 0.0758537570);
    expect_near(estimate.high, 0.1322430518);
}

Test(stats, equal_values_leave_some_doubt)
{
    double same[] = {500, 500};
    struct estimate estimate = estimate_change(&pool, SAMPLE(same), SAMPLE(same), ESTIMATE_TRIMMED);
    cr_expect(estimate.low < 0 && estimate.high > 0 && estimate.high < 0.01);
}

Test(stats, intervals_cover_the_truth_about_95_times_in_100)
{
    struct chance chance = {{1, 2, 3}};
    int covered = 0;
    for (int trial = 0; trial < 1000; trial++) {
        double old[10];
        double new[10];
        for (int i = 0; i < 10; i++) {
            old[i] = 1e6 * exp(0.02 * normal(&chance));
            new[i] = 1.1e6 * exp(0.05 * normal(&chance));
        }
        struct estimate e = estimate_change(&pool, SAMPLE(old), SAMPLE(new), ESTIMATE_TRIMMED);
        covered += e.low < log(1.1) && log(1.1) < e.high;
    }
    cr_expect(covered > 925 && covered < 975, "%d of 1000", covered);
}

Test(stats, pairing_removes_drift)
{
    double old[10];
    double new[10];
    for (int i = 0; i < 10; i++) {
        old[i] = 1e6 * (1 + 0.1 * i);
        new[i] = 1.1 * old[i];
    }
    cr_expect_lt(estimate_change(&pool, SAMPLE(old), SAMPLE(new), 0).low, 0);
    cr_expect_gt(estimate_change(&pool, SAMPLE(old), SAMPLE(new), ESTIMATE_PAIRED).low, log(1.09));
}

Test(stats, runs_needed_grow_with_the_square_of_the_noise)
{
    /* (1.96 + 0.84) * 0.1 * sqrt(10 / n) falls below 0.05 at n = 314, and Student's t adds one. */
    struct estimate estimate = {.change = 0, .error = 0.1, .freedom = 18, .runs = 10};
    cr_expect_eq(estimate_runs_needed(&estimate, 0.05, 0.005, 2000), 315);
    estimate.error = 0.2;
    cr_expect_eq(estimate_runs_needed(&estimate, 0.05, 0.005, 2000), 1256);
    estimate.change = 0.05;
    cr_expect_eq(estimate_runs_needed(&estimate, 0.05, 0.005, 1000), 0);
}

Test(stats, holm_steps_down_and_stops_at_the_first_miss)
{
    double steps[] = {0.04, 0.012, 0.016, 0.03};
    cr_expect_eq(holm_cutoff(&pool, SAMPLE(steps), 0.05), 0.016);
    double none[] = {0.02, 0.02, 0.02};
    cr_expect_eq(holm_cutoff(&pool, SAMPLE(none), 0.05), 0);
}
