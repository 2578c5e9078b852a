#include "command/gate/baseline/counts/suite.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

bool subject_is_test(const struct subject *subject)
{
    return subject->scope == SCOPE_REGION && subject->is_root &&
           (fnmatch("test*", subject->label, FNM_CASEFOLD) == 0 ||
            fnmatch("*.*::*", subject->label, FNM_CASEFOLD) == 0);
}

/* The pytest plugin's one region for the set-up and teardown of all tests, and those inside it. */
static bool is_in_fixtures(const struct subject *subject)
{
    return subject->scope == SCOPE_REGION && subject->root &&
           strcasecmp(subject->root, "(fixtures)") == 0;
}

/* Whether the job's figure is the sum of its regions' figures of the same name. */
static bool adds_up(const char *name)
{
    for (const struct field *field = work_shape.fields; field->key; field++)
        if (strcmp(field->key, name) == 0)
            return true;
    return false;
}

static void discount(const struct subject *job, const struct subject *region)
{
    for (size_t i = 0; i < region->change_count; i++) {
        const struct change *part = &region->changes[i];
        for (int side = OLD; side < SIDES && adds_up(part->watched->name); side++) {
            struct sample *whole = &subject_change(job, part->watched->name)->runs[side];
            for (size_t run = 0; run < whole->count; run++) {
                double value = part->runs[side].values[run];
                whole->values[run] = value > whole->values[run] ? 0 : whole->values[run] - value;
            }
        }
    }
}

struct suite suite_align(struct verdict *verdict, const struct list *subjects)
{
    size_t came = 0;
    size_t went = 0;
    size_t stayed = 0;
    for (size_t i = 0; i < subjects->count; i++) {
        const struct subject *subject = subjects->items[i];
        if (!subject_is_test(subject))
            continue;
        came += !subject->present[OLD];
        went += !subject->present[NEW];
        stayed += subject->present[OLD] && subject->present[NEW];
    }
    /* With no test in common, nothing would be left to judge. */
    if (stayed == 0 || came + went == 0)
        return (struct suite){0};

    const struct subject *job = subjects->items[0];
    struct suite suite = {
        .tests_came = came > 0,
        .memory_moved = !(subject_rise(verdict->pool, job, "allocs") > 0 ||
                          subject_rise(verdict->pool, job, "alloc_bytes") > 0),
    };
    for (size_t i = 0; i < subjects->count; i++) {
        const struct subject *subject = subjects->items[i];
        if ((subject_is_test(subject) && subject->present[OLD] != subject->present[NEW]) ||
            (suite.tests_came && subject->is_root && is_in_fixtures(subject)))
            discount(job, subject);
    }
    verdict_add_note(verdict, "The job's totals leave out the tests that came or went.");
    if (suite.tests_came)
        verdict_add(verdict, STATUS_NOT_JUDGED, METHOD_EXACT, "whole job")->text =
            "fixtures, kernels, and the job's peaks and times, since new tests add to them; the "
            "other tests were compared one by one";
    return suite;
}

bool suite_allows_judging(const struct suite *suite, const struct change *change)
{
    const char *name = change->watched->name;
    enum scope scope = change->subject->scope;
    /* A caching allocator's memory goes to whichever test needs it first. */
    bool is_memory = strcmp(name, "allocs") == 0 || strcmp(name, "alloc_bytes") == 0 ||
                     (scope == SCOPE_REGION && strcmp(name, "peak_bytes") == 0);
    if (suite->memory_moved && is_memory)
        return false;
    if (!suite->tests_came)
        return true;
    return scope == SCOPE_JOB ? adds_up(name)
                              : scope == SCOPE_REGION && !is_in_fixtures(change->subject);
}
