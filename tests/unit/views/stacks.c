/* The layers of the chart of each GPU's memory. */
#include "command/export/memory_stack.h"
#include "tenants.h"

TestSuite(stacks, .init = start_a_job);

static struct list stacks(void)
{
    struct job_span span = job_span_of(profile);
    return memory_stacks(&pool, profile, &span);
}

static int64_t total_at(const struct memory_stack *stack, int64_t at_ns)
{
    const struct stack_step *found = NULL;
    for (size_t i = 0; i < stack->steps.count; i++)
        if (((const struct stack_step *)stack->steps.items[i])->offset_ns <= at_ns)
            found = stack->steps.items[i];
    int64_t total = 0;
    for (size_t layer = 0; found && layer < stack->layer_count; layer++)
        total += found->bytes[layer];
    return total;
}

Test(stacks, the_total_is_true_however_many_processes_there_are)
{
    enum { TICKS = 100, TICK_NS = 100 * MILLISECOND };
    for (uint64_t round = 0; round < 40; round++) {
        uint64_t seed = round;
        int64_t truth[TICKS] = {0}, peak = 0, processes = 1 + (int64_t)draw(&seed, 30);
        start_a_job();
        for (int64_t p = 0; p < processes; p++) {
            struct profile_process *process = add_tenant("alice", "app");
            struct profile_memory_history *history = add_history(process, shared_gpu(0), TICK_NS);
            int64_t ticks = 1 + (int64_t)draw(&seed, TICKS), level = 0;
            process->wall_ns = ticks * TICK_NS;
            for (int64_t tick = 0; tick < ticks; tick++) {
                if (tick == 0 || draw(&seed, 5) == 0)
                    add_level(history, tick * TICK_NS, level = 1 + (int64_t)draw(&seed, 1000));
                truth[tick] += level;
            }
        }
        const struct memory_stack *stack = stacks().items[0];
        for (int64_t tick = 0; tick < TICKS; tick++) {
            cr_assert_eq(total_at(stack, tick * TICK_NS + TICK_NS / 2), truth[tick]);
            peak = truth[tick] > peak ? truth[tick] : peak;
        }
        cr_assert_eq(stack->peak_bytes, peak);
        for (size_t layer = 0; layer < stack->layer_count; layer++)
            processes -= stack->layers[layer].processes;
        cr_assert_eq(processes, 0);
        pool_free(&pool);
    }
}

Test(stacks, a_great_many_changes_are_thinned_and_keep_their_peak)
{
    for (int64_t p = 0; p < 50; p++) {
        struct profile_memory_history *history = add_history(add_process(), shared_gpu(0), 1);
        for (int64_t i = 0; i < 100; i++)
            add_level(history, (i * 50 + p) * MILLISECOND, p == 7 && i == 33 ? GIB : 1);
        if (p == 7)
            ((struct profile_memory_point *)history->points.items[33])->live_bytes = 1;
    }
    const struct memory_stack *stack = stacks().items[0];
    cr_assert_leq(stack->steps.count, STACK_STEPS);
    cr_assert_eq(total_at(stack, (33 * 50 + 7) * MILLISECOND), GIB + 49);
    cr_assert_eq(total_at(stack, 2 * SECOND), 50);
}

Test(stacks, memory_that_changes_hands_within_a_step_is_not_counted_twice)
{
    struct profile_process *leaver = add_process();
    leaver->wall_ns = 5500 * MILLISECOND;
    add_level(add_history(leaver, shared_gpu(0), 1), 0, 12 * GIB);
    add_level(add_history(add_process(), shared_gpu(0), SECOND), 5 * SECOND, 10 * GIB);
    const struct memory_stack *stack = stacks().items[0];
    cr_assert_eq(stack->peak_bytes, 12 * GIB);
    cr_assert_eq(total_at(stack, 5600 * MILLISECOND), 10 * GIB);
}

Test(stacks, a_neighbour_of_long_standing_does_not_stretch_the_time)
{
    add_process()->start_epoch_ns = 1000 * SECOND;
    struct profile_memory_history *history =
        add_history(profile_new_process(profile), shared_gpu(0), 8 * SECOND);
    add_level(history, 0, GIB);
    ((struct profile_memory_point *)history->points.items[0])->peak_bytes = 9 * GIB;
    add_level(history, 2000 * SECOND, 0);
    cr_assert_eq(job_span_of(profile).length_ns, 10 * SECOND);
    cr_assert_eq(((const struct memory_stack *)stacks().items[0])->peak_bytes, GIB);
}

Test(stacks, a_history_with_no_uuid_goes_to_the_gpu_that_its_process_used)
{
    for (int64_t p = 0; p < 3; p++) {
        struct profile_process *process = add_process();
        shared_gpu(p % 2);
        use_gpu(process, p % 2, busy_for(50));
        add_level(add_history(process, NULL, 1), 0, GIB);
    }
    struct list all = stacks();
    cr_assert_eq(all.count, 2);
    cr_assert_eq(((const struct memory_stack *)all.items[0])->peak_bytes, 2 * GIB);
    cr_assert_eq(((const struct memory_stack *)all.items[1])->peak_bytes, GIB);
}
