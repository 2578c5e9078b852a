/* What the views say of busy time, idle gaps and device time that is not whole. */
#include "view.h"

static struct profile_process *add_rank(int64_t gpu, struct profile_busy_time time)
{
    struct profile_process *process = add_process();
    process->rank = process->id;
    use_gpu(process, gpu, time);
    return process;
}

static struct profile_kernel *add_timed(const char *name, int64_t total_ns, int64_t error_ns)
{
    struct profile_kernel *kernel = add_kernel(name, 100);
    kernel->device = (struct profile_device_time){total_ns, error_ns, 100, .covered_launches = 100};
    profile->cuda.totals.device_ns = profile_sum(profile->cuda.totals.device_ns, total_ns);
    return kernel;
}

TestSuite(activity, .init = start_a_job);

Test(activity, every_view_opens_with_it_and_rounds_the_error_up)
{
    use_gpu(add_process(), 0,
            (struct profile_busy_time){3090 * MILLISECOND, 220 * MILLISECOND,
                                       .error_ns = 35 * MILLISECOND});
    assert_says("text", "(unnamed GPU) The GPU was busy for 7% (±2) of 3.09 s. [GpuProfiler]");
    assert_says("html", "</header> <p class=\"headline\">The GPU was busy for 7% (±2) of 3.09 s.<");
    assert_says("markdown", "**The GPU was busy for 7% ");
    profile->cuda.activity->time.error_ns = PROFILE_NULL;
    profile->annotations.window = &(struct profile_window){"profiler", 1, 4 * SECOND};
    assert_says("text", "7% (±?) of 3.09 s in the window.");
}

Test(activity, a_little_is_not_nothing)
{
    use_gpu(add_process(), 0, (struct profile_busy_time){SECOND, .busy_ns = 3 * MILLISECOND});
    assert_says("text", "busy for 0.3% (±0.1) of");
}

Test(activity, several_gpus_have_a_mean_and_their_numbers_on_the_host)
{
    struct profile_process *process = add_process();
    use_gpu(process, 5, busy_for(90));
    use_gpu(process, 2, busy_for(10));
    assert_says("text", "On average, the 2 GPUs were busy for 50% (±1) of 10.0 s, from 10% (GPU 2) "
                        "to 90% (GPU 5).");
    assert_says("text", "│ 2 │ 10.0 s │ 10% (±1) │ 9.00 s │");
}

Test(activity, processes_that_share_a_gpu_say_nothing_of_the_gpu)
{
    add_rank(0, busy_for(40));
    add_rank(0, busy_for(40));
    assert_says("text", "each of 2 processes kept a GPU busy for 40% (±1) of its own time.");
    assert_omits("text", "20.0 s");
}

Test(activity, summed_workers_are_not_one_process)
{
    add_rank(0, busy_for(40))->summed = 500;
    assert_says("text", "each of 500 processes kept a GPU busy for 40%");
}

Test(activity, ranks_stand_side_by_side)
{
    struct profile_busy_time waiting = busy_for(99);
    waiting.collective_ns = 8 * SECOND;
    add_rank(0, waiting);
    add_gap(add_rank(1, busy_for(20)), CAUSE_HOST, "copy", 100, 7 * SECOND);
    assert_says("text", "│ rank 0 │ 0 │ 10.0 s │ 99% (±1) │ 100 ms │ 8.00 s │ │");
    assert_says("text", "│ rank 1 │ 1 │ 10.0 s │ 20% (±1) │ 8.00 s │ 0 │ host away, 7.00 s │");
    assert_says("text", "Collectives add up to 40.0%");
}

Test(activity, a_gap_is_not_put_on_one_of_two_gpus)
{
    struct profile_process *process = add_rank(0, busy_for(10));
    use_gpu(process, 1, busy_for(90));
    add_gap(process, CAUSE_HOST, "copy", 100, 7 * SECOND);
    add_rank(2, busy_for(50));
    assert_says("text", "│ rank 0 │ all │ 20.0 s │ 50% (±1) │ 10.0 s │ host away, 7.00 s │");
    assert_says("text", "│ rank 0 │ 1 │ 10.0 s │ 90% (±1) │ 1.00 s │ │");
}

Test(activity, of_a_thousand_ranks_the_extremes_are_shown_and_the_rest_counted)
{
    for (int64_t rank = 0; rank < 1024; rank++)
        add_rank(rank, busy_for(rank == 700 ? 5 : rank == 300 ? 99 : 80 + rank % 10));
    assert_says("text", "│ rank 700 │ 700 │ 10.0 s │ 5% (±1) │");
    assert_says("text", "│ 1,013 more │ │ │ 80%-89% │");
    assert_says("text", "│ rank 300 │ 300 │ 10.0 s │ 99% (±1) │ 100 ms │ └");
    assert_says("html", ">rank 555</td><td class=\"name\">555</td>");
}

Test(activity, gaps_are_listed_where_idle_time_matters)
{
    struct profile_process *process = add_process();
    use_gpu(process, 0, busy_for(20));
    struct profile_gap *gap = add_gap(process, CAUSE_HOST, "copy", 100, 7 * SECOND);
    gap->from.function = "loss\033";
    gap->to.function = "<b>feed";
    add_gap(process, CAUSE_LAUNCH, "kernel", 9000, 900 * MILLISECOND);
    for (int i = 0; i < 10; i++)
        add_gap(process, CAUSE_SYNC, "kernel", 100, 10 * MILLISECOND);
    assert_says("text", "│ host away │ loss\\x1b │ <b>feed │ copy │ 100 │ 70.0 ms │ 7.00 s │");
    assert_says("text", "│ slow launches │ - │ a kernel │ │ 9,000 │ 100 µs │ 900 ms │");
    assert_says("text", "│ 10 more │ │ │ │ 1,000 │ │ 100 ms │");
    assert_says("html", "&lt;b&gt;feed");
    profile->cuda.activity->time.idle_ns = 400 * MILLISECOND;
    assert_omits("text", "─ Idle gaps");
    assert_says("html", "Idle gaps");
}

Test(activity, a_wide_error_is_blamed_on_events_only_if_they_cause_it)
{
    struct profile_busy_time time = busy_for(50);
    time.error_ns = 2 * SECOND;
    time.disturbed_ns = 500 * MILLISECOND;
    use_gpu(add_process(), 0, time);
    assert_omits("text", "disturb");
    profile->cuda.activity->time.disturbed_ns = 1900 * MILLISECOND;
    assert_says("text", "50% (±20) of 10.0 s. The ± is mostly because timing events disturb");
}

Test(activity, what_it_leaves_out_is_said)
{
    struct profile_process *process = add_rank(0, busy_for(99));
    assert_omits("text", "only a part");
    process->end = END_SIGNAL;
    ((struct profile_queued *)add(&process->queued, &queued_shape))->name = "gemm";
    add_process()->rank = 1;
    add_timed("gemm", SECOND, 0);
    assert_says("text", "includes launches that were still queued");
    assert_says("text", "only a part: rank 0 did not finish");
    assert_says("text", "still queued is left out. Busy time was not measured for rank 1.");
}

Test(activity, what_is_not_known_is_said_only_if_there_was_work)
{
    add_process();
    assert_omits("text", "busy");
    add_kernel("gemm", 10);
    assert_says("text", "The GPU's busy time was not measured.");
    profile->cuda.totals.untimeable_launches = 10;
    assert_says("text", "not measured: CUDA_DEVICE_MAX_CONNECTIONS is below 8.");
}

Test(activity, unattributed_time_has_a_row_by_its_size)
{
    add_timed("large", 6 * SECOND, 3 * SECOND);
    add_timed("small", SECOND, 0);
    profile->cuda.totals.unattributed_ns = MILLISECOND;
    assert_omits("text", "nattributed");
    profile->cuda.totals.unattributed_ns = 3 * SECOND;
    profile->cuda.totals.device_ns = 10 * SECOND;
    assert_says("text", "│ 60.0% │ │ unattributed │ │ │ ~3.00 s │ │ │ 30.0% │ │ small │");
    assert_says("html", "<tfoot><tr><td class=\"name faint\">unattributed<");
}

Test(activity, a_kernel_that_ran_in_graphs_has_only_a_lower_bound)
{
    struct profile_kernel *kernel = add_timed("gemm", SECOND, 0);
    assert_omits("text", "≥");
    kernel->replayed_launches = 5000;
    assert_says("text", "│ ≥1.00 s │");
    assert_says("text", "≥ marks a kernel that also ran in graphs");
    assert_says("html", ">≥1.00 s<");
}

Test(activity, timing_every_launch_leaves_an_estimate_where_the_error_is_large)
{
    struct profile_kernel *kernel =
        add_timed("a_name_that_is_long_enough_to_crowd_the_columns", SECOND, MILLISECOND);
    assert_omits("text", "~");
    kernel->host.total_ns = 123 * MILLISECOND;
    kernel->device.error_ns = 400 * MILLISECOND;
    assert_says("text", "~1.00 s on the device");
    assert_says("text", "│ ~1.00 s │ 40% │");
}

Test(activity, a_long_pause_that_came_once_is_set_apart)
{
    struct profile_process *process = add_process();
    use_gpu(process, 0, busy_for(20));
    struct profile_gap *gap = add_gap(process, CAUSE_HOST, "copy", 1, 6 * SECOND);
    assert_says("text", "Without 1 pause of 6.00 s, the busy share would be 50%.");
    struct profile_gap *other = add_gap(process, CAUSE_HOST, "kernel", 1, 3 * SECOND / 2);
    assert_says("text", "Without 2 pauses of 7.50 s in all, the busy share would be 80%.");
    gap->count = other->count = 3;
    assert_omits("text", "Without");
    gap->longest_ns = 5 * SECOND;
    assert_says("text", "Without 1 pause of 5.00 s, the busy share would be 40%.");
}

Test(activity, work_that_was_left_running_at_exit_is_said_to_be_lacking)
{
    struct profile_process *process = add_process();
    use_gpu(process, 0, busy_for(20));
    profile->cuda.totals.device_ns = 20 * SECOND;
    assert_omits("text", "only a part");
    process->unawaited_launches = 900;
    assert_says("text", "only a part: the process ended without waiting for 900 launches");
    profile->cuda.totals.device_ns = 2 * SECOND;
    assert_omits("text", "only a part");
    add_kernel("never seen to end", 1000)->device.uncovered_launches = 900;
    assert_says("text", "only a part");
}
