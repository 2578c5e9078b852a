/* What the views say of waits for memory, of running out of it, and of locks that failed. */
#include "command/cli/top/queue.h"
#include "tenants.h"

#define SWEEP                                                                                      \
    "python train.py --config configs/imagenet/resnet50.yaml --epochs 90 --batch-size 256 "

static struct profile_process *waiter, *first, *second;
static const char *gpu;

static void start_three_tenants(void)
{
    start_a_job();
    waiter = add_tenant("carol", "python finetune.py");
    first = add_tenant("alice", SWEEP "--lr 3e-4");
    second = add_tenant("bob", SWEEP "--lr 1e-3");
    gpu = shared_gpu(2);
}

TestSuite(waits, .init = start_three_tenants);

static struct profile_wait *add_wait(const struct profile_process *holder, int64_t ns)
{
    struct profile_wait *wait = add(&profile->sharing.waits, &wait_shape);
    *wait = (struct profile_wait){.waiter = waiter->id,
                                  .holder = holder ? holder->id : PROFILE_NULL,
                                  .reason = holder ? NULL : "NVML could not be asked",
                                  .total_ns = ns,
                                  .resource = RESOURCE_VRAM,
                                  .device_uuid = gpu};
    return wait;
}

Test(waits, the_head_says_how_long_for_what_and_who_had_it)
{
    add_wait(first, 4 * SECOND);
    add_wait(second, 3 * SECOND);
    add_wait(NULL, SECOND);
    add_level(add_history(first, gpu, 1), 0, 10 * GIB);
    cr_assert_str_eq(advised(), "waits_for_memory");
    assert_says("text", "finetune.py 100 waited 8.00 s for free VRAM on GPU 2, 80% of its time.");
    assert_says("text", "train.py 101 (alice, --lr 3e-4) 50%, train.py 102 (bob, --lr 1e-3) 38%, "
                        "unknown 12%.");
    assert_says("text",
                "4.00 s of that is due to train.py 101 (alice, --lr 3e-4), with up to 10.0 GiB.");
    assert_says("text", "Who waited for whom (free VRAM on GPU 2)");
    assert_says("text", "│ 3.00 s │ train.py … --lr 1e-3 │ 102 │ bob │");
    assert_says("text", "Unknown for 1.00 s: NVML could not be asked.");
    assert_says("markdown", "| `train.py … --lr 1e-3` | 102 | `bob` |");
    assert_says("html", "waited 8.00 s for free VRAM on GPU 2");
    assert_says("prometheus", "resource=\"vram\",gpu=\"2\",holder_user=\"bob\",holder_program="
                              "\"train.py\"} 3 ");
    assert_omits("prometheus", "lock_blocked");
}

Test(waits, nobody_is_blamed_for_what_is_not_known)
{
    add_wait(NULL, 8 * SECOND)->device_uuid = NULL;
    cr_assert_str_eq(advised(), "waits_for_memory");
    assert_says("text", "for free VRAM, 80% of its time. The holder is unknown: NVML could");
    assert_omits("text", "alice");
}

Test(waits, sleeping_on_is_the_waiters_own_fault)
{
    struct profile_wait *wait = add_wait(first, 7 * SECOND);
    wait->overslept_ns = SECOND;
    cr_assert_str_eq(advised(), "waits_for_memory");
    assert_says("text", "6.00 s of that is due to train.py 101");
    wait->overslept_ns = 4 * SECOND;
    cr_assert_str_eq(advised(), "memory_poll_interval waits_for_memory");
    assert_says("text", "had the memory. For 4.00 s of the wait, the memory was free");
    wait->overslept_ns = 6900 * MILLISECOND;
    cr_assert_str_eq(advised(), "memory_poll_interval");
}

Test(waits, a_trifle_makes_no_headline)
{
    struct profile_wait *wait = add_wait(first, 400 * MILLISECOND);
    cr_assert_str_eq(advised(), "");
    assert_omits("text", "of its time");
    waiter->wall_ns = SECOND;
    cr_assert_str_eq(advised(), "", "a short helper in a long job");
    profile->wall_ns = 3600 * SECOND;
    waiter->wall_ns = 20 * SECOND;
    wait->total_ns = 10 * SECOND;
    cr_assert_str_eq(advised(), "waits_for_memory");
}

Test(waits, locks_and_memory_have_a_table_each)
{
    struct profile_wait *room = add_wait(first, 4 * SECOND), *lock = add_wait(second, SECOND);
    room->resource = RESOURCE_ROOM;
    lock->resource = RESOURCE_LOCK;
    room->lock = room->path = lock->lock = lock->path = "gpu.json";
    assert_says("text", "Who waited for whom (room in gpu.json on GPU 2)");
    assert_says("text", "Who waited for whom (gpu.json)");
    add_wait(second, SECOND)->device_uuid = shared_gpu(3);
    assert_says("text", "waited 5.00 s for GPU memory,");
    assert_says("text", "│ 4.00 s │ room, GPU 2 │");
    assert_says("text", "│ 1.00 s │ VRAM, GPU 3 │");
    assert_says("text", "3e-4");
}

static struct profile_vram_reading *run_out(int64_t other_bytes)
{
    struct profile_vram_reading *error = add(&profile->cuda.vram_readings, &vram_reading_shape);
    *error = (struct profile_vram_reading){waiter->id,
                                           PROFILE_NULL,
                                           gpu,
                                           .out_of_memory = true,
                                           .own_bytes = GIB / 2,
                                           .other_bytes = other_bytes,
                                           .free_bytes = 16 * GIB - GIB / 2 - other_bytes,
                                           .total_bytes = 16 * GIB};
    struct profile_memory_failure *failure =
        add(&profile->annotations.memory_at_failure, &memory_failure_shape);
    failure->process = waiter->id;
    return error;
}

static void add_holder(struct profile_vram_reading *error, const struct profile_process *process,
                       int64_t bytes)
{
    *(struct profile_memory_holder *)add(&error->holders, &memory_holder_shape) =
        (struct profile_memory_holder){process->id, bytes};
}

Test(waits, an_error_lists_who_had_the_memory_and_what_is_unexplained)
{
    struct profile_vram_reading *error = run_out(15 * GIB);
    error->reason = "NVML could not be asked";
    assert_says("text", "It is not known who had 15.0 GiB of the GPU's memory.");
    add_holder(error, first, 10 * GIB);
    add_holder(error, second, 4 * GIB);
    assert_says("text", "had 10.0 GiB, and train.py 102 (bob, --lr 1e-3) had 4.00 GiB.");
    assert_says("text", "│ train.py … --lr 3e-4 │ 101 │ alice │ 10.0 GiB │ 62.5% │ "
                        "│ train.py … --lr 1e-3 │ 102 │ bob │ 4.00 GiB │ 25.0% │ "
                        "│ unexplained │ │ │ 1.00 GiB │");
    assert_says("text", "contexts and code: NVML could not be asked.");
    assert_says("perfetto", "out of memory on gpu 2; train.py 101 (alice, --lr 3e-4) had 10.0 GiB");
}

static const char *queue_on_top(void)
{
    struct text out = {.pool = &pool};
    struct top_queue queue = top_queue_of(&pool, profile, SIZE_MAX);
    table_draw(&out, queue.table, &(struct text_style){.columns = 100});
    for (size_t i = 0; i < queue.notes.count; i++)
        text_add(&out, queue.notes.items[i]);
    return text_string(&out);
}

Test(waits, one_that_goes_on_names_its_holders_or_the_reason)
{
    waiter->end = first->end = second->end = END_RUNNING;
    struct profile_unfinished_op *op = add(&profile->sharing.unfinished, &unfinished_op_shape);
    *op =
        (struct profile_unfinished_op){waiter->id, .waiting_for = RESOURCE_VRAM,
                                       .holder = PROFILE_NULL, .total_ns = SECOND, .waiting = true};
    struct profile_lock_span *span = add(&profile->sharing.timeline, &lock_span_shape);
    *span =
        (struct profile_lock_span){SPAN_KIND_WAIT, .process = waiter->id, .resource = RESOURCE_VRAM,
                                   .device_uuid = gpu, .reason = "NVML could not be asked"};
    assert_says("text", "│ VRAM, GPU 2 │ 1.00 s │ 0 │ unknown │ waiting │");
    assert_says("text", "Unknown: NVML could not be asked.");
    cr_assert(strstr(queue_on_top(), "Unknown: NVML could not be asked."), "%s", queue_on_top());

    op->holder = second->id;
    add_level(add_history(first, gpu, 1), 0, 4 * GIB);
    add_level(add_history(second, gpu, 1), 0, 10 * GIB);
    assert_says("text", "│ train.py 102 │");
    const char *larger = strstr(queue_on_top(), "102 bob train.py … --lr 1e-3");
    cr_assert(larger && strstr(larger, "10.0 GiB") < strstr(larger, "101 alice"), "%s",
              queue_on_top());
    first->profiled = false;
    add_level(profile->timeline.memory_history.items[0], SECOND, 0);
    op->start_epoch_ns = SECOND;
    span->start_epoch_ns = SECOND;
    cr_assert(strstr(queue_on_top(), "4.00 GiB"), "it was there at the latest look");
    op->total_ns = 5 * SECOND;
    cr_assert_null(strstr(queue_on_top(), "alice"));
}

Test(waits, a_process_that_filled_its_gpu_alone_blames_nobody)
{
    run_out(GIB / 2);
    assert_omits("text", "who had");
    assert_omits("text", "─ Who had");
}

Test(waits, another_lock_shows_the_time_between_its_tries)
{
    *(struct profile_other_lock *)add(&profile->sharing.other_locks, &other_lock_shape) =
        (struct profile_other_lock){"slot", "slot", .attempts = 9, .total_ns = SECOND,
                                    .polled_ns = 4 * SECOND};
    assert_says("text", "│ 9 │ 5.00 s │");
}

Test(waits, a_lock_gets_one_warning_with_the_fix)
{
    struct profile_lock *lock = add(&profile->sharing.locks, &lock_shape);
    lock->lock = lock->path = "gpu.lock";
    assert_omits("text", "Warning");
    assert_omits("prometheus", "at_once");
    lock->renamed_over = 3;
    assert_says("text", "(3 times), so two processes can hold the lock at once. Lock a separate");
    lock->held_at_once = 2;
    lock->held_at_once_ns = SECOND;
    assert_says("text",
                "two processes held gpu.lock at once (2 times, 1.00 s). A file was renamed");
    assert_omits("text", "can hold");
    lock->renamed_over = 0;
    lock->failed_writes = 1;
    for (const char *const *format = (const char *[]){"text", "markdown", "html", NULL}; *format;
         format++) {
        assert_says(*format, "It was removed or replaced while in use");
        assert_says(*format, "1 write of the ledger under gpu.lock failed");
    }
    assert_says("prometheus",
                "lock=\"gpu.lock\"} 2 # HELP gpuprof_lock_held_at_once_seconds_total");
    assert_says("prometheus", "ledger_failed_writes_total{program=\"(several)\",user=\"(several)\","
                              "lock=\"gpu.lock\"} 1 ");
}
