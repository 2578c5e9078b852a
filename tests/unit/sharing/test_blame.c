#include <criterion/criterion.h>
#include <stdlib.h>

#include "report/merge/sharing/at_once.h"
#include "report/merge/sharing/ops.h"

#define MS INT64_C(1000000)

static struct pool pool;
static struct profile *profile;

static void start(void)
{
    pool_free(&pool);
    profile = profile_new(&pool);
    for (int pid = 100; pid < 108; pid++) {
        struct profile_process *process = profile_new_process(profile);
        process->pid = pid;
        process->profiled = true;
    }
    struct profile_lock *lock = shape_new(&pool, &lock_shape);
    lock->lock = lock->path = lock->known_by = "gpu";
    lock->attempts = 1;
    list_append(&pool, &profile->sharing.locks, lock);
}

TestSuite(blame, .init = start);

static struct profile_lock_span *hold(int64_t process, int64_t start_ms, int64_t end_ms)
{
    struct profile_lock_span *span = shape_new(&pool, &lock_span_shape);
    span->kind = SPAN_KIND_HOLD;
    span->resource = RESOURCE_LOCK;
    span->lock = span->path = "gpu";
    span->process = span->tid = process;
    span->start_ns = span->start_epoch_ns = start_ms * MS;
    span->duration_ns = (end_ms - start_ms) * MS;
    list_append(&pool, &profile->sharing.timeline, span);
    return span;
}

static struct profile_lock_span *waits(int64_t process, int64_t start_ms, int64_t end_ms)
{
    struct profile_lock_span *span = hold(process, start_ms, end_ms);
    span->kind = SPAN_KIND_WAIT;
    span->reason = "unseen";
    sharing_charge(profile, span, span->duration_ns);
    return span;
}

static void sight(int64_t pid, int64_t first_ms, int64_t last_ms)
{
    struct profile_sighting *sighting = shape_new(&pool, &sighting_shape);
    sighting->pid = pid;
    sighting->reason = pid == PROFILE_NULL ? "hidden" : NULL;
    sighting->first_ns = first_ms * MS;
    sighting->last_ns = last_ms * MS;
    list_append(&pool, &profile->sharing.sightings, sighting);
}

static int64_t waited_ms(int64_t holder)
{
    int64_t total_ns = 0;
    finish_sharing(profile);
    for (size_t i = 0; i < profile->sharing.waits.count; i++) {
        const struct profile_wait *wait = profile->sharing.waits.items[i];
        cr_assert_eq(wait->holder == PROFILE_NULL, wait->reason != NULL);
        total_ns += wait->holder == holder ? wait->total_ns : 0;
    }
    return total_ns / MS;
}

Test(blame, a_wait_is_shared_among_the_holders_in_turn)
{
    waits(0, 1000, 2000);
    hold(1, 500, 1300);
    hold(2, 1301, 1999);
    cr_expect(waited_ms(1) == 301 && waited_ms(2) == 699 && waited_ms(PROFILE_NULL) == 0);
}

Test(blame, a_long_gap_is_nobodys)
{
    waits(0, 1000, 2000);
    hold(1, 500, 1300);
    cr_expect(waited_ms(1) == 300 && waited_ms(PROFILE_NULL) == 700);
}

Test(blame, a_poller_oversleeps_the_holder)
{
    waits(0, 1000, 2000)->poll_ns = 1000 * MS;
    hold(1, 500, 1300);
    cr_expect_eq(waited_ms(1), 1000);
    finish_sharing(profile);
    cr_expect_eq(((struct profile_lock *)profile->sharing.locks.items[0])->overslept_ns, 700 * MS);
}

Test(blame, only_a_lock_in_the_way_counts)
{
    struct profile_lock_span *wait = waits(0, 1000, 2000);
    wait->shared = true;
    wait->last_byte = 0;
    hold(0, 0, 3000);
    hold(1, 0, 3000)->inode = 7;
    hold(2, 0, 3000)->shared = true;
    hold(3, 0, 3000)->first_byte = 1;
    hold(4, 0, 3000)->whole_file = true;
    hold(5, 0, 3000);
    profile_process(profile, 5)->host = "another";
    cr_expect_eq(waited_ms(PROFILE_NULL), 1000);
}

Test(blame, sightings_name_strangers)
{
    waits(0, 1000, 5000);
    sight(900, 1020, 1990);
    sight(101, 2010, 2990);
    sight(PROFILE_NULL, 3010, 4000);
    cr_expect(waited_ms(8) == 1000 && waited_ms(1) == 1000 && waited_ms(PROFILE_NULL) == 2000);
    cr_expect(profile_process(profile, 8)->pid == 900 && !profile_process(profile, 8)->profiled);
}

Test(blame, one_look_does_not_speak_for_a_long_wait)
{
    waits(0, 1000, 60000);
    sight(900, 60000, 60000);
    cr_expect(waited_ms(8) == 300 && waited_ms(PROFILE_NULL) == 58700);
}

Test(blame, a_poller_that_is_sighted_as_it_wins_did_not_wait_for_itself)
{
    waits(0, 1000, 2000)->poll_ns = 100 * MS;
    hold(1, 500, 1950);
    sight(100, 1999, 1999);
    cr_expect(waited_ms(0) == 0 && waited_ms(1) == 1000);
}

Test(blame, a_sighting_does_not_reach_back_from_a_recorded_hold)
{
    waits(0, 1000, 3000);
    sight(900, 1010, 1800);
    hold(1, 2000, 3000);
    sight(101, 1999, 1999);
    cr_expect(waited_ms(8) == 1000 && waited_ms(1) == 1000);
}

Test(blame, a_holder_that_is_sighted_as_it_exits_keeps_its_row)
{
    profile_process(profile, 1)->end = END_EXIT;
    profile_process(profile, 1)->last_ns = 1500 * MS;
    waits(0, 1000, 2000);
    hold(1, 500, 1500);
    sight(101, 1600, 1980);
    cr_expect(waited_ms(1) == 1000 && profile->job.processes.count == 8);
}

Test(blame, a_brief_call_that_met_nobody_is_no_wait_in_a_watched_job)
{
    struct profile_lock *lock = profile->sharing.locks.items[0];
    lock->waits = 5;
    lock->wait_ns = 31 * MS;
    profile_process(profile, 0)->run_id = "watched";
    waits(0, 1000, 1020);
    hold(0, 1020, 1030);
    waits(0, 2000, 2003);
    waits(1, 3000, 3004);
    hold(1, 3004, 3010);
    /* Only this one is withdrawn: the next is one too many. */
    waits(0, 4000, 4002);
    hold(0, 4002, 4010);
    waits(0, 5000, 5002);
    hold(0, 5002, 5010);
    cr_expect(waited_ms(PROFILE_NULL) == 29 && lock->waits == 4 && lock->wait_ns == 29 * MS);
}

static struct profile_lock *held_at_once(int64_t views)
{
    struct profile_lock *lock = profile->sharing.locks.items[0];
    lock->least_view = 1;
    lock->greatest_view = views;
    finish_sharing(profile);
    return lock;
}

Test(blame, holds_of_two_inodes_are_at_once_beyond_a_hand_over)
{
    hold(0, 0, 1000);
    hold(1, 980, 2000)->inode = 1;
    hold(2, 1500, 3000)->inode = 2;
    hold(3, 1800, 2200)->inode = 3;
    hold(4, 2500, 2510)->inode = 4;
    hold(5, 0, 3000)->device = 1;
    cr_expect_eq(held_at_once(2)->held_at_once, 0);
    cr_expect(held_at_once(1)->held_at_once == 1 && held_at_once(1)->held_at_once_ns == 700 * MS);
}

Test(blame, brief_holds_are_at_once_if_that_is_their_habit)
{
    for (int64_t i = 0; i < 3; i++) {
        cr_expect_eq(held_at_once(1)->held_at_once, 0);
        hold(0, 100 * i, 100 * i + 20);
        hold(1, 100 * i + 1, 100 * i + 21)->inode = 1;
    }
    cr_expect_eq(held_at_once(1)->held_at_once, 3);
}

Test(blame, holds_at_once_outlast_the_timeline)
{
    for (int64_t i = 0; i < 3; i++) {
        hold(0, 1000 * i, 1000 * i + 200);
        hold(1, 1000 * i + 100, 1000 * i + 300)->inode = 1;
    }
    struct profile_lock *lock = profile->sharing.locks.items[0];
    lock->replaced = 3;
    at_once_before_shedding(profile);
    profile->sharing.timeline.count = 2;
    at_once_after_shedding(profile);
    cr_expect(held_at_once(1)->held_at_once == 3 && lock->held_at_once_ns == 300 * MS);
}

Test(blame, time_is_neither_made_nor_lost)
{
    for (unsigned seed = 1; seed <= 200; seed++) {
        unsigned state = seed;
        int64_t total_ms = 0;
        start();
        for (int i = 0; i < 60; i++) {
            int64_t start_ms = rand_r(&state) % 5000, length_ms = rand_r(&state) % 400;
            if (i % 10 == 0)
                sight(PROFILE_NULL, start_ms, start_ms + length_ms);
            else if (i % 2)
                total_ms += waits(i % 8, start_ms, start_ms + length_ms)->duration_ns / MS;
            else
                hold(i % 8, start_ms, start_ms + length_ms);
        }
        int64_t blamed_ms = 0;
        for (int holder = 0; holder < 8; holder++)
            blamed_ms += waited_ms(holder);
        cr_assert_gt(blamed_ms, 0, "seed %u", seed);
        cr_assert_eq(blamed_ms + waited_ms(PROFILE_NULL), total_ms, "seed %u", seed);
    }
}

Test(blame, the_timeline_is_bounded_and_the_totals_are_not)
{
    for (int64_t i = 0; i < SHARING_TIMELINE_SPANS; i++) {
        hold(1, 10 * i, 10 * i + 5);
        waits(0, 10 * i + 1, 10 * i + 5);
    }
    cr_expect_eq(waited_ms(1), 4 * SHARING_TIMELINE_SPANS);
    cr_expect_eq(profile->sharing.timeline.count, SHARING_TIMELINE_SPANS);
    cr_expect_eq(profile->sharing.lost_spans, SHARING_TIMELINE_SPANS);
}

/* A script that starts 3 ms after its sibling, and still polls at 500 ms. */
static bool script_waits(int64_t sibling_allocates_ms)
{
    start();
    for (int64_t id = 0; id < 2; id++) {
        struct profile_process *process = profile_process(profile, id);
        process->parent_pid = 99;
        process->start_ns = (1 + 3 * id) * MS;
        process->last_ns = 500 * MS;
    }
    profile_process(profile, 0)->peak_bytes = 1;
    struct profile_memory_span held = {MEMORY_HELD, .start_ns = sibling_allocates_ms * MS};
    list_append(&pool, &profile->sharing.memory_spans, &held);
    struct profile_doubt doubt = {
        .start_ns = 6 * MS, .has_failed = true, .is_likely = true, .by_children = true};
    struct profile_unfinished_op op = {1, .total_ns = 494 * MS, .waiting = true,
                                       .last_try_ns = 490 * MS, .doubt = &doubt};
    list_append(&pool, &profile->sharing.unfinished, &op);
    sharing_join_ops(profile);
    return profile->sharing.unfinished.count == 1;
}

Test(blame, a_script_is_no_monitor_of_a_job_that_had_the_memory_before_it_began)
{
    cr_assert(script_waits(3));
    cr_assert_not(script_waits(5));
}
