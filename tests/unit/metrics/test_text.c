/* How groups read in Prometheus's format. */
#include "command/metrics/lives.h"
#include "command/metrics/saved.h"
#include "rounds.h"

#define assert_has(text, words) cr_assert(strstr(text, words), "%s", text)

Test(text, seconds_are_exact_names_are_text_and_nulls_are_left_out)
{
    static const struct metric_gpu gpu = {.label = "1"};
    begin_round();
    party_enter(party(1, "\"\\\n", 1), GROUP_DEVICE, &gpu, NULL)[DEVICE_BUSY] = 3000000050;
    party_enter(party(1, METRICS_OTHER, 2), GROUP_DEVICE, &gpu, NULL)[DEVICE_BUSY] = 2 * SECOND_NS;
    end_round();
    cr_assert_str_eq(
        exposed(),
        "# HELP gpuprof_busy_seconds_total Time in which a process had work running on a GPU.\n"
        "# TYPE gpuprof_busy_seconds_total counter\n"
        "gpuprof_busy_seconds_total{program=\"(other) #000000\",user=\"u1\",gpu=\"1\"} 2\n"
        "gpuprof_busy_seconds_total{program=\"\\\"\\\\\\\\n\",user=\"u1\",gpu=\"1\"} 3.00000005\n");
}

Test(text, a_time_falls_into_the_first_bucket_above_it)
{
    struct profile *profile = profile_new(pool);
    struct profile_duration *duration = &profile->sharing.phases.of[PHASE_LOCK_ACQ].duration;
    duration_add(pool, duration, (1 << 20) - 1);
    duration_add(pool, duration, (1 << 20) + 1);
    duration_add(pool, duration, INT64_C(1) << 40);
    struct text out = {.pool = pool};
    saved_write(&out, profile);
    assert_has(text_string(&out), "le=\"0.001048576\"} 1\n");
    assert_has(text_string(&out), "le=\"0.008388608\"} 2\n");
    assert_has(text_string(&out), "le=\"549.755813888\"} 2\n");
    assert_has(text_string(&out), "le=\"+Inf\"} 3\n");
}

Test(text, a_loss_is_told_for_an_hour_and_counted_for_good)
{
    for (int64_t hours = 0; hours < 2; hours++, now_s += INCOMPLETE_S) {
        begin_round();
        count_losses(party(1, "p", 1), 1, now_s * SECOND_NS);
        end_round();
        cr_assert_eq(sample("gpuprof_incomplete{"), hours == 0);
        cr_assert_eq(sample("gpuprof_incomplete_processes_total{"), 1);
    }
}

Test(text, the_bound_on_the_series_is_that_of_the_manual)
{
    size_t series = 0;
    for (const struct group_spec *spec = group_specs; spec < group_specs + GROUP_KINDS; spec++) {
        size_t groups = 1;
        for (size_t level = 0; level < LEVEL_ALL; level++)
            groups += spec->places[level];
        /* A histogram's count is written twice. */
        bool is_histogram = spec->families->form == FORM_HISTOGRAM;
        series += groups * (spec->width + (is_histogram ? spec->families->count : 0));
    }
    cr_assert_leq(series, 22000, "%zu", series);
}
