/* Advice where the program is PyTorch, and its Python lines are known. */
#include "job.h"

#define MIB (INT64_C(1) << 20)

enum { STEPS = 100 };

static struct profile_process *process;
static struct profile_region *step;

static struct profile_python_line *line(int64_t number)
{
    struct profile_python_line *made = shape_new(&pool, &python_line_shape);
    *made = (struct profile_python_line){"/src/train.py", number, "main", 0};
    return made;
}

static struct profile_call_site *add_site(const char *kind, int64_t number, int64_t count,
                                          int64_t bytes, int64_t ns)
{
    struct profile_call_site *site = add(&profile->annotations.call_sites, &call_site_shape);
    *site = (struct profile_call_site){
        kind,           "f",           "libtorch_cuda.so", line(number), .count = count,
        .bytes = bytes, .total_ns = ns};
    return site;
}

static void start_training(void)
{
    start_a_job();
    process = add_process();
    process->peak_bytes = 16000 * MIB;
    step = add(&profile->annotations.regions, &region_shape);
    step->name = "step";
    step->kind = "region";
    list_append(&pool, &step->path, "step");
    step->calls = step->visits.count = STEPS;
    step->work.launches = add_kernel("gemm", 1000 * STEPS)->launches;
    process->step = shape_new(&pool, &step_shape);
    process->step->visits.count = STEPS;
    add_site("alloc", 10, 150, 4100 * MIB, MILLISECOND);
}

static const struct profile_advice *first_advice(void)
{
    return profile->advice.items[0];
}

TestSuite(pytorch, .init = start_training);

static void sync_in_each_step(int64_t times)
{
    profile->cuda.totals.syncs = times * STEPS;
    profile->cuda.syncs.host = (struct profile_duration){times * STEPS, .total_ns = MILLISECOND};
}

Test(pytorch, many_syncs_in_a_step_come_before_graphs_however_many_the_launches)
{
    use_gpu(process, 0, busy_for(10));
    add_gap(process, CAUSE_LAUNCH, "kernel", 90000, 8900 * MILLISECOND);
    add_gap(process, CAUSE_SYNC, "kernel", 1600, 10 * MILLISECOND);
    add_site("sync", 50, STEPS, 0, SECOND);
    add_site("sync", 41, 15 * STEPS, 0, MILLISECOND);
    sync_in_each_step(16);
    cr_assert_str_eq(advised(), "sync_after_launch");
    cr_expect(strstr(first_advice()->evidence, "16 times a step"));
    cr_expect(strstr(first_advice()->evidence, "at train.py:41, in main (1,500 times)."));
    cr_expect_lt(first_advice()->at_stake_ns, SECOND, "the launches would still be slow");
    sync_in_each_step(2);
    cr_assert_str_eq(advised(), "launch_bound");

    profile->annotations.regions.count = 0;
    for (int i = 0; i < 3; i++)
        add_kernel("once a step", STEPS);
    cr_assert_str_eq(advised(), "launch_bound");
    sync_in_each_step(16);
    cr_assert_str_eq(advised(), "sync_after_launch", "kernels count the steps without a region");
}

Test(pytorch, weights_and_a_checkpoint_need_no_pinning_but_batches_do)
{
    struct profile_copy_share *up = &profile->cuda.copies[COPY_H2D].pageable;
    *up = profile->cuda.copies[COPY_D2H].pageable =
        (struct profile_copy_share){300, 4000 * MIB, 2 * SECOND};
    cr_assert_str_eq(advised(), "", "where no line is known");
    step->work.pageable_copies = STEPS;
    step->work.copy_bytes = 4 * STEPS;
    step->work.copy_ns = 5 * SECOND;
    cr_assert_str_eq(advised(), "", "nor if each step reads a number back");
    step->work.copy_bytes = 2000 * MIB;
    cr_assert_str_eq(advised(), "pageable_copies");
    step->work.pageable_copies = 0;
    add_site("pageable_copy", 10, 300, 4000 * MIB, 2 * SECOND);
    cr_assert_str_eq(advised(), "");

    *up = (struct profile_copy_share){300 + STEPS, 6000 * MIB, 3 * SECOND};
    add_site("pageable_copy", 33, STEPS, 2000 * MIB, SECOND);
    add_site("alloc", 33, 2, 40 * MIB, MILLISECOND);
    cr_assert_str_eq(advised(), "pageable_copies");
    cr_expect_eq(first_advice()->at_stake_ns, SECOND);
    cr_expect(strstr(first_advice()->evidence, "are at train.py:33"));
    cr_expect(strstr(first_advice()->fix, "non_blocking=True"));
    add_site("sync", 10, 300, 0, SECOND);
    add_site("sync", 33, STEPS, 0, 500 * MILLISECOND);
    advised();
    cr_expect_eq(first_advice()->at_stake_ns, 1500 * MILLISECOND, "a blocking copy ends in a sync");
}

Test(pytorch, a_slow_loader_is_told_by_no_more_than_is_known)
{
    use_gpu(process, 0, busy_for(7));
    profile->cuda.copies[COPY_H2D].count = STEPS;
    struct profile_gap *gap = add_gap(process, CAUSE_HOST, "copy", 99, 99 * 94 * MILLISECOND);
    gap->from.python = line(40);
    gap->to.python = line(33);
    cr_assert_str_eq(advised(), "waits_for_data");
    cr_expect_str_eq(first_advice()->evidence,
                     "It stood idle for 94.0 ms a step until the host came back with a copy. The "
                     "gaps begin after train.py:40 and end at train.py:33, in main.");
    gap->during = &(struct profile_site){.python = line(32)};
    advised();
    cr_expect_str_eq(
        first_advice()->evidence,
        "It stood idle for 94.0 ms a step while the host was at train.py:32, in main.");
    gap->count = 9;
    advised();
    cr_expect(strstr(first_advice()->evidence, "idle 9 times, for 1.03 s on average, while"));
}

Test(pytorch, pauses_among_the_operators_of_one_call_are_slow_launches)
{
    use_gpu(process, 0, busy_for(10));
    struct profile_gap *gap = add_gap(process, CAUSE_HOST, "kernel", 3000, 9 * SECOND);
    gap->from.python = gap->to.python = line(36);
    cr_assert_str_eq(advised(), "launch_bound");
    gap->during = &(struct profile_site){.python = line(35)};
    cr_assert_str_eq(advised(), "waits_for_host");
}

Test(pytorch, gloos_copy_in_mid_step_is_no_wait_for_data)
{
    use_gpu(process, 0, busy_for(10));
    profile->cuda.copies[COPY_H2D].count = STEPS;
    add_gap(process, CAUSE_HOST, "copy", STEPS, 9 * SECOND)->to.function = "copy_kernel_cuda";
    process->rank = 0;
    process->world_size = 2;
    process->step->lead_ns = 90 * MILLISECOND;
    cr_assert_str_eq(advised(), "waits_for_data");
    process->step->lead_ns = MILLISECOND;
    cr_assert_str_eq(advised(), "waits_for_host");
    cr_expect(strstr(first_advice()->fix, "nccl"));
    struct profile_world *world = add(&profile->job.worlds, &world_shape);
    world->late = shape_new(&pool, &lateness_shape);
    cr_assert_str_eq(advised(), "", "it waits for the late rank");
}

Test(pytorch, the_one_lock_that_was_waited_for_gets_its_line)
{
    struct profile_lock *lock = add(&profile->sharing.locks, &lock_shape);
    lock->lock = lock->path = "gpu.lock";
    lock->holds.count = lock->gpu_work_holds = 2;
    lock->wait_ns = lock->gpu_work_hold_ns = 9 * SECOND;
    add_site("lock_wait", 7, 2, 0, 9 * SECOND);
    cr_assert_str_eq(advised(), "lock_held");
    cr_expect(strstr(first_advice()->evidence, "The wait was at train.py:7, in main"));
}

Test(pytorch, syncs_of_another_loop_are_not_said_to_be_in_each_step)
{
    use_gpu(process, 0, busy_for(10));
    add_gap(process, CAUSE_LAUNCH, "kernel", 90000, 8900 * MILLISECOND);
    add_gap(process, CAUSE_SYNC, "kernel", 1600, 10 * MILLISECOND);
    sync_in_each_step(16);
    add_kernel("evaluates", 500 * STEPS);
    cr_assert_str_eq(advised(), "sync_after_launch");
    cr_expect(strstr(first_advice()->evidence, "1,600 times in 150,000 launches"));
}

Test(pytorch, a_short_leak_with_no_region_shows_between_an_import_and_the_exit)
{
    profile->annotations.regions.count = 0;
    profile->cuda.totals.peak_bytes = 2100 * MIB;
    use_gpu(process, 0, (struct profile_busy_time){.span_ns = 5 * SECOND, .busy_ns = SECOND});
    add_gap(process, CAUSE_HOST, "copy", 1, 4 * SECOND)->longest_ns = 4 * SECOND;
    struct profile_memory_history *history = pool_alloc(&pool, sizeof *history);
    list_append(&pool, &profile->timeline.memory_history, history);
    for (int64_t i = 0; i <= 20; i++) {
        struct profile_memory_point *point = pool_alloc(&pool, sizeof *point);
        int64_t at_ns = i ? 6 * SECOND + i * SECOND / 21 : 2 * SECOND, bytes = (i + 1) * 100 * MIB;
        *point = (struct profile_memory_point){at_ns, bytes, bytes};
        list_append(&pool, &history->points, point);
    }
    cr_assert_str_eq(advised(), "memory_growth");
    profile->cuda.copies[COPY_H2D].bytes = 2000 * MIB;
    cr_assert_str_eq(advised(), "", "it uploads a model");
    profile->cuda.copies[COPY_H2D].bytes = 0;
    process->launches = 40;
    cr_assert_str_eq(advised(), "", "it initialises one");
    process->launches = 1000;
    process->activity->time.span_ns += SECOND;
    cr_assert_str_eq(advised(), "", "the cache settled");
}
