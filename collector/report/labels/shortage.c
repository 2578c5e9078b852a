#include "report/labels/shortage.h"

#include "report/labels/labels.h"
#include "report/labels/units.h"

static void keep_if_same(const char **common, const char *value)
{
    if (compare_texts(*common, value) != 0)
        *common = NULL;
}

static void add_wait(struct shortage *shortage, struct profile_wait *wait)
{
    struct pool *pool = shortage->holders.pool;
    if (shortage->total_ns == 0)
        shortage->awaited = AWAITED(wait);
    keep_if_same(&shortage->awaited.resource, wait->resource);
    keep_if_same(&shortage->awaited.lock, wait->lock);
    keep_if_same(&shortage->awaited.path, wait->path);
    keep_if_same(&shortage->awaited.device_uuid, wait->device_uuid);
    shortage->total_ns = profile_sum(shortage->total_ns, wait->total_ns);
    shortage->overslept_ns = profile_sum(shortage->overslept_ns, wait_overslept_ns(wait));
    if (profile_process(shortage->profile, wait->holder))
        name_sums_file(&shortage->holders, format_number(pool, wait->holder), wait->total_ns, wait);
    else
        name_sums_add(&shortage->reasons, wait->reason ? wait->reason : REASON_NOT_SEEN,
                      wait->total_ns);
}

struct shortage shortage_of(struct pool *pool, const struct profile *profile)
{
    struct shortage shortage = {profile, .holders.pool = pool, .reasons.pool = pool};
    struct index waiters = {0};
    for (size_t i = 0; i < profile->sharing.waits.count; i++) {
        struct profile_wait *wait = profile->sharing.waits.items[i];
        struct profile_process *waiter = profile_process(profile, wait->waiter);
        if (!resource_is_memory(wait->resource) || wait->total_ns <= 0 || !waiter)
            continue;
        add_wait(&shortage, wait);
        if (index_find(&waiters, (uint64_t)wait->waiter, NULL, NULL))
            continue;
        index_add(pool, &waiters, (uint64_t)wait->waiter, waiter);
        shortage.a_waiter = wait->waiter;
        shortage.has_summed_waiters |= waiter->summed > 0;
        shortage.waiters = profile_sum(shortage.waiters, processes_in_row(waiter));
        shortage.waiters_wall_ns = profile_sum(shortage.waiters_wall_ns, waiter->wall_ns);
    }
    name_sums_sort(&shortage.holders);
    name_sums_sort(&shortage.reasons);
    return shortage;
}

bool shortage_matters(const struct shortage *shortage, int64_t ns)
{
    enum { LEAST_NS = 10000000, ALWAYS_NS = 1000000000, LEAST_PART = 20 };
    return ns >= LEAST_NS && ns >= shortage->waiters_wall_ns / LEAST_PART &&
           (ns >= ALWAYS_NS || ns >= shortage->profile->wall_ns / LEAST_PART);
}

const char *shortage_clause(const struct shortage *shortage, struct job_names *jobs)
{
    struct pool *pool = shortage->holders.pool;
    struct name_sums locks = lock_names(pool, shortage->profile);
    struct gpu_names gpus = gpu_names(pool, shortage->profile);
    const char *what = awaited_label(&locks, &gpus, shortage->awaited);
    const char *time = format_ns(pool, shortage->total_ns);
    if (shortage->waiters == 1)
        return format_strings(pool, "%s waited %s for %s", job_label(jobs, shortage->a_waiter),
                              time, what);
    /* A summed row does not say how many of its workers waited. */
    const char *who = shortage->has_summed_waiters
                          ? "The job's processes"
                          : format_counted(pool, shortage->waiters, "process", "processes");
    return format_strings(pool, "%s waited %s in all for %s", who, time, what);
}
