#include <criterion/criterion.h>

#include "command/gate/side.h"
#include "command/gate/tenant_waits.h"
#include "report/profile/memory_spans.h"

static const char *const resources[] = {RESOURCE_LOCK, RESOURCE_ROOM, RESOURCE_VRAM};
enum { RESOURCES = sizeof resources / sizeof *resources };

static struct pool pool;
static struct profile *profile;

static void add_wait(const char *resource, int64_t holder, const char *reason, int64_t ns)
{
    struct profile_wait *wait = pool_alloc(&pool, sizeof *wait);
    *wait = (struct profile_wait){
        .resource = resource, .holder = holder, .reason = reason, .total_ns = ns};
    list_append(&pool, &profile->sharing.waits, wait);
}

static int64_t new_holder(bool profiled)
{
    struct profile_process *process = profile_new_process(profile);
    process->profiled = profiled;
    return process->id;
}

static void set_slept_ns(int64_t ns)
{
    profile->sharing.phases.of[PHASE_WAIT_POLL].duration.total_ns = ns;
}

static void set_up(void)
{
    profile = profile_new(&pool);
    for (size_t i = 0; i < RESOURCES; i++)
        add_wait(resources[i], new_holder(true), NULL, 1000);
    add_wait(RESOURCE_VRAM, PROFILE_NULL, REASON_NO_MEMORY, 1);
    set_slept_ns(3001);
}

TestSuite(tenant_waits, .init = set_up);

Test(tenant_waits, waits_for_the_job_itself_or_for_nobody_show_no_tenant)
{
    cr_expect_eq(tenant_wait_ns(profile), 0);
}

Test(tenant_waits, a_stranger_counts_whatever_it_held_and_makes_the_unknown_ones_count)
{
    for (size_t i = 0; i < RESOURCES; i++) {
        set_up();
        add_wait(resources[i], new_holder(false), NULL, 100);
        cr_expect_eq(tenant_wait_ns(profile), 101, "%s", resources[i]);
    }
}

Test(tenant_waits, so_does_a_holder_that_is_out_of_sight)
{
    add_wait(RESOURCE_VRAM, PROFILE_NULL, REASON_FOREIGN_PIDS, 100);
    cr_expect_eq(tenant_wait_ns(profile), 101);
}

Test(tenant_waits, a_locks_unknown_holder_may_be_the_job_only_if_some_of_its_holds_are_lost)
{
    add_wait(RESOURCE_LOCK, PROFILE_NULL, REASON_NOT_SEEN, 10000000);
    cr_expect_eq(tenant_wait_ns(profile), 10000001);
    profile->sharing.lost_spans = 1;
    cr_expect_eq(tenant_wait_ns(profile), 0);
}

Test(tenant_waits, a_moments_delay_in_a_lock_call_shows_no_tenant)
{
    add_wait(RESOURCE_LOCK, PROFILE_NULL, REASON_NOT_SEEN, 21000);
    add_wait(RESOURCE_LOCK, PROFILE_NULL, "it is not in /proc/locks", 21000);
    cr_expect_eq(tenant_wait_ns(profile), 0);
}

Test(tenant_waits, sleeps_that_have_no_rows_count)
{
    set_slept_ns(50000);
    cr_expect_eq(tenant_wait_ns(profile), 50000);
}

Test(tenant_waits, a_profile_with_no_runs_is_judged_by_its_rows_too)
{
    struct side side = {0};
    add_wait(RESOURCE_ROOM, new_holder(false), NULL, 100);
    side_add(&pool, &side, profile);
    cr_expect_eq(((struct profile_run *)side.runs.items[0])->tenant_wait_ns, 101);
}
