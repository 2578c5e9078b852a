/* Hand-made records. test_schedules.c has those that a lane makes. */
#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#include "../core/random.h"
#include "cuda/timeline/shares.h"
#include "cuda/timing/plan.h"
#include "report/merge/cuda/estimate.h"

enum { MOST_TALLIES = 3, MS = 1000 * 1000 };

struct outcome {
    struct profile_device_time times[MOST_TALLIES];
    struct profile_totals totals;
    int64_t unfinished;
};

/* A record from before there were stretches. */
static const struct record_cuda_stretches none;

static struct outcome estimate(const struct record_cuda_tally *tallies, int count,
                               const struct record_cuda_stretches *stretches)
{
    static struct pool pool;
    struct list list = {0};
    struct stratum strata[MOST_TALLIES] = {0};
    struct outcome outcome = {0};
    shape_init(&totals_shape, &outcome.totals);
    for (int i = 0; i < count; i++) {
        stratum_add(&strata[i], &tallies[i]);
        list_append(&pool, &list, &strata[i]);
    }
    outcome.unfinished = estimate_device_times(&pool, &list, stretches, &outcome.totals);
    for (int i = 0; i < count; i++)
        outcome.times[i] = strata[i].time;
    return outcome;
}

static struct record_cuda_tally steady(uint64_t launches, int samples, double ns)
{
    struct record_cuda_tally tally = {.launches = launches};
    for (int i = 0; i < samples; i++)
        share_sample(&tally, ns, 0);
    return tally;
}

Test(estimate, is_null_with_no_samples)
{
    struct outcome outcome = estimate(&(struct record_cuda_tally){.launches = 10}, 1, &none);
    cr_assert(outcome.times[0].total_ns == PROFILE_NULL &&
              outcome.times[0].error_ns == PROFILE_NULL);
    cr_assert_eq(outcome.totals.device_ns, PROFILE_NULL);
}

Test(estimate, never_extrapolates_a_first_launch)
{
    struct record_cuda_tally tally = steady(101, 1, MS);
    struct profile_device_time time = estimate(&tally, 1, &none).times[0];
    cr_assert(time.total_ns == MS && time.covered_launches == 1);
    share_sample(&tally, 10, 0);
    time = estimate(&tally, 1, &none).times[0];
    cr_assert(time.total_ns == MS + 1000 && time.covered_launches == 101);
    cr_assert_eq(time.error_ns, 990, "one sample says nothing of the spread");
}

Test(estimate, weighs_samples_by_their_chance)
{
    struct record_cuda_tally tally = steady(8008, 8, 1000);
    for (int i = 0; i < 8; i++)
        share_sample(&tally, 100, 999);
    struct outcome outcome = estimate(&tally, 1, &none);
    cr_assert_float_eq(outcome.times[0].total_ns, 808000, 8080);
    cr_assert_eq(outcome.totals.unattributed_ns, PROFILE_NULL, "nothing measured the whole");
}

Test(estimate, samples_alone_hold_the_truth_19_times_in_20)
{
    enum { TRIALS = 1000, LAUNCHES = 300 };
    uint64_t seed = 1, random = 1;
    int covered = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct record_cuda_tally tally = {.launches = LAUNCHES};
        int64_t true_ns = 0;
        for (int i = 0; i < LAUNCHES; i++) {
            int64_t ns = 1000 + (int64_t)(random_next(&seed) % 1000);
            true_ns += ns;
            if (draw(0.1, &random))
                share_sample(&tally, (double)ns, 9);
        }
        struct profile_device_time time = estimate(&tally, 1, &none).times[0];
        covered += llabs(time.total_ns - true_ns) <= time.error_ns;
    }
    cr_assert(covered >= 930 && covered <= 975, "%d of %d", covered, TRIALS);
}

Test(estimate, keeps_copies_apart_and_graphs_within)
{
    struct record_cuda_tally tallies[] = {steady(4, 4, 10), steady(4, 4, 200), steady(4, 4, 3000)};
    tallies[1].kind = TALLY_GRAPH;
    tallies[2].kind = TALLY_COPY;
    struct profile_totals totals = estimate(tallies, 3, &none).totals;
    cr_assert(totals.device_ns == 840 && totals.graph_device_ns == 800);
    cr_assert(totals.transfer_ns == 12000 && totals.device_error_ns == 0);
}

Test(estimate, doubts_all_the_time_of_launches_that_were_not_seen_to_finish)
{
    struct record_cuda_tally tally = steady(30, 10, MS);
    struct record_cuda_stretches stretches = {.entry.type = RECORD_CUDA_STRETCHES};
    struct outcome outcome = estimate(&tally, 1, &stretches);
    cr_assert(outcome.unfinished == 20 && outcome.totals.device_ns == 30 * MS);
    cr_assert(outcome.times[0].error_ns == 20 * MS && outcome.totals.device_error_ns == 20 * MS);
}

Test(estimate, holds_lost_launches_to_the_bounds_of_their_stretches)
{
    struct record_cuda_tally tally = steady(30, 10, 1000);
    struct record_cuda_stretches stretches = {.entry.type = RECORD_CUDA_STRETCHES,
                                              .lost = 20,
                                              .lost_least_ns = 50000,
                                              .lost_most_ns = 51000};
    struct profile_totals totals = estimate(&tally, 1, &stretches).totals;
    cr_assert(totals.device_ns == 60000 && totals.device_error_ns == 1000);
    stretches.lost_least_ns = stretches.lost_most_ns = 5000;
    cr_assert_eq(estimate(&tally, 1, &stretches).totals.device_ns, 15000);
    stretches.unbounded_losses = 1;
    cr_assert_eq(estimate(&tally, 1, &stretches).totals.device_ns, 30000);
}

static struct record_cuda_tally placed(void)
{
    struct record_cuda_tally tally = steady(15, 10, 1000);
    tally.placed = (struct record_placed){.forecast = 5, .alone = 5, .own.ns = 5000};
    return tally;
}

Test(estimate, is_less_sure_of_a_variance_that_rests_on_one_term)
{
    struct record_cuda_tally one = placed(), many = placed();
    estimate_add(&one.placed.own, 0, 1e6);
    for (int i = 0; i < 1000; i++)
        estimate_add(&many.placed.own, 0, 1e3);
    cr_assert_eq(estimate(&one, 1, &none).totals.device_error_ns, 5000);
    cr_assert_eq(estimate(&many, 1, &none).totals.device_error_ns, 2003);
}

Test(estimate, loses_no_sound_figure_to_a_damaged_one)
{
    struct record_cuda_tally tallies[] = {placed(), placed()};
    tallies[1].placed.claim.ns = tallies[1].placed.own.variance = NAN;
    struct outcome outcome =
        estimate(tallies, 2, &(struct record_cuda_stretches){.mixed.ns = INFINITY});
    cr_assert_eq(outcome.totals.device_ns, 30000);
}

/* An error holds allowances of one sign, which do not average out over ranks or sizes. */
Test(estimate, errors_add_up_when_merged)
{
    struct profile_device_time time = {.error_ns = 30};
    struct profile_totals totals = {.device_error_ns = 30};
    shape_merge(NULL, &device_time_shape, &time, &(struct profile_device_time){.error_ns = 40});
    shape_merge(NULL, &totals_shape, &totals, &(struct profile_totals){.device_error_ns = 40});
    cr_assert(time.error_ns == 70 && totals.device_error_ns == 70);
}

/* Fills each word with an extreme integer or real number. */
static void damage(void *start, size_t size, uint64_t *seed)
{
    static const double reals[] = {NAN,    INFINITY, -INFINITY, -2,    0,    0,
                                   1e-300, 1e3,      1e59,      -1e59, 1e300};
    static const uint64_t integers[] = {0, 1, 2, UINT32_MAX, INT64_MAX / 2 + 9, UINT64_MAX};
    for (char *word = start; word < (char *)start + size; word += 8) {
        uint64_t which = random_next(seed);
        memcpy(word, which % 2 ? (const void *)&reals[which / 2 % 11] : &integers[which / 2 % 6],
               8);
    }
}

Test(estimate, bears_a_damaged_record)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 3000; trial++) {
        struct record_cuda_tally tallies[MOST_TALLIES];
        struct record_cuda_stretches stretches;
        struct record_cuda_activity activity;
        damage(tallies, sizeof tallies, &seed);
        damage(&stretches, sizeof stretches, &seed);
        damage(&activity, sizeof activity, &seed);
        struct outcome outcome = estimate(tallies, MOST_TALLIES, &stretches);
        struct profile_busy_time busy = estimate_busy_time(&activity);
        const struct profile_device_time *time = outcome.times;
        int64_t figures[] = {time->total_ns,
                             time->error_ns,
                             time->samples,
                             time->covered_launches,
                             outcome.totals.device_ns,
                             outcome.totals.device_error_ns,
                             outcome.totals.unattributed_ns,
                             outcome.unfinished,
                             busy.busy_ns,
                             busy.idle_ns,
                             busy.error_ns,
                             busy.disturbed_ns};
        for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
            if (figures[i] < 0 && figures[i] != PROFILE_NULL)
                cr_assert_fail("figure %zu of trial %d", i, trial);
    }
}
