#include "command/gate/baseline/counts/align.h"

#include <string.h>

#include "command/gate/baseline/counts/edges.h"
#include "command/gate/baseline/counts/fixtures.h"
#include "command/gate/baseline/counts/moves.h"
#include "command/gate/baseline/counts/pinned.h"
#include "command/gate/baseline/counts/reserved.h"
#include "command/gate/baseline/counts/tensors.h"
#include "command/gate/baseline/counts/totals.h"

static void align_suite(struct verdict *verdict, struct suite *suite, const struct list *subjects)
{
    reserved_align(suite);
    bool is_reduced = totals_take_tests_out(suite);
    bool any_replaced = moves_discount(suite, subjects);
    any_replaced |= tensors_align(suite);
    if (any_replaced)
        verdict_add_note(verdict, "A test's figures leave out what may have moved between tests, "
                                  "so its rise may be larger than is shown.");
    if (is_reduced) {
        totals_put_tests_back(suite);
        verdict_add_note(verdict, "The job's totals leave out fixtures, the tests that came or "
                                  "went, and work that moved between tests.");
    }
    totals_align(suite, subjects);
    fixtures_judge(verdict, suite, subjects);
}

static bool any_peak_is_a_sum(const struct side *side)
{
    for (size_t i = 0; i < side->runs.count; i++)
        if (((const struct profile_run *)side->runs.items[i])->cuda.totals.peak_is_sum)
            return true;
    return false;
}

/* The scheduler decides whether processes overlap, and so whether their peaks add up. */
static void align_processes(struct aside *aside, const struct side sides[SIDES],
                            const struct subject *job)
{
    if (!any_peak_is_a_sum(&sides[OLD]) && any_peak_is_a_sum(&sides[NEW]) &&
        subject_rise(aside->pool, job, "alloc_bytes") <= 0)
        aside_put(aside, subject_change(job, "peak_bytes"), EXCUSE_OVERLAP);
}

/*
 * It also decides which region is open when another thread does its work. So if the job's count is
 * unchanged, a region is judged by its own threads' work alone.
 */
static void align_threads(struct aside *aside, const struct list *subjects)
{
    const struct subject *job = subjects->items[0];
    for (size_t i = 0; i < subjects->count; i++) {
        const struct subject *region = subjects->items[i];
        for (size_t k = 0; region->scope == SCOPE_REGION && k < region->change_count; k++) {
            struct change *change = &region->changes[k];
            const char *name = change->watched->name;
            if (change->own[NEW].count == 0 || aside_excuse(aside, change) ||
                !subject_change(job, name) || subject_rise(aside->pool, job, name) != 0)
                continue;
            if (region->present[OLD] && !spread_may_rise(spread_of_runs(change->own)))
                aside_list(aside, change, EXCUSE_OTHER_THREADS);
            memcpy(change->runs, change->own, sizeof change->runs);
        }
    }
}

struct aside counts_align(struct verdict *verdict, const struct side sides[SIDES],
                          const struct list *subjects)
{
    struct aside aside = {.pool = verdict->pool};
    struct suite suite = suite_read(&aside, sides, subjects);
    align_processes(&aside, sides, suite.job);
    pinned_align(&aside, sides, suite.job, suite_is_rearranged(&suite));
    if (suite.members.count > 0)
        align_suite(verdict, &suite, subjects);
    edges_align(&aside, subjects);
    align_threads(&aside, subjects);
    aside_report(&aside, verdict);
    return aside;
}
