/* How a profile's histories share their steps. */
#include <criterion/criterion.h>

#include "record/history.h"
#include "report/merge/history/history.h"

#define SECOND CURVE_SECOND_NS
#define START (INT64_C(1800000000) * SECOND)

static struct profile_history *add_history(struct profile *profile, int64_t process, int count,
                                           struct profile_history_step like)
{
    struct profile_history *history = shape_new(profile->pool, &history_shape);
    history->process = process;
    history->device_uuid = "GPU-0";
    for (int i = 0; i < count; i++, like.start_epoch_ns += like.duration_ns)
        list_append(profile->pool, &history->steps,
                    memcpy(pool_alloc(profile->pool, sizeof like), &like, sizeof like));
    list_append(profile->pool, &profile->timeline.history, history);
    return history;
}

Test(thinning, workers_do_not_starve_a_server_and_no_launch_is_lost)
{
    enum { WORKERS = 2000 };
    struct pool pool = {0};
    struct profile *profile = profile_new(&pool);
    const struct profile_history *server = add_history(
        profile, 0, 1000, (struct profile_history_step){START, 900 * SECOND, .launches = 7});
    for (int i = 1; i <= WORKERS; i++)
        add_history(profile, i, 30,
                    (struct profile_history_step){START + i * SECOND, SECOND, .launches = 1});
    size_t counts[2] = {0};
    for (int round = 0; round < 2; round++) {
        history_thin(profile, HISTORY_JOB_STEPS);
        for (size_t i = 0; i <= WORKERS; i++) {
            const struct profile_history *history = profile->timeline.history.items[i];
            int64_t launches = 0;
            for (size_t at = 0; at < history->steps.count; at++)
                launches += ((struct profile_history_step *)history->steps.items[at])->launches;
            cr_assert_eq(launches, i ? 30 : 7000);
            counts[round] += history->steps.count;
        }
    }
    cr_assert_eq(server->steps.count, 1000);
    cr_assert_leq(counts[0], HISTORY_JOB_STEPS + 4 * (WORKERS + 1));
    cr_assert_eq(counts[1], counts[0], "a second report must change nothing");
    pool_free(&pool);
}

Test(thinning, summed_workers_add_up_and_what_was_not_measured_stays_null)
{
    struct pool pool = {0};
    struct profile *profile = profile_new(&pool);
    struct profile_history_step step = {START, SECOND, 5,   1,   SECOND,
                                        10,    SECOND, 100, 150, .waited_ns = 2};
    const struct profile_history *sum = add_history(profile, 0, 1, step);
    step.busy_ns = step.locked_busy_ns = PROFILE_NULL;
    step.mean_bytes = step.peak_bytes = 300;
    add_history(profile, 0, 2, step);
    history_thin(profile, HISTORY_JOB_STEPS);
    cr_assert(profile->timeline.history.count == 1 && sum->steps.count == 2);
    struct profile_history_step both = {START, SECOND, 10, 2, SECOND, 10, 2 * SECOND, 200, 300, 4};
    cr_assert_arr_eq(sum->steps.items[0], &both, sizeof both);
    step.start_epoch_ns += SECOND;
    cr_assert_arr_eq(sum->steps.items[1], &step, sizeof step);
    pool_free(&pool);
}
