#include "command/series/account.h"

#include <string.h>

#include "command/gate/tenant_waits.h"

void account_init(struct series_account *account, struct pool *pool)
{
    *account = (struct series_account){.pool = pool, .summary = shape_new(pool, &summary_shape)};
}

struct run_entry *account_open_run(struct series_account *account, size_t keep)
{
    struct list *entries = &account->entries;
    struct run_entry *entry;
    if (keep > 0 && entries->count >= keep) {
        entry = entries->items[0];
        pool_free(&entry->pool);
        memmove(entries->items, entries->items + 1, --entries->count * sizeof *entries->items);
    } else {
        entry = pool_alloc(account->pool, sizeof *entry);
    }
    list_append(account->pool, entries, entry);
    entry->profile = NULL;
    entry->run = shape_new(&entry->pool, &run_shape);
    entry->run->number = ++account->summary->runs;
    return entry;
}

static void drop_process_lists(const struct shape *shape, void *item, void *context)
{
    (void)context;
    for (const struct field *field = shape->fields; field->key; field++)
        if (runs_leave_out(field))
            *(struct list *)field_in(field, item) = (struct list){0};
}

void account_close_run(struct series_account *account, struct run_entry *entry)
{
    struct profile_summary *summary = account->summary;
    struct profile_run *run = entry->run;
    if (entry->profile) {
        run->incomplete = profile_is_incomplete(entry->profile);
        run->tenant_wait_ns = tenant_wait_ns(entry->profile);
        run->cuda = entry->profile->cuda;
        run->sharing = entry->profile->sharing;
        run->annotations = entry->profile->annotations;
    }
    if (run->exit_code != PROFILE_NULL &&
        (summary->exit_code == PROFILE_NULL || summary->exit_code == 0))
        summary->exit_code = run->exit_code;
    if (!run->measured)
        return;
    summary->measured_runs++;

    /* A partial sum would look complete, so a figure that any run lacks becomes null. */
    bool first = summary->measured_runs == 1;
    struct profile_usage before = summary->usage;
    shape_merge(account->pool, &usage_shape, &summary->usage, &run->usage);
    for (const struct field *field = usage_shape.fields; field->key; field++)
        if (*(int64_t *)field_in(field, &run->usage) == PROFILE_NULL ||
            (!first && *(int64_t *)field_in(field, &before) == PROFILE_NULL))
            *(int64_t *)field_in(field, &summary->usage) = PROFILE_NULL;
    summary->wall_ns = profile_sum(summary->wall_ns, run->wall_ns);
}

void account_add_reset(struct series_account *account, const struct profile_reset *receipt)
{
    struct profile_summary *summary = account->summary;
    summary->resets++;
    if (summary->receipts.count < SERIES_MAX_RECEIPTS || receipt->exit_code != 0)
        shape_add(account->pool, &summary->receipts, &reset_shape, receipt);
}

static int by_wall_time(const void *a, const void *b)
{
    int64_t first = ((const struct run_entry *)a)->run->wall_ns;
    int64_t second = ((const struct run_entry *)b)->run->wall_ns;
    return (first > second) - (first < second);
}

/* The first that failed, else the median of those measured, else the last that ran, else NULL. */
static struct run_entry *representative(struct series_account *account)
{
    struct list measured = {0};
    struct run_entry *last = NULL;
    for (size_t i = 0; i < account->entries.count; i++) {
        struct run_entry *entry = account->entries.items[i];
        if (!entry->profile)
            continue;
        if (entry->run->exit_code != 0)
            return entry;
        if (entry->run->measured)
            list_append(account->pool, &measured, entry);
        last = entry;
    }
    list_sort(account->pool, &measured, by_wall_time);
    return measured.count > 0 ? measured.items[(measured.count - 1) / 2] : last;
}

struct profile *account_finish(struct series_account *account)
{
    struct run_entry *chosen = representative(account);
    struct profile *profile = chosen ? chosen->profile : profile_new(account->pool);
    profile->series = (struct profile_series){.summary = account->summary};
    account->summary->representative = chosen ? chosen->run->number : PROFILE_NULL;
    for (size_t i = 0; i < account->entries.count; i++) {
        struct run_entry *entry = account->entries.items[i];
        struct profile_run *copy =
            shape_add(account->pool, &profile->series.runs, &run_shape, entry->run);
        shape_walk(&run_shape, copy, drop_process_lists, NULL);
        if (entry != chosen)
            pool_free(&entry->pool);
    }
    return profile;
}

static int64_t timeval_ns(struct timeval time)
{
    return time.tv_sec * INT64_C(1000000000) + time.tv_usec * INT64_C(1000);
}

struct profile_usage usage_from(const struct rusage *usage)
{
    /*
     * Every process has page faults and context switches, so 0 means a
     * sandbox did not count them.
     */
    bool has_faults = usage->ru_minflt > 0;
    bool has_switches = usage->ru_nvcsw > 0 || usage->ru_nivcsw > 0;
    return (struct profile_usage){
        .max_rss_bytes = usage->ru_maxrss > 0 ? usage->ru_maxrss * INT64_C(1024) : PROFILE_NULL,
        .user_ns = timeval_ns(usage->ru_utime),
        .system_ns = timeval_ns(usage->ru_stime),
        .minor_faults = has_faults ? usage->ru_minflt : PROFILE_NULL,
        .major_faults = has_faults ? usage->ru_majflt : PROFILE_NULL,
        .voluntary_switches = has_switches ? usage->ru_nvcsw : PROFILE_NULL,
        .involuntary_switches = has_switches ? usage->ru_nivcsw : PROFILE_NULL,
    };
}
