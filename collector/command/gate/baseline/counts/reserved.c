#include "command/gate/baseline/counts/reserved.h"

#include <string.h>

#include "command/gate/baseline/counts/tensors.h"

bool change_is_reserved_memory(const struct change *change)
{
    static const char *const names[] = {"allocs", "alloc_bytes", "peak_bytes", "live_bytes"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(change->watched->name, names[i]) == 0)
            return true;
    return false;
}

static double both_threads(int64_t own, int64_t others)
{
    return profile_or_zero(own) + profile_or_zero(others);
}

static double lasting_blocks(const struct profile_region *row, const char *unused)
{
    (void)unused;
    return both_threads(row->work.allocs, row->other_threads.allocs) -
           profile_or_zero(row->transient_allocations);
}

static double lasting_bytes(const struct profile_region *row, const char *unused)
{
    (void)unused;
    return row->transient_allocations > 0
               ? profile_or_zero(row->live_bytes)
               : both_threads(row->work.alloc_bytes, row->other_threads.alloc_bytes);
}

static double syncs_but_frees(const struct profile_region *row, const char *unused)
{
    (void)unused;
    return both_threads(row->work.implicit_syncs, row->other_threads.implicit_syncs) -
           both_threads(row->work.frees, row->other_threads.frees);
}

static struct spread job_spread(const struct suite *suite, const char *name)
{
    return spread_of_runs(subject_change(suite->job, name)->runs);
}

static void set_memory_aside(const struct suite *suite, const struct subject *subject)
{
    for (size_t i = 0; i < subject->change_count; i++)
        if (change_is_reserved_memory(&subject->changes[i]))
            aside_put(suite->aside, &subject->changes[i], EXCUSE_CACHED);
}

/* To empty a cache takes a blocking free for each block that it happens to hold. */
static void set_frees_aside(const struct suite *suite, const struct subject *subject,
                            struct spread other_syncs)
{
    const struct change *syncs = subject_change(subject, "implicit_syncs");
    if (spread_is_flat(other_syncs) && !spread_is_flat(spread_of_runs(syncs->runs)))
        aside_put(suite->aside, syncs, EXCUSE_CACHED);
}

static struct spread job_syncs_but_frees(const struct suite *suite)
{
    const struct sample *syncs = subject_change(suite->job, "implicit_syncs")->runs;
    const struct sample *frees = subject_change(suite->job, "frees")->runs;
    struct sample runs[SIDES];
    suite_new_runs(suite, runs);
    for (int side = OLD; side < SIDES; side++)
        for (size_t run = 0; run < runs[side].count; run++)
            runs[side].values[run] = syncs[side].values[run] - frees[side].values[run];
    return spread_of_runs(runs);
}

/* Whether a test leaves less behind than it did, and the job reserves no more than before. */
static bool was_passed_on(const struct suite *suite)
{
    double bytes = spread_rise(job_spread(suite, "alloc_bytes"));
    if (bytes > 0 || (bytes == 0 && spread_rise(job_spread(suite, "allocs")) > 0))
        return false;
    for (size_t i = 0; i < suite->members.count; i++) {
        const struct member *member = suite->members.items[i];
        if (spread_rise(member_spread(suite, member, lasting_bytes, NULL)) < 0 ||
            spread_rise(member_spread(suite, member, lasting_blocks, NULL)) < 0)
            return true;
    }
    return false;
}

static bool some_test_shrank(const struct suite *suite)
{
    for (size_t i = 0; i < suite->members.count; i++)
        if (spread_rise(member_spread(suite, suite->members.items[i], lasting_bytes, NULL)) < 0)
            return true;
    return false;
}

void reserved_align(const struct suite *suite)
{
    bool has_tensors = suite_has_counter(suite, OLD, TENSOR_PEAK_COUNTER) &&
                       suite_has_counter(suite, NEW, TENSOR_PEAK_COUNTER);
    bool is_passed_on = was_passed_on(suite);
    bool is_shared_cached = has_tensors && (tensors_changed(suite) || suite_is_rearranged(suite) ||
                                            some_test_shrank(suite));
    bool is_job_cached = is_shared_cached;
    for (size_t i = 0; i < suite->members.count; i++) {
        const struct member *member = suite->members.items[i];
        bool is_test = member->kind != FIXTURES;
        bool finds_other_cache =
            is_passed_on || (is_test ? member->is_displaced : suite_is_rearranged(suite));
        bool leaves_other_cache =
            !spread_is_flat(member_spread(suite, member, lasting_blocks, NULL)) ||
            !spread_is_flat(member_spread(suite, member, lasting_bytes, NULL));
        /* Its tensors speak for a test that has any. What it frees again is its own. */
        bool is_cached =
            (is_test
                 ? has_tensors &&
                       member_spread(suite, member, row_counter, TENSOR_PEAK_COUNTER).most[NEW] > 0
                 : is_shared_cached) ||
            (finds_other_cache && leaves_other_cache);
        if (is_cached)
            set_memory_aside(suite, member->subject);
        if (is_cached || finds_other_cache)
            set_frees_aside(suite, member->subject,
                            member_spread(suite, member, syncs_but_frees, NULL));
        is_job_cached |= finds_other_cache && leaves_other_cache;
    }
    if (is_job_cached) {
        set_memory_aside(suite, suite->job);
        set_frees_aside(suite, suite->job, job_syncs_but_frees(suite));
    }
}
