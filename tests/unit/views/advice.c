/* Where each rule draws its line: a fault that matters, beside the look-alike that is none. */
#include "job.h"

#define MIB (INT64_C(1) << 20)

static void start_a_job_of_ten_seconds(void)
{
    start_a_job();
    add_process();
}

TestSuite(advice, .init = start_a_job_of_ten_seconds);

Test(advice, needs_a_twentieth_of_the_time)
{
    struct profile_copy_share *pageable = &profile->cuda.copies[COPY_H2D].pageable;
    *pageable = (struct profile_copy_share){100, 4000 * MIB, 499 * MILLISECOND};
    cr_assert_str_eq(advised(), "");
    pageable->host_ns = 500 * MILLISECOND;
    cr_assert_str_eq(advised(), "pageable_copies");
}

Test(advice, a_window_is_the_time_that_counts)
{
    profile->cuda.copies[COPY_H2D].pageable =
        (struct profile_copy_share){100, 4000 * MIB, 100 * MILLISECOND};
    cr_assert_str_eq(advised(), "");
    profile->annotations.window = &(struct profile_window){"profiler", 1, SECOND};
    cr_assert_str_eq(advised(), "pageable_copies");
}

Test(advice, a_copy_is_not_blamed_for_the_kernels_that_it_waits_for)
{
    struct profile_copy *back = &profile->cuda.copies[COPY_D2H];
    back->pageable = back->small = (struct profile_copy_share){1000, 8000 * 1000, 9 * SECOND};
    cr_assert_str_eq(advised(), "");
}

Test(advice, a_sync_after_each_long_kernel_costs_little)
{
    profile->cuda.syncs.after_one_launch_ns = 9 * SECOND;
    profile->cuda.totals.launches = profile->cuda.syncs.after_one_launch = 200;
    cr_assert_str_eq(advised(), "");
    profile->cuda.totals.launches = profile->cuda.syncs.after_one_launch = 200000;
    cr_assert_str_eq(advised(), "sync_after_launch");
}

Test(advice, tiny_kernels_are_no_fault_while_the_gpu_is_busy)
{
    struct profile_kernel *kernel = add(&profile->cuda.kernels, &kernel_shape);
    kernel->name = kernel->demangled = kernel->label = "tiny";
    kernel->launches = kernel->device.covered_launches = 1000000;
    kernel->host.total_ns = 4 * SECOND;
    profile->cuda.totals.device_ns = kernel->device.total_ns = SECOND;
    cr_assert_str_eq(advised(), "launch_bound");
    profile->cuda.totals.device_ns = 9 * SECOND;
    cr_assert_str_eq(advised(), "");
    profile->cuda.totals.device_ns = kernel->device.total_ns = PROFILE_NULL;
    cr_assert_str_eq(advised(), "");
}

Test(advice, many_blocks_that_live_together_are_no_loop)
{
    profile->cuda.totals.allocs = profile->cuda.totals.frees = 5000;
    profile->cuda.upkeep.allocs.total_ns = 2 * SECOND;
    profile->cuda.totals.peak_bytes = profile->cuda.totals.alloc_bytes = 5000 * MIB;
    cr_assert_str_eq(advised(), "");
    profile->cuda.totals.peak_bytes = MIB;
    cr_assert_str_eq(advised(), "allocation_in_loop");
}

Test(advice, loading_layers_is_no_growth)
{
    struct profile_region *region = add(&profile->annotations.regions, &region_shape);
    region->name = "layer";
    region->calls = region->growing_calls = 32;
    region->live_bytes = region->growth_bytes = 3200 * MIB;
    cr_assert_str_eq(advised(), "");
    region->work.launches = 320;
    cr_assert_str_eq(advised(), "memory_growth");
}

static void grow_for(int64_t steps)
{
    struct profile_memory_history *history = pool_alloc(&pool, sizeof *history);
    for (int64_t i = 0; i < steps; i++) {
        struct profile_memory_point *point = pool_alloc(&pool, sizeof *point);
        *point = (struct profile_memory_point){SECOND + i * SECOND / 10, i * MIB, i * MIB};
        list_append(&pool, &history->points, point);
    }
    list_append(&pool, &profile->timeline.memory_history, history);
}

Test(advice, growth_without_regions_must_last)
{
    grow_for(70);
    cr_assert_str_eq(advised(), "");
    grow_for(100);
    cr_assert_str_eq(advised(), "memory_growth");
}

Test(advice, growth_without_regions_is_judged_inside_the_window)
{
    grow_for(70);
    profile->annotations.window = &(struct profile_window){"profiler", 1, 5 * SECOND};
    struct profile_memory_history *history = profile->timeline.memory_history.items[0];
    history->opened_epoch_ns = 3 * SECOND;
    history->closed_epoch_ns = 8 * SECOND;
    cr_assert_str_eq(advised(), "memory_growth");
    history->opened_epoch_ns = 8 * SECOND;
    history->closed_epoch_ns = PROFILE_NULL;
    cr_assert_str_eq(advised(), "", "it grew while the model was loaded");
}

Test(advice, a_lock_taken_once_covers_its_job)
{
    struct profile_lock *lock = add(&profile->sharing.locks, &lock_shape);
    lock->lock = lock->path = "gpu.lock";
    lock->holds.count = lock->ledger_holds = lock->gpu_work_holds = 1;
    lock->gpu_work_hold_ns = 9 * SECOND;
    cr_assert_str_eq(advised(), "");
    lock->holds.count = 2;
    cr_assert_str_eq(advised(), "lock_held");
}

Test(advice, many_polls_in_a_long_wait_are_no_fault)
{
    struct profile_lock *lock = add(&profile->sharing.locks, &lock_shape);
    struct profile_duration *polls = &profile->sharing.phases.of[PHASE_WAIT_POLL].duration;
    lock->waits = 1;
    lock->wait_ns = polls->total_ns = 9 * SECOND;
    polls->count = 9;
    lock->overslept_ns = 900 * MILLISECOND;
    cr_assert_str_eq(advised(), "");
    lock->overslept_ns = 0;
    cr_assert_str_eq(advised(), "");
    polls->count = 1;
    cr_assert_str_eq(advised(), "poll_interval");
}

Test(advice, a_sleep_for_memory_says_nothing_about_a_lock)
{
    struct profile_duration *polls = &profile->sharing.phases.of[PHASE_WAIT_POLL].duration;
    polls->count = 1;
    polls->total_ns = 9 * SECOND;
    cr_assert_null(strstr(advised(), "poll_interval"));
    ((struct profile_lock *)add(&profile->sharing.locks, &lock_shape))->waits = 1;
    struct profile_wait *wait = add(&profile->sharing.waits, &wait_shape);
    wait->resource = RESOURCE_VRAM;
    wait->total_ns = 9 * SECOND;
    cr_assert_null(strstr(advised(), "poll_interval"));
}

Test(advice, the_largest_stake_comes_first)
{
    profile->cuda.copies[COPY_H2D].pageable = (struct profile_copy_share){100, 4000 * MIB, SECOND};
    profile->cuda.totals.launches = 1000;
    profile->cuda.upkeep.loads.total_ns = 3 * SECOND;
    cr_assert_str_eq(advised(), "warm_up pageable_copies");
}
