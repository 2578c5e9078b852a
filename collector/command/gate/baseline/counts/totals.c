#include "command/gate/baseline/counts/totals.h"

#include <math.h>
#include <string.h>

#include "command/gate/baseline/counts/reserved.h"

enum { FEWEST_LIKE_RUNS = 3 };

/* Whether the job's figure is the sum of its regions' figures of the same name. */
static bool adds_up(const struct change *change)
{
    for (const struct field *field = work_shape.fields; field->key; field++)
        if (strcmp(field->key, change->watched->name) == 0)
            return change->watched->role == ROLE_COUNT;
    return false;
}

static bool fixtures_vary(const struct suite *suite)
{
    const struct member *fixtures = suite_member(suite, "(fixtures)");
    for (size_t i = 0; fixtures && i < fixtures->subject->change_count; i++) {
        const struct change *change = &fixtures->subject->changes[i];
        if (adds_up(change) && !aside_excuse(suite->aside, change) &&
            !spread_is_flat(spread_of_runs(change->runs)))
            return true;
    }
    return false;
}

/* Whether the job may do more than before, though no test does. */
static bool may_do_more(const struct suite *suite)
{
    return suite->tests_came ||
           (suite->order_changed && (suite->is_spread || fixtures_vary(suite)));
}

static int64_t most_processes(const struct side *side)
{
    int64_t most = 0;
    for (size_t i = 0; i < side->profiles.count; i++) {
        int64_t count =
            processes_in_rows(&((const struct profile *)side->profiles.items[i])->job.processes);
        most = count > most ? count : most;
    }
    return most;
}

/* The work of a test's subprocess is in no test's region. */
static bool may_start_other_processes(const struct suite *suite)
{
    int64_t old = most_processes(&suite->sides[OLD]), new = most_processes(&suite->sides[NEW]);
    return new > old || (new > 1 && suite->tests_came && suite->tests_went);
}

static void add_to_job(const struct suite *suite, const struct change *part, double times)
{
    struct change *whole = subject_change(suite->job, part->watched->name);
    for (int side = OLD; side < SIDES; side++) {
        for (size_t run = 0; run < whole->runs[side].count; run++) {
            double *value = &whole->runs[side].values[run];
            double sum = *value + times * part->runs[side].values[run];
            *value = sum < 0 ? 0 : sum;
        }
    }
}

bool totals_take_tests_out(const struct suite *suite)
{
    if (!may_do_more(suite) && !suite->tests_went)
        return false;
    for (size_t i = 0; i < suite->members.count; i++) {
        const struct subject *subject = ((const struct member *)suite->members.items[i])->subject;
        for (size_t k = 0; k < subject->change_count; k++)
            if (adds_up(&subject->changes[k]))
                add_to_job(suite, &subject->changes[k], -1);
    }
    for (size_t k = 0; k < suite->job->change_count && may_start_other_processes(suite); k++) {
        struct change *change = &suite->job->changes[k];
        if (adds_up(change) && spread_may_rise(spread_of_runs(change->runs)))
            aside_put(suite->aside, change, EXCUSE_OTHER_TESTS);
    }
    return true;
}

void totals_put_tests_back(const struct suite *suite)
{
    for (size_t i = 0; i < suite->members.count; i++) {
        const struct member *member = suite->members.items[i];
        for (size_t k = 0; k < member->subject->change_count && member->kind == TEST_STAYED; k++) {
            const struct change *change = &member->subject->changes[k];
            if (adds_up(change) && !aside_excuse(suite->aside, change))
                add_to_job(suite, change, 1);
        }
    }
}

/* As measured: the job's own count may have had tests taken out. */
static struct change launches_of(const struct suite *suite, const struct subject *subject)
{
    struct change launches = *subject_change(subject, "launches");
    if (subject != suite->job)
        return launches;
    suite_new_runs(suite, launches.runs);
    for (int side = OLD; side < SIDES; side++)
        for (size_t i = 0; i < launches.runs[side].count; i++) {
            const struct profile_run *run = suite->sides[side].runs.items[i];
            launches.runs[side].values[i] = profile_or_zero(run->cuda.totals.launches);
        }
    return launches;
}

/* Keeps the runs with as many launches as most of the new ones. False if too few are left. */
static bool keep_like_runs(const struct suite *suite, struct change *time)
{
    const struct change measured = launches_of(suite, time->subject), *launches = &measured;
    /* A new test's launches may stand in for others' that are gone. */
    if (suite->tests_came && (suite->tests_went || time->subject == suite->job))
        return false;
    if (spread_is_flat(spread_of_runs(launches->runs)))
        return true;
    double usual = change_median(suite->pool, launches, NEW);
    size_t like[SIDES] = {0, 0};
    for (int side = OLD; side < SIDES; side++)
        for (size_t run = 0; run < launches->runs[side].count; run++)
            like[side] += launches->runs[side].values[run] == usual;
    if (like[OLD] < FEWEST_LIKE_RUNS || like[NEW] < FEWEST_LIKE_RUNS)
        return false;
    for (int side = OLD; side < SIDES; side++)
        for (size_t run = 0; run < launches->runs[side].count; run++)
            if (launches->runs[side].values[run] != usual)
                time->runs[side].values[run] = NAN;
    return true;
}

/* Of the job, a kernel or a graph, in a suite that was rearranged. */
static enum excuse excuse_for_total(const struct suite *suite, struct change *change, bool is_more)
{
    bool is_job = change->subject == suite->job;
    switch (change->watched->role) {
    case ROLE_COUNT:
        if (is_job && adds_up(change))
            return EXCUSE_NONE;
        /* What one test keeps adds to the peaks of those after it. */
        if (suite->order_changed && strstr(change->watched->name, "peak_bytes"))
            return EXCUSE_OTHER_TESTS;
        return is_more ? EXCUSE_OTHER_TESTS : EXCUSE_NONE;
    case ROLE_DEVICE:
        return (is_more || suite->tests_went) && !keep_like_runs(suite, change) ? EXCUSE_OTHER_TESTS
                                                                                : EXCUSE_NONE;
    case ROLE_WALL:
        return is_more || suite->tests_went ? EXCUSE_OTHER_TESTS : EXCUSE_NONE;
    default:
        return EXCUSE_FIRST_USE_TIME;
    }
}

/* Of a member, or of a region inside one. */
static enum excuse excuse_in_member(const struct suite *suite, const struct member *member,
                                    const struct change *change)
{
    bool is_fixtures = member->kind == FIXTURES;
    if (is_fixtures && (suite->tests_came || suite->order_changed))
        return change->unit == UNIT_NS ? EXCUSE_FIRST_USE_TIME : EXCUSE_OTHER_TESTS;
    if (change->unit == UNIT_NS)
        return member->is_displaced || member->took_work ? EXCUSE_FIRST_USE_TIME : EXCUSE_NONE;
    if (change->subject == member->subject)
        return EXCUSE_NONE;
    enum excuse excuse =
        aside_excuse(suite->aside, subject_change(member->subject, change->watched->name));
    return !excuse && member->traded_work && adds_up(change) ? EXCUSE_MOVED : excuse;
}

/* Of a region outside the tests, such as a library's on a helper thread. Tests have its work too.
 */
static enum excuse excuse_outside(const struct suite *suite, const struct change *change)
{
    if (suite->tests_came || suite->order_changed)
        return change->unit == UNIT_NS ? EXCUSE_FIRST_USE_TIME : EXCUSE_OTHER_TESTS;
    return EXCUSE_NONE;
}

void totals_align(const struct suite *suite, const struct list *subjects)
{
    bool is_more = may_do_more(suite);
    bool is_cached = false;
    for (size_t i = 0; i < suite->members.count; i++) {
        const struct member *member = suite->members.items[i];
        is_cached |= aside_excuse(suite->aside, subject_change(member->subject, "allocs"));
    }
    for (size_t i = 0; i < subjects->count; i++) {
        const struct subject *subject = subjects->items[i];
        const struct member *member = suite_member(suite, subject->root);
        for (size_t k = 0; k < subject->change_count; k++) {
            struct change *change = &subject->changes[k];
            enum excuse excuse = EXCUSE_NONE;
            if (change->watched->role >= ROLE_SHOWN)
                continue;
            if (member)
                excuse = excuse_in_member(suite, member, change);
            else if (subject->scope == SCOPE_REGION)
                excuse = is_cached && change_is_reserved_memory(change)
                             ? EXCUSE_CACHED
                             : excuse_outside(suite, change);
            else if (suite_is_rearranged(suite))
                excuse = excuse_for_total(suite, change, is_more);
            aside_put(suite->aside, change, excuse);
        }
    }
}
