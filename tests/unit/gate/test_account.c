#include <criterion/criterion.h>

#include "command/series/account.h"

static struct pool pool;
static struct series_account account;

static void set_up(void)
{
    account_init(&account, &pool);
}

TestSuite(account, .init = set_up);

static const struct rusage some_usage = {
    .ru_utime = {1, 5}, .ru_maxrss = 100, .ru_minflt = 7, .ru_nvcsw = 2};

static void add_run(int64_t exit_code, int64_t wall_ns, struct rusage usage, bool measured)
{
    struct run_entry *entry = account_open_run(&account, 5);
    entry->profile = profile_new(&entry->pool);
    entry->profile->wall_ns = entry->run->wall_ns = wall_ns;
    entry->run->exit_code = exit_code;
    entry->run->usage = usage_from(&usage);
    entry->run->measured = measured;
    account_close_run(&account, entry);
}

Test(account, the_median_measured_run_stands_for_all)
{
    add_run(0, 25, some_usage, false);
    add_run(0, 30, some_usage, true);
    add_run(0, 10, (struct rusage){.ru_maxrss = 300, .ru_minflt = 1, .ru_nivcsw = 4}, true);
    add_run(0, 20, some_usage, true);
    const struct profile *profile = account_finish(&account);
    const struct profile_summary *summary = profile->series.summary;
    cr_expect_eq(profile->wall_ns, 20);
    cr_expect_eq(summary->representative, 4);
    cr_expect_eq(summary->wall_ns, 60);
    cr_expect_eq(summary->usage.max_rss_bytes, 300 * 1024);
    cr_expect_eq(summary->usage.user_ns, 2000010000);
    cr_expect_eq(summary->usage.minor_faults, 15);
    cr_expect_eq(summary->usage.involuntary_switches, 4);
}

Test(account, the_first_failure_stands_for_all)
{
    add_run(0, 10, some_usage, true);
    add_run(7, 99, some_usage, true);
    add_run(9, 20, some_usage, true);
    const struct profile *profile = account_finish(&account);
    cr_expect_eq(profile->wall_ns, 99);
    cr_expect_eq(profile->series.summary->exit_code, 7);
}

Test(account, wall_time_saturates_and_a_missing_source_is_null)
{
    add_run(0, INT64_MAX - 1, some_usage, true);
    add_run(0, 5, (struct rusage){0}, true);
    add_run(0, 5, some_usage, true);
    const struct profile_summary *summary = account_finish(&account)->series.summary;
    cr_expect_eq(summary->wall_ns, INT64_MAX);
    cr_expect_eq(summary->usage.max_rss_bytes, PROFILE_NULL);
    cr_expect_eq(summary->usage.minor_faults, PROFILE_NULL);
}

Test(account, a_long_series_lists_its_latest_runs_and_counts_all)
{
    for (int i = 0; i < 50; i++)
        add_run(0, 1, some_usage, true);
    const struct profile_series *series = &account_finish(&account)->series;
    cr_assert_eq(series->runs.count, 5);
    cr_expect_eq(((struct profile_run *)series->runs.items[0])->number, 46);
    cr_expect_eq(series->summary->wall_ns, 50);
}

Test(account, receipts_are_bounded_but_a_failure_always_has_one)
{
    for (int run = 1; run <= 1000; run++)
        account_add_reset(&account,
                          &(struct profile_reset){run, .exit_code = run == 1000, .output = ""});
    const struct list *receipts = &account.summary->receipts;
    cr_expect_eq(account.summary->resets, 1000);
    cr_assert_eq(receipts->count, SERIES_MAX_RECEIPTS + 1);
    cr_expect_eq(((struct profile_reset *)receipts->items[SERIES_MAX_RECEIPTS])->run, 1000);
}
