#include <criterion/criterion.h>

#include "report/merge/merge.h"
#include "report/merge/parts.h"

static struct pool pool;
static struct profile *profile;

static void start(void)
{
    profile = profile_new(&pool);
    profile->job.is_whole = true;
}

static void stop(void)
{
    pool_free(&pool);
}

TestSuite(ranks, .init = start, .fini = stop);

/* `activity` is NULL for a rank that has exited with 0. */
static struct profile_process *add(int64_t rank, int64_t launches, const char *activity)
{
    struct profile_process *process = profile_new_process(profile);
    process->profiled = true;
    process->pid = 100 + process->id;
    process->rank = rank;
    process->launches = launches;
    process->start_ns = 10;
    process->last_ns = 20;
    process->end = activity ? END_RUNNING : END_EXIT;
    process->exit_code = activity ? PROFILE_NULL : 0;
    struct profile_thread *thread = shape_new(&pool, &thread_shape);
    thread->activity = thread->doing = activity;
    if (activity)
        list_append(&pool, &process->threads, thread);
    return process;
}

static const struct profile_world *world(void)
{
    finish_processes(profile);
    cr_assert_eq(profile->job.worlds.count, 1);
    return profile->job.worlds.items[0];
}

Test(ranks, one_launch_behind_in_the_same_call_is_odd)
{
    for (int rank = 0; rank < 8; rank++)
        add(rank, rank == 5 ? 999 : 1000, "sync");
    cr_expect_str_eq(world()->odd_label, "rank 5");
}

Test(ranks, stages_that_ended_well_are_not_odd_whatever_they_launched)
{
    static const int launches[] = {3000, 1000, 1000, 1000, 1000, 1010, 200};
    for (int rank = 0; rank < 7; rank++)
        add(rank, launches[rank], NULL);
    cr_expect_null(world()->odd_label);
    cr_expect_eq(world()->groups.count, 1);
}

Test(ranks, a_rank_that_is_ahead_is_odd_only_if_no_other_is)
{
    for (int rank = 0; rank < 4; rank++)
        add(rank, rank == 3 ? 1010 : 1000, "sync");
    cr_expect_str_eq(world()->odd_label, "rank 3");
    add(4, 1000, "host");
    cr_expect_str_eq(world()->odd_label, "rank 4");
}

static void queue(struct profile_process *process, const char *name, int64_t launches)
{
    struct profile_queued *queued = shape_new(&pool, &queued_shape);
    queued->name = name;
    queued->launches = launches;
    list_append(&pool, &process->queued, queued);
}

Test(ranks, another_mix_of_the_same_collectives_is_odd_and_another_kernel_is_not)
{
    for (int rank = 0; rank < 6; rank++) {
        struct profile_process *process = add(rank, 100, "sync");
        queue(process, rank == 1 ? "loss" : "gemm", 9);
        queue(process, "ncclDevKernel_AllGather_RING_LL(ncclDevKernelArgs)", rank == 4 ? 1 : 2);
        queue(process, "two_shot_all_reduce_kernel", rank == 4 ? 2 : 1);
    }
    cr_expect_str_eq(world()->odd_label, "rank 4");
    cr_expect_str_eq(((struct profile_rank_group *)world()->groups.items[0])->collectives,
                     "2 × ncclDevKernel_AllGather_RING_LL, two_shot_all_reduce_kernel");
}

Test(ranks, in_a_moving_job_only_the_kinds_of_collectives_count)
{
    for (int rank = 0; rank < 6; rank++)
        queue(add(rank, 100 + rank, "sync"), "ncclDevKernel_AllGather", 1 + rank);
    cr_expect_eq(world()->groups.count, 1);
    queue(add(6, 100, "sync"), "ncclDevKernel_Broadcast", 1);
    cr_expect_str_eq(world()->odd_label, "rank 6");
}

/* Every rank's step takes 200 ms, since all wait for the last. */
static void add_stepping(int64_t launches, int64_t wait_ms, int64_t lead_ms)
{
    struct profile_process *process = add((int64_t)profile->job.processes.count, launches, NULL);
    struct profile_step *step = process->step = shape_new(&pool, &step_shape);
    step->region = "step";
    step->launches = launches;
    step->visits.count = 10;
    step->cycle_ns = 200000000;
    step->wait_ns = wait_ms * 1000000;
    step->lead_ns = lead_ms * 1000000;
}

Test(ranks, where_ranks_wait_for_the_gpu_the_one_that_waits_least_is_late)
{
    for (int rank = 0; rank < 8; rank++)
        add_stepping(1000, 150 - rank, 2);
    cr_expect_null(world()->late);
    add_stepping(1000, 96, 2);
    cr_expect_str_eq(world()->late->label, "rank 8");
    cr_expect_eq(world()->late->late_ns - world()->late->usual_ns, 50000000);
    cr_expect_null(world()->odd_label);
}

Test(ranks, where_they_wait_on_the_host_the_one_that_launches_last_is_late)
{
    add_stepping(1000, 0, 52);
    add_stepping(1000, 0, 2);
    cr_expect_str_eq(world()->late->label, "rank 0");
    cr_expect_str_eq(world()->late->measure, LATE_BY_LEAD);
}

Test(ranks, stages_that_start_in_turn_or_do_other_work_are_not_late)
{
    add_stepping(1000, 0, 0);
    add_stepping(1500, 0, 30);
    cr_expect_null(world()->late);
    add_stepping(1000, 0, 60);
    add_stepping(1000, 0, 90);
    ((struct profile_process *)profile->job.processes.items[1])->step->launches = 1000;
    cr_expect_null(world()->late);
}

Test(ranks, one_that_is_far_beyond_the_others_scatter_is_late)
{
    static const int64_t lead_ms[] = {22, 21, 3, 21, 6, 180, 3, 24};
    for (size_t rank = 0; rank < 8; rank++)
        add_stepping(1000, 0, lead_ms[rank]);
    cr_assert_not_null(world()->late);
    cr_expect_str_eq(world()->late->label, "rank 5");
}

Test(ranks, another_region_is_odd)
{
    for (int rank = 0; rank < 3; rank++) {
        struct profile_thread *thread = add(rank, 10, "sync")->threads.items[0];
        thread->region = rank == 0 ? "checkpoint" : "step";
    }
    cr_expect_str_eq(world()->odd_label, "rank 0");
}

Test(ranks, a_moving_job_has_no_odd_rank_until_one_is_far_behind)
{
    for (int rank = 0; rank < 8; rank++)
        add(rank, 1000 + rank, "launch");
    cr_expect_null(world()->odd_label);
    add(8, 12, "launch");
    cr_expect_str_eq(world()->odd_label, "rank 8");
}

Test(ranks, of_two_the_one_that_is_not_waiting_is_odd)
{
    add(0, 10, "host");
    add(1, 10, "sync");
    cr_expect_str_eq(world()->odd_label, "rank 0");
}

Test(ranks, two_equally_healthy_halves_have_no_odd_one)
{
    add(0, 10, "copy");
    add(1, 10, "sync");
    cr_expect_null(world()->odd_label);
}

Test(ranks, helpers_do_not_speak_for_a_rank_but_a_restart_does)
{
    add(0, 10, NULL);
    add(0, 0, "host");
    add(1, 10, NULL);
    add(2, 500, "sync")->end = END_SIGNAL;
    cr_expect_str_eq(world()->odd_label, "rank 2");
    struct profile_process *restart = add(2, 10, NULL);
    restart->start_ns = 30;
    cr_expect_null(world()->odd_label);
    cr_expect_eq(world()->present, 3);
}

Test(ranks, a_long_list_of_missing_ranks_is_cut)
{
    for (int rank = 0; rank < 100; rank += 2)
        add(rank, 1, NULL)->world_size = 100;
    cr_expect_str_eq(world()->missing_label,
                     "ranks 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23 and 38 more");
    cr_expect_eq(world()->missing.count, 50);
}

Test(ranks, finishing_again_counts_losses_once_and_forgets_mended_ones)
{
    add(0, 1, NULL)->world_size = 2;
    world();
    world();
    cr_assert_eq(profile->missed.count, 1);
    cr_expect_eq(((struct profile_missed *)profile->missed.items[0])->count, 1);
    add(1, 1, NULL)->world_size = 2;
    world();
    cr_expect_not(profile_is_incomplete(profile));
}

Test(ranks, every_rank_is_in_one_group_or_missing)
{
    static const char *const activities[] = {NULL, "host", "sync", "launch"};
    unsigned seed = 7;
    for (int round = 0; round < 200; round++) {
        start();
        int size = 2 + rand_r(&seed) % 40, times_seen[42] = {0};
        for (int i = 1 + rand_r(&seed) % 60; i > 0; i--) {
            int rank = rand_r(&seed) % size, launches = rand_r(&seed) % 4;
            add(rank, launches, activities[rand_r(&seed) % 4])->world_size = size;
        }
        const struct profile_world *found = world();
        for (size_t g = 0; g <= found->groups.count; g++) {
            const struct list *ranges =
                g < found->groups.count
                    ? &((const struct profile_rank_group *)found->groups.items[g])->ranks
                    : &found->missing;
            for (size_t r = 0; r < ranges->count; r++) {
                const struct profile_rank_range *range = ranges->items[r];
                for (int64_t rank = range->first; rank <= range->last; rank++)
                    times_seen[rank]++;
            }
        }
        for (int rank = 0; rank < size; rank++)
            cr_assert_eq(times_seen[rank], 1, "round %d, rank %d", round, rank);
    }
}

/* Gives it a stack of two frames. With `last_line` it is running in the inner one. */
static struct profile_python_stack *stand_at(struct profile_process *process, const char *file,
                                             int64_t line, int64_t last_line)
{
    struct profile_python_stack *stack = shape_new(&pool, &python_stack_shape);
    struct profile_python_frame frames[] = {{{file, line, "step", 0}, true},
                                            {{file, 90, "<module>", 0}, true}};
    for (size_t i = 0; i < 2; i++)
        list_append(&pool, &stack->frames, shape_copy(&pool, &python_frame_shape, &frames[i]));
    if (last_line) {
        stack->first_line = line;
        stack->last_line = last_line;
    }
    list_append(&pool, &process->python_stacks, stack);
    return stack;
}

Test(ranks, the_one_at_another_line_is_odd_whatever_the_folders)
{
    for (int rank = 0; rank < 4; rank++)
        stand_at(add(rank, 10, "sync"), rank % 2 ? "/a/t.py" : "/b/t.py", rank == 2 ? 5 : 7, 0);
    cr_expect_str_eq(world()->odd_label, "rank 2");
    const struct profile_rank_group *usual = world()->groups.items[0];
    cr_expect(usual->count == 3 && usual->python->line == 7);
}

Test(ranks, one_whose_stack_is_unknown_is_odd_only_for_another_reason)
{
    add(0, 10, "host");
    add(1, 9, "host");
    for (int rank = 2; rank < 8; rank++)
        stand_at(add(rank, 10, "host"), "t.py", rank == 5 ? 5 : 7, 0);
    cr_expect_str_eq(world()->odd_label, "ranks 1, 5");
}

Test(ranks, stages_at_different_lines_do_not_hide_the_one_outside_the_sync)
{
    for (int rank = 0; rank < 5; rank++)
        stand_at(add(rank, 10, rank == 3 ? "host" : "sync"), "t.py", 1 + rank, 0);
    cr_expect_str_eq(world()->odd_label, "rank 3");
}

Test(ranks, those_that_run_in_one_loop_are_one_group)
{
    stand_at(add(0, 10, "host"), "t.py", 5, 7);
    stand_at(add(1, 10, "host"), "t.py", 6, 8);
    stand_at(add(2, 10, "host"), "t.py", 20, 22);
    struct profile_python_stack *outer = stand_at(add(3, 10, "host"), "t.py", 6, 6);
    struct profile_python_frame callee = {{"t.py", 1, "load", 0}, true};
    list_append(&pool, &outer->frames, outer->frames.items[1]);
    outer->frames.items[1] = outer->frames.items[0];
    outer->frames.items[0] = &callee;
    cr_expect_str_eq(world()->odd_label, "rank 2");
    cr_expect_null(((const struct profile_rank_group *)world()->groups.items[0])->python);
}
