/* Each moment of a wait counts once, under whoever held the lock then. */
#include "command/metrics/waits.h"
#include "rounds.h"

enum { WAITER, ALICE, BOB, NOBODY };

static struct profile *joint;

static void begin(void)
{
    begin_round();
    joint = profile_new(pool);
    for (size_t i = 0; i < NOBODY; i++)
        profile_new_process(joint)->profiled = true;
}

/* A wait that starts at 0 is older than the log, and has only its row. */
static struct profile_lock_span *add_wait(int64_t start_s, int64_t seconds, int64_t holder,
                                          const char *resource)
{
    struct profile_lock_span *span = pool_alloc(pool, sizeof *span);
    *span = (struct profile_lock_span){SPAN_KIND_WAIT,
                                       "gpu.lock",
                                       "/gpu.lock",
                                       WAITER,
                                       .holder = holder == NOBODY ? PROFILE_NULL : holder,
                                       .start_epoch_ns = start_s * SECOND_NS,
                                       .duration_ns = seconds * SECOND_NS,
                                       .resource = resource};
    sharing_charge(joint, span, span->duration_ns);
    if (start_s)
        list_append(pool, &joint->sharing.timeline, span);
    return span;
}

static void end(void)
{
    struct metric_party *parties[] = {party(0, "waiter", 1), party(1, "alice", 2),
                                      party(2, "bob", 3)};
    struct gpu_names gpus = gpu_names(pool, joint);
    count_waits(&(struct cast){&counting, joint, parties}, job_names(pool, joint), &gpus);
    end_round();
}

static void assert_blamed(double alice, double bob, double nobody)
{
    cr_assert(sample("holder_program=\"alice\"") == alice &&
                  sample("holder_program=\"bob\"") == bob &&
                  sample("holder_program=\"unknown\"") == nobody,
              "%s", exposed());
}

Test(waits, a_holder_whose_record_goes_keeps_its_blame_and_gets_no_other)
{
    begin();
    add_wait(1, 10, ALICE, RESOURCE_LOCK);
    end();
    begin();
    add_wait(1, 10, NOBODY, RESOURCE_LOCK);
    add_wait(20, 3, ALICE, RESOURCE_LOCK);
    add_wait(23, 2, BOB, RESOURCE_LOCK);
    end();
    assert_blamed(13, 2, -1);
    cr_assert_eq(sample("gpuprof_lock_wait_seconds_total{"), 15);
}

Test(waits, a_wrapped_log_still_names_the_holder_of_new_waits)
{
    for (int64_t lost = 0; lost <= 30; lost += 10) {
        begin();
        add_wait(0, lost, NOBODY, RESOURCE_LOCK);
        add_wait(1 + lost, 10, ALICE, RESOURCE_LOCK);
        end();
    }
    assert_blamed(40, -1, -1);
}

Test(waits, what_the_log_lost_before_the_first_look_counts_as_its_rows_say)
{
    begin();
    add_wait(0, 7, NOBODY, RESOURCE_LOCK);
    add_wait(0, 4, BOB, RESOURCE_LOCK);
    add_wait(9, 1, BOB, RESOURCE_LOCK);
    end();
    assert_blamed(-1, 5, 7);
}

Test(waits, a_holder_that_shows_late_does_not_count_twice)
{
    begin();
    add_wait(1, 5, NOBODY, RESOURCE_LOCK)->unfinished = true;
    end();
    begin();
    add_wait(1, 8, BOB, RESOURCE_LOCK);
    end();
    assert_blamed(-1, 4, 4);
}

Test(waits, polling_counts_once_it_is_over)
{
    begin();
    add_wait(1, 5, ALICE, RESOURCE_VRAM)->unfinished = true;
    end();
    assert_blamed(-1, -1, -1);
    begin();
    add_wait(1, 6, ALICE, RESOURCE_VRAM);
    end();
    assert_blamed(6, -1, -1);
}
