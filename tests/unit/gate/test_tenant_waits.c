#include <criterion/criterion.h>

#include "command/series/tenant_waits.h"

static struct pool pool;
static struct profile *profile;

static void add_wait(int64_t holder, const char *reason, int64_t ns)
{
    struct profile_wait *wait = pool_alloc(&pool, sizeof *wait);
    *wait = (struct profile_wait){.holder = holder, .reason = reason, .total_ns = ns};
    list_append(&pool, &profile->sharing.waits, wait);
}

static int64_t new_holder(bool profiled)
{
    struct profile_process *process = profile_new_process(profile);
    process->profiled = profiled;
    return process->id;
}

static void set_up(void)
{
    profile = profile_new(&pool);
    add_wait(new_holder(true), NULL, 1000);
    add_wait(PROFILE_NULL, REASON_NOT_SEEN, 1);
    add_wait(PROFILE_NULL, REASON_LOG_WRAPPED, 10);
}

TestSuite(tenant_waits, .init = set_up);

Test(tenant_waits, waits_in_which_no_stranger_was_seen_show_no_tenant)
{
    cr_expect_eq(tenant_wait_ns(profile), 0);
}

Test(tenant_waits, an_unprofiled_holder_makes_the_unknown_ones_count)
{
    add_wait(new_holder(false), NULL, 100);
    cr_expect_eq(tenant_wait_ns(profile), 111);
}

Test(tenant_waits, so_does_a_holder_that_was_looked_for_and_is_out_of_sight)
{
    add_wait(PROFILE_NULL, "it is in another container", 100);
    cr_expect_eq(tenant_wait_ns(profile), 111);
}

Test(tenant_waits, so_does_one_wait_that_is_too_long_for_a_free_lock)
{
    struct profile_lock_span span = {
        .kind = "wait", .holder = PROFILE_NULL, .duration_ns = 49000000};
    list_append(&pool, &profile->sharing.timeline, &span);
    cr_expect_eq(tenant_wait_ns(profile), 0);
    span.duration_ns = 50000000;
    cr_expect_eq(tenant_wait_ns(profile), 11);
}
