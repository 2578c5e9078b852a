/* The plan, the lane and the estimate together, over many runs of each kind of program. */
#include <criterion/criterion.h>
#include <math.h>

#include "virtual_run.h"

enum { LAUNCHES = 3000, US = 1000, MS = 1000 * US };

/* The kernels take turns. Times are in microseconds. */
struct schedule {
    int kernels;
    double us[2]; /* each launch's time is drawn between these */
    double host;  /* between two launches */
    int step;     /* launches between two waits; 0 for none */
    double pause; /* instead of each wait */
    int one_in;   /* of the first kernel's launches, one in so many */
    double rare;  /* takes this long */
    bool has_phases;
    double drift;
    double preemption;
    double slow_wakes;

    double
        bias; /* what is allowed beyond three standard errors and 0.1%, as a share of the truth */
    double width; /* the most for the mean stated error, so that coverage is not had for nothing */
};

static void play(struct virtual_run *run, const struct schedule *schedule)
{
    static const double phases[] = {1, 5, 0.5, 2};
    run->drift = schedule->drift;
    run->preemption = schedule->preemption;
    run->slow_wakes = schedule->slow_wakes;
    for (int i = 0; i < LAUNCHES; i++) {
        int kernel = i % schedule->kernels;
        double us = virtual_between(run, schedule->us[0], schedule->us[1]);
        if (schedule->one_in && kernel == 0 && virtual_between(run, 0, schedule->one_in) < 1)
            us = schedule->rare;
        virtual_launch(run, kernel,
                       us * US * (schedule->has_phases ? phases[4 * i / LAUNCHES] : 1));
        virtual_stay_away(run, schedule->host * US);
        if (!schedule->step || (i + 1) % schedule->step)
            continue;
        if (schedule->pause > 0)
            virtual_stay_away(run, schedule->pause * US);
        else
            virtual_sync(run);
    }
    virtual_end(run);
}

static void judge(struct schedule schedule)
{
    static struct virtual_run run;
    int covered = 0, kernels_covered = 0;
    double offs = 0, squares = 0, widths = 0;
    for (int seed = 1; seed <= RUNS; seed++) {
        virtual_begin(&run, (uint64_t)seed);
        play(&run, &schedule);
        double true_ns = 0;
        int64_t parts_ns = run.totals.unattributed_ns;
        for (int i = 0; i < schedule.kernels; i++) {
            const struct profile_device_time *time = &run.strata[i].time;
            kernels_covered +=
                fabs((double)time->total_ns - run.true_ns[i]) <= (double)time->error_ns;
            parts_ns += time->total_ns;
            true_ns += run.true_ns[i];
        }
        cr_assert_eq(parts_ns, run.totals.device_ns);
        double off = (double)run.totals.device_ns / true_ns - 1;
        double width = (double)run.totals.device_error_ns / true_ns;
        covered += fabs(off) <= width;
        offs += off;
        squares += off * off;
        widths += width;
    }
    double bias = offs / RUNS, standard_error = sqrt((squares / RUNS - bias * bias) / (RUNS - 1));
    cr_expect_leq(fabs(bias), 3 * standard_error + 0.001 + schedule.bias,
                  "%+.4f, give or take %.4f", bias, standard_error);
    cr_expect_geq(covered, 0.9 * RUNS, "the total: %d of %d", covered, RUNS);
    cr_expect_geq(kernels_covered, 0.9 * RUNS * schedule.kernels, "kernels: %d", kernels_covered);
    cr_expect_leq(widths / RUNS, schedule.width, "%.4f", widths / RUNS);
}

#define SCHEDULE(name, ...)                                                                        \
    Test(schedules, name)                                                                          \
    {                                                                                              \
        judge((struct schedule){__VA_ARGS__});                                                     \
    }

SCHEDULE(gpu_bound, .kernels = 3, .us = {10, 70}, .width = 0.005)
SCHEDULE(gpu_bound_with_waits, .kernels = 3, .us = {10, 70}, .step = 50, .width = 0.005)
SCHEDULE(host_bound, .kernels = 3, .us = {10, 40}, .host = 60, .width = 0.2)
SCHEDULE(near_critical, .kernels = 1, .us = {10, 70}, .host = 38, .width = 0.12)
SCHEDULE(near_critical_among_kernels, .kernels = 3, .us = {10, 70}, .host = 38, .step = 100,
         .width = 0.12)
SCHEDULE(a_wait_after_each_launch, .kernels = 1, .us = {20, 100}, .step = 1, .bias = 0.005,
         .width = 0.06)
SCHEDULE(skewed_between_waits, .kernels = 3, .us = {20, 30}, .step = 3, .one_in = 8, .rare = 300,
         .bias = 0.005, .width = 0.04)
SCHEDULE(starved, .kernels = 3, .us = {20, 60}, .step = 48, .pause = 4000, .width = 0.005)
SCHEDULE(long_launches_in_a_full_queue, .kernels = 3, .us = {20, 20}, .step = 96, .one_in = 32,
         .rare = 600, .width = 0.005)
SCHEDULE(very_rare_launches, .kernels = 3, .us = {20, 20}, .step = 50, .one_in = 500, .rare = 20000,
         .width = 0.005)
SCHEDULE(long_launches_within_the_slack, .kernels = 1, .us = {20, 20}, .host = 150, .one_in = 8,
         .rare = 140, .width = 0.25)
SCHEDULE(rare_launches_within_the_slack, .kernels = 3, .us = {20, 20}, .host = 100, .one_in = 32,
         .rare = 600, .width = 0.4)
SCHEDULE(phases, .kernels = 3, .us = {15, 25}, .step = 50, .has_phases = true, .width = 0.005)
SCHEDULE(phases_within_the_slack, .kernels = 1, .us = {15, 25}, .host = 130, .has_phases = true,
         .width = 0.25)
SCHEDULE(a_fast_clock, .kernels = 3, .us = {10, 40}, .host = 190, .drift = 90e-6, .width = 0.2)
SCHEDULE(a_slow_clock, .kernels = 3, .us = {10, 40}, .host = 190, .drift = -90e-6, .width = 0.2)
SCHEDULE(preempted_and_gpu_bound, .kernels = 3, .us = {10, 70}, .step = 50, .preemption = 0.005,
         .bias = 0.002, .width = 0.08)
SCHEDULE(preempted_and_host_bound, .kernels = 3, .us = {10, 40}, .host = 60, .preemption = 0.005,
         .width = 0.2)
SCHEDULE(preempted_in_waits, .kernels = 1, .us = {20, 100}, .step = 1, .preemption = 0.005,
         .bias = 0.01, .width = 0.08)
SCHEDULE(slow_wakes, .kernels = 1, .us = {20, 100}, .step = 1, .slow_wakes = 0.3, .bias = 0.005,
         .width = 0.1)

/* Their forecasts are off in opposite directions, so no stretch shows it. */
Test(schedules, skewed_kernels_get_their_own_time)
{
    static struct virtual_run run;
    double shares[2] = {0};
    for (int seed = 1; seed <= RUNS; seed++) {
        virtual_begin(&run, (uint64_t)seed);
        for (int i = 0; i < LAUNCHES; i++)
            virtual_launch(&run, i % 2,
                           (virtual_between(&run, 0, 5) < 1) == i % 2 ? 10 * US : 90 * US);
        virtual_end(&run);
        for (int i = 0; i < 2; i++)
            shares[i] += (double)run.strata[i].time.total_ns / run.true_ns[i] / RUNS;
    }
    cr_expect_float_eq(shares[0], 1, 0.08, "%f", shares[0]);
    cr_expect_float_eq(shares[1], 1, 0.03, "%f", shares[1]);
}
