/* From a record's busy time and gaps to the profile's. */
#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#include "../core/random.h"
#include "made_record.h"
#include "record/activity.h"
#include "record/regions.h"
#include "report/finish.h"

static struct pool pool;

static void free_pool(void)
{
    pool_free(&pool);
}

TestSuite(activity, .fini = free_pool);

#define ADD_DEVICE(made, ...)                                                                      \
    MADE_ADD(made, RECORD_CUDA_ACTIVITY, record_cuda_activity, __VA_ARGS__)
#define ADD_GAP(made, ...) MADE_ADD(made, RECORD_CUDA_GAP, record_cuda_gap, .count = 1, __VA_ARGS__)

/* No such file exists, so the site is named "app+0x" and the address. */
static void add_stack(struct made_record *made, uint32_t id, enum stack_use use, uint64_t address,
                      uint64_t callers_address)
{
    uint32_t object = made_name(made, "/gone/app");
    MADE_ADD(made, RECORD_STACK, record_stack, .id = id, .use = use, .depth = 2, .count = 1,
             .frames = {{address, object, 0}, {callers_address, object, 0}});
}

static struct profile *profile_of(const struct made_record *made, size_t count)
{
    struct profile *profile = profile_new(&pool);
    for (size_t i = 0; i < count; i++)
        made_merge(profile, &made[i]);
    finish_profile(profile, true);
    return profile;
}

static const struct profile_gap *gap_at(const struct profile_activity *activity, size_t place)
{
    cr_assert_lt(place, activity->gaps.count);
    return activity->gaps.items[place];
}

static int64_t idle_in_gaps(const struct profile_activity *activity)
{
    int64_t sum_ns = 0;
    for (size_t i = 0; i < activity->gaps.count; i++)
        sum_ns = profile_sum(sum_ns, gap_at(activity, i)->idle_ns);
    return sum_ns;
}

static int64_t missed_count(const struct profile *profile, const char *words)
{
    for (size_t i = 0; i < profile->missed.count; i++) {
        const struct profile_missed *missed = profile->missed.items[i];
        if (strstr(missed->what, words))
            return missed->count;
    }
    return 0;
}

/* Two devices with the same pair of sites, which they reach through different callers. */
static struct made_record two_devices(uint32_t first_id)
{
    struct made_record made = made_record(&pool);
    add_stack(&made, first_id, STACK_SYNC, 0xa, 1);
    add_stack(&made, first_id + 1, STACK_GAP, 0xb, 1);
    add_stack(&made, first_id + 2, STACK_GAP, 0xb, 2);
    ADD_DEVICE(&made, .ordinal = 0, .span_ns = 1000, .idle_ns = 300);
    ADD_DEVICE(&made, .ordinal = 1, .span_ns = 500, .idle_ns = 100);
    ADD_GAP(&made, .cause = GAP_LAUNCH, .idle_ns = 50);
    for (int32_t i = 0; i < 2; i++)
        ADD_GAP(&made, .ordinal = i, .from_stack = first_id, .to_stack = first_id + 1 + (uint32_t)i,
                .cause = GAP_HOST, .next = TALLY_COPY, .idle_ns = i ? 100 : 250);
    return made;
}

Test(activity, gaps_between_the_same_sites_are_one_row_over_devices_processes_and_profiles)
{
    struct profile *profile = profile_of((struct made_record[]){two_devices(1), two_devices(7)}, 2);
    profile_merge(profile, through_json(profile_of((struct made_record[]){two_devices(3)}, 1)));
    finish_profile(profile, true);

    const struct profile_activity *job = profile->cuda.activity;
    cr_assert(job->time.span_ns == 4500 && job->time.idle_ns == 1200 && job->time.busy_ns == 3300);
    cr_assert(job->devices.count == 0 && job->gaps.count == 2);
    const struct profile_gap *gap = gap_at(job, 0);
    cr_assert(gap->idle_ns == 1050 && gap->count == 6);
    cr_assert(!strcmp(gap->cause, "host") && !strcmp(gap->next, "copy"));
    cr_assert(!strcmp(gap->from.function, "app+0xa") && !strcmp(gap->to.function, "app+0xb"));
    cr_assert_str_eq(gap->to.library, "app");
    cr_assert(!gap_at(job, 1)->from.function && !gap_at(job, 1)->to.library);
    for (int64_t id = 0; id < 3; id++) {
        const struct profile_activity *own = profile_process(profile, id)->activity;
        cr_assert(own->time.idle_ns == 400 && own->devices.count == 2 && own->gaps.count == 2);
        cr_assert_str_eq(gap_at(own, 0)->to.function, "app+0xb");
    }
    cr_assert_eq(profile->annotations.call_sites.count, 1, "only the sync is a call site");
}

Test(activity, a_stack_that_no_gap_names_is_not_symbolised)
{
    struct made_record made = made_record(&pool);
    add_stack(&made, 1, STACK_GAP, 0xa, 1);
    ADD_DEVICE(&made, .span_ns = 1000, .idle_ns = 10);
    cr_assert_eq(missed_count(profile_of(&made, 1), "gone or changed"), 0);
    ADD_GAP(&made, .to_stack = 1, .idle_ns = 10);
    cr_assert_eq(missed_count(profile_of(&made, 1), "gone or changed"), 1);
}

Test(activity, hidden_work_comes_out_of_launch_gaps_first_and_then_in_proportion)
{
    static const int64_t cases[][4] = {
        {0, 600, 300, 100}, {60, 600, 300, 40}, {400, 400, 200, 0}, {-50, 600, 300, 100}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct made_record made = made_record(&pool);
        ADD_DEVICE(&made, .span_ns = 2000, .idle_ns = 1000, .hidden.ns = (double)cases[i][0]);
        ADD_GAP(&made, .cause = GAP_LAUNCH, .idle_ns = 100);
        ADD_GAP(&made, .cause = GAP_SYNC, .idle_ns = 300);
        ADD_GAP(&made, .cause = GAP_HOST, .idle_ns = 600);
        const struct profile_activity *job = profile_of(&made, 1)->cuda.activity;
        cr_assert_eq(job->gaps.count, cases[i][3] ? 3 : 2);
        for (size_t at = 0; at < job->gaps.count; at++)
            cr_assert_eq(gap_at(job, at)->idle_ns, cases[i][1 + at], "case %zu, gap %zu", i, at);
    }
}

Test(activity, the_cheaper_gaps_lose_their_sites_but_not_their_time)
{
    struct made_record made = made_record(&pool);
    ADD_DEVICE(&made, .span_ns = 9000, .idle_ns = 50 * 51 / 2);
    for (uint32_t id = 1; id <= 50; id++) {
        add_stack(&made, id, STACK_GAP, id, 0);
        ADD_GAP(&made, .to_stack = id, .idle_ns = id);
    }
    struct profile *profile = profile_of(&made, 1);
    const struct profile_activity *own = profile_process(profile, 0)->activity;
    cr_assert_eq(profile->cuda.activity->gaps.count, JOB_GAPS + 1);
    cr_assert_eq(idle_in_gaps(profile->cuda.activity), 50 * 51 / 2);
    cr_assert(own->gaps.count == PROCESS_GAPS + 1 && idle_in_gaps(own) == 50 * 51 / 2);
    cr_assert(!gap_at(own, 0)->to.function && gap_at(own, 0)->count == 50 - PROCESS_GAPS);
    cr_assert_str_eq(gap_at(own, 1)->to.function, "app+0x32");
}

Test(activity, launches_with_no_activity_are_missed_only_beside_some_that_have_it)
{
    struct made_record reset = made_record(&pool);
    MADE_ADD(&reset, RECORD_CUDA_TALLY, record_cuda_tally, .id = 1, .launches = 1);
    ADD_DEVICE(&reset, .span_ns = 0);
    struct profile *profile = profile_of(&reset, 1);
    cr_assert(!profile->cuda.activity && !profile_process(profile, 0)->activity);
    cr_assert_eq(missed_count(profile, "busy and idle"), 0);

    struct made_record others[] = {two_devices(1), reset, made_record(&pool)};
    profile_merge(profile, through_json(profile_of(others, 3)));
    finish_profile(profile, true);
    cr_assert_eq(missed_count(profile, "busy and idle"), 2);
    cr_assert_not(profile_is_incomplete(profile));
}

Test(activity, damaged_entries_give_a_profile_that_loads_and_no_more_gaps_than_idle_time)
{
    static const double reals[] = {0, 1e3, -1e3, 1e300, -1e300, NAN, INFINITY, -INFINITY};
    for (uint64_t round = 0; round < 300; round++) {
        uint64_t seed = round << 32;
        struct made_record made = made_record(&pool);
        for (uint32_t i = 0; i < 6; i++) {
            add_stack(&made, i, random_next(&seed) % 6, i, 0);
            ADD_DEVICE(&made, .ordinal = (int32_t)(random_next(&seed) % 3) - 1,
                       .span_ns = ~random_magnitude(&seed, 63) >> random_next(&seed) % 3 * 20,
                       .idle_ns = random_next(&seed) >> random_next(&seed) % 64,
                       .hidden = {reals[random_next(&seed) % 8], reals[random_next(&seed) % 8],
                                  reals[random_next(&seed) % 8], reals[random_next(&seed) % 8]},
                       .disturbed_ns = reals[random_next(&seed) % 8]);
            ADD_GAP(&made, .ordinal = (int32_t)(random_next(&seed) % 3) - 1,
                    .to_stack = random_next(&seed) % 8, .cause = random_next(&seed) % 4,
                    .next = random_next(&seed) % 5,
                    .idle_ns = random_next(&seed) >> random_next(&seed) % 64);
        }
        const struct profile_activity *job = through_json(profile_of(&made, 1))->cuda.activity;
        cr_assert_leq(idle_in_gaps(job), job->time.idle_ns);
        pool_free(&pool);
    }
}
