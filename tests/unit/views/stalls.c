/* The advice on idle time: each cause beside the look-alike that is none. */
#include "job.h"

static struct profile_process *process;
static struct profile_kernel *kernel;

static void start_with_a_kernel(void)
{
    start_a_job();
    process = add_process();
    kernel = add_kernel("step", 100000);
}

static const struct profile_advice *first_advice(void)
{
    return profile->advice.items[0];
}

static void add_syncs(int64_t count, int64_t each_ns)
{
    profile->cuda.totals.syncs = count;
    profile->cuda.syncs.host = (struct profile_duration){count, count * each_ns, .max_ns = each_ns};
}

static struct profile_gap *starve(struct profile_process *starved, int64_t gpu)
{
    use_gpu(starved, gpu, busy_for(10));
    profile->cuda.copies[COPY_H2D].count += 100;
    return add_gap(starved, CAUSE_HOST, "copy", 100, 9 * SECOND);
}

TestSuite(stalls, .init = start_with_a_kernel);

Test(stalls, only_a_wait_that_ends_in_an_upload_is_for_data)
{
    struct profile_gap *gap = starve(process, 0);
    cr_assert_str_eq(advised(), "waits_for_data");
    cr_assert_eq(first_advice()->at_stake_ns, 9 * SECOND);
    gap->next = "kernel";
    cr_assert_str_eq(advised(), "waits_for_host");
    gap->next = "copy";
    profile->cuda.copies[COPY_H2D].count = 1;
    cr_assert_str_eq(advised(), "waits_for_host");
}

Test(stalls, a_gpu_that_is_mostly_busy_is_left_alone)
{
    use_gpu(process, 0, busy_for(75));
    struct profile_gap *gap = add_gap(process, CAUSE_HOST, "kernel", 100, 2500 * MILLISECOND);
    cr_assert_str_eq(advised(), "waits_for_host");
    gap->idle_ns = 1500 * MILLISECOND;
    cr_assert_str_eq(advised(), "");
}

Test(stalls, start_up_is_no_stall_and_hides_none)
{
    use_gpu(process, 0, busy_for(5));
    add_gap(process, CAUSE_HOST, "kernel", 2, 8500 * MILLISECOND);
    cr_assert_str_eq(advised(), "");
    add_gap(process, CAUSE_HOST, "kernel", 50, SECOND);
    cr_assert_str_eq(advised(), "waits_for_host");
    cr_assert_eq(first_advice()->at_stake_ns, SECOND);
}

Test(stalls, loading_code_is_warm_up)
{
    starve(process, 0);
    profile->cuda.upkeep.loads.total_ns = 9 * SECOND;
    cr_assert_str_eq(advised(), "warm_up");
}

Test(stalls, allocating_in_a_loop_has_its_own_advice)
{
    starve(process, 0);
    profile->cuda.totals.allocs = profile->cuda.totals.frees = 100;
    profile->cuda.upkeep.allocs.total_ns = 9 * SECOND;
    cr_assert_str_eq(advised(), "allocation_in_loop");
}

Test(stalls, waiting_for_a_turn_is_no_wait_for_data)
{
    starve(process, 0);
    profile->sharing.phases.of[PHASE_LOCK_ACQ].duration.total_ns = 9 * SECOND;
    profile->sharing.ops = 100;
    cr_assert_str_eq(advised(), "");
    profile->sharing.ops = 1;
    cr_assert_str_eq(advised(), "waits_for_data");
}

Test(stalls, a_gpu_that_other_workers_keep_busy_waits_for_nothing)
{
    starve(process, 0);
    for (int i = 0; i < 9; i++)
        starve(add_process(), 0);
    cr_assert_str_eq(advised(), "");
    profile->wall_ns = 100 * SECOND;
    cr_assert_str_eq(advised(), "waits_for_data", "they ran one after another");
}

Test(stalls, a_job_that_hardly_uses_the_gpu_is_left_alone)
{
    starve(process, 0);
    profile->wall_ns = process->wall_ns = 100 * SECOND;
    cr_assert_str_eq(advised(), "waits_for_data");
    profile->wall_ns = process->wall_ns = 10000 * SECOND;
    cr_assert_str_eq(advised(), "");
}

Test(stalls, one_late_rank_among_many_is_named_but_one_worker_is_not)
{
    for (int64_t gpu = 1; gpu < 64; gpu++)
        use_gpu(add_process(), gpu, busy_for(99));
    starve(process, 0);
    cr_assert_str_eq(advised(), "");
    process->rank = 17;
    cr_assert_str_eq(advised(), "waits_for_data");
    cr_assert(strstr(first_advice()->evidence, "only rank 17"));
}

Test(stalls, tiny_kernels_are_a_fault_only_if_the_gpu_runs_dry)
{
    kernel->device.covered_launches = kernel->launches = 1000000;
    kernel->host.total_ns = 4 * SECOND;
    profile->cuda.totals.device_ns = kernel->device.total_ns = 9 * SECOND;
    use_gpu(process, 0, busy_for(90));
    struct profile_gap *gap = add_gap(process, CAUSE_LAUNCH, "kernel", 100000, SECOND);
    cr_assert_str_eq(advised(), "");
    process->activity->time.idle_ns = gap->idle_ns = 6 * SECOND;
    cr_assert_str_eq(advised(), "launch_bound");
}

Test(stalls, kernels_that_events_lengthen_do_not_hide_slow_launches)
{
    struct profile_busy_time time = busy_for(90);
    time.error_ns = time.disturbed_ns = 4 * SECOND;
    use_gpu(process, 0, time);
    add_gap(process, CAUSE_LAUNCH, "kernel", 100000, SECOND);
    cr_assert_str_eq(advised(), "launch_bound");
}

Test(stalls, slow_operators_among_slow_launches_are_one_cause)
{
    use_gpu(process, 0, busy_for(10));
    add_gap(process, CAUSE_LAUNCH, "kernel", 90000, 5 * SECOND);
    struct profile_gap *gap = add_gap(process, CAUSE_HOST, "kernel", 10000, 4 * SECOND);
    cr_assert_str_eq(advised(), "launch_bound");
    gap->count = 1000;
    cr_assert_str_eq(advised(), "launch_bound", "as when the host's CPUs are crowded");
    gap->count = 100;
    cr_assert_str_eq(advised(), "launch_bound waits_for_host");
}

Test(stalls, brief_absences_that_outweigh_the_launches_are_the_hosts)
{
    use_gpu(process, 0, busy_for(10));
    add_gap(process, CAUSE_HOST, "kernel", 10000, 8 * SECOND);
    add_gap(process, CAUSE_LAUNCH, "kernel", 90000, SECOND);
    cr_assert_str_eq(advised(), "waits_for_host");
}

Test(stalls, a_host_that_only_launches_tiny_kernels_is_launch_bound_whatever_events_say)
{
    use_gpu(process, 0, busy_for(100));
    kernel->device.covered_launches = kernel->launches = 2500000;
    kernel->host.total_ns = 9 * SECOND;
    profile->cuda.totals.device_ns = kernel->device.total_ns = 10 * SECOND;
    cr_assert_str_eq(advised(), "launch_bound");
    kernel->device.total_ns = 2 * SECOND;
    cr_assert_str_eq(advised(), "", "larger kernels hide the launches");
}

Test(stalls, pauses_among_the_copies_of_weights_are_start_up)
{
    struct profile_gap *gap = starve(process, 0);
    gap->from.function = gap->to.function = "copy_kernel_cuda";
    cr_assert_str_eq(advised(), "");
    profile->cuda.copies[COPY_D2H].count = 100;
    cr_assert_str_eq(advised(), "waits_for_data", "each step ends by reading its result back");
    struct profile_gap *step = add_gap(process, CAUSE_SYNC, "copy", 100, MILLISECOND);
    step->from.function = "item";
    step->to = gap->to;
    cr_assert_str_eq(advised(), "");
}

Test(stalls, frees_are_no_habit_of_syncing)
{
    use_gpu(process, 0, busy_for(10));
    add_gap(process, CAUSE_SYNC, "kernel", 100000, 9 * SECOND);
    profile->cuda.totals.implicit_syncs = 100000;
    cr_assert_str_eq(advised(), "sync_after_launch");
    profile->cuda.totals.frees = 100000;
    cr_assert_str_eq(advised(), "");
}

Test(stalls, the_refill_belongs_to_syncs_that_kept_the_host_from_running_ahead)
{
    use_gpu(process, 0, busy_for(60));
    add_gap(process, CAUSE_LAUNCH, "kernel", 90000, 3900 * MILLISECOND);
    add_gap(process, CAUSE_SYNC, "kernel", 1000, 100 * MILLISECOND);
    add_syncs(1000, 5 * MILLISECOND);
    cr_assert_str_eq(advised(), "sync_after_launch");
    cr_assert_eq(first_advice()->at_stake_ns, 4 * SECOND);
    add_syncs(1000, 10 * MICROSECOND);
    cr_assert_str_eq(advised(), "launch_bound");
}

Test(stalls, a_sync_after_each_long_kernel_costs_little)
{
    use_gpu(process, 0, busy_for(90));
    add_gap(process, CAUSE_SYNC, "kernel", 100000, SECOND);
    add_syncs(100000, 90 * MICROSECOND);
    profile->cuda.syncs.after_one_launch = 100000;
    profile->cuda.syncs.after_one_launch_ns = 9 * SECOND;
    cr_assert_str_eq(advised(), "");
}

Test(stalls, reading_values_back_gets_one_piece_of_advice)
{
    use_gpu(process, 0, busy_for(10));
    add_gap(process, CAUSE_SYNC, "kernel", 100000, 5 * SECOND);
    add_gap(process, CAUSE_LAUNCH, "copy", 100000, 4 * SECOND);
    add_syncs(100000, 5 * MICROSECOND);
    profile->cuda.copies[COPY_D2H].small = (struct profile_copy_share){100000, 400000, SECOND};
    cr_assert_str_eq(advised(), "sync_after_launch");
    profile->cuda.totals.launches = 0;
    cr_assert_str_eq(advised(), "small_copies");
}
