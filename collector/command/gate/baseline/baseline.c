#include "command/gate/baseline/baseline.h"

#include <math.h>
#include <string.h>

#include "command/gate/baseline/counts/align.h"
#include "command/gate/baseline/counts/suite.h"
#include "command/os/printf.h"
#include "report/labels/units.h"

enum { RUNS_TO_SHOW_STEADINESS = 3 };

struct comparison {
    struct verdict *verdict;
    struct pool *pool;
    const struct subject *job;
    struct list noisy; /* of struct change, for timing_judge */
    struct aside aside;
    bool launches_rose;
    bool moved_into_graphs;
};

struct finding *finding_for(struct verdict *verdict, const struct change *change,
                            enum status status, const char *method)
{
    struct pool *pool = verdict->pool;
    const struct subject *subject = change->subject;
    struct finding *finding = verdict_add(verdict, status, method, change_metric(pool, change));
    finding->title = change_name(pool, change);
    finding->kernel = subject->kernel;
    finding->region = subject->scope == SCOPE_REGION ? subject->label : NULL;
    finding->unit = change->unit;
    finding->baseline = change_median(pool, change, OLD);
    finding->value = change_median(pool, change, NEW);
    return finding;
}

static void report_arrival(struct comparison *comparison, const struct subject *subject)
{
    struct pool *pool = comparison->pool;
    bool came = subject->present[NEW];
    struct finding *finding = finding_for(comparison->verdict, subject_change(subject, "launches"),
                                          came ? STATUS_NEW : STATUS_GONE, METHOD_EXACT);
    finding->weight = came ? finding->value : finding->baseline;
    finding->text =
        pool_printf(pool, "the %s %s is %s",
                    subject_is_test(subject) ? "test" : scope_specs[subject->scope].name,
                    subject->label, came ? "new" : "gone");
}

static struct finding *add_exact(struct comparison *comparison, const struct change *change,
                                 enum status status, double value)
{
    struct pool *pool = comparison->pool;
    struct finding *finding = finding_for(comparison->verdict, change, status, METHOD_EXACT);
    double old = finding->baseline;
    finding->value = value;
    finding->change = old > 0 ? value / old - 1 : NAN;
    /* Counts are listed first, since a count that rose is the usual cause of a time that rose. */
    finding->weight = status == STATUS_PASS ? -1 : 1e30 * (change->unit == UNIT_COUNT ? 2 : 1);
    const char *from = quantity_format(pool, old, change->unit);
    finding->text = value == old
                        ? pool_printf(pool, "%s is still %s", finding->title, from)
                        : pool_printf(pool, "%s %s by %s, from %s to %s", finding->title,
                                      value > old ? "rose" : "fell",
                                      quantity_format(pool, fabs(value - old), change->unit), from,
                                      quantity_format(pool, value, change->unit));
    return finding;
}

static void judge_steady(struct comparison *comparison, const struct change *change, double old,
                         struct sample new)
{
    size_t risen = 0;
    double least_risen = INFINITY;
    for (size_t i = 0; i < new.count; i++) {
        risen += new.values[i] > old;
        least_risen = new.values[i] > old ? fmin(least_risen, new.values[i]) : least_risen;
    }
    if (2 * risen >= new.count) {
        add_exact(comparison, change, STATUS_REGRESSION,
                  fmax(least_risen, sample_median(comparison->pool, new)));
    } else if (risen > 0) {
        /* The baseline may have been steady by luck. */
        struct finding *finding =
            add_exact(comparison, change, STATUS_INCONCLUSIVE, sample_max(new));
        /* The rule of three: an event of probability p shows in 3/p runs 95 times in 100. */
        finding->more_runs = (int64_t)(3 * new.count / risen);
        finding->text = pool_printf(comparison->pool,
                                    "%s, in only %zu of %zu runs; more baseline runs would show "
                                    "whether it ever did so before",
                                    finding->text, risen, new.count);
    } else if (sample_max(new) < old) {
        add_exact(comparison, change, STATUS_IMPROVED, sample_max(new));
    } else if (change->subject->scope == SCOPE_JOB && old > 0) {
        add_exact(comparison, change, STATUS_PASS, old);
    } else {
        comparison->verdict->unlisted++;
    }
}

static void judge_count(struct comparison *comparison, struct change *change)
{
    struct pool *pool = comparison->pool;
    struct sample old = change_measured(pool, change, OLD);
    struct sample new = change_measured(pool, change, NEW);
    if (old.count == 0 || new.count == 0) {
        if (old.count + new.count > 0 && change->subject->scope == SCOPE_JOB)
            finding_for(comparison->verdict, change, STATUS_NOT_JUDGED, METHOD_EXACT)->text =
                pool_printf(pool, "%s is missing from the %s", change->watched->name,
                            old.count == 0 ? "baseline" : "new profile");
        return;
    }
    bool is_steady = sample_min(old) == sample_max(old);
    /* Too few baseline runs only suggest steadiness. New runs that scatter around it refute it. */
    if (old.count < RUNS_TO_SHOW_STEADINESS && sample_min(new) != sample_max(new) &&
        sample_min(new) <= old.values[0])
        is_steady = false;
    if (is_steady)
        judge_steady(comparison, change, old.values[0], new);
    else
        list_append(pool, &comparison->noisy, change);
}

static bool is_judged(const struct comparison *comparison, const struct change *change)
{
    if (change->watched->role >= ROLE_SHOWN || aside_excuse(&comparison->aside, change))
        return false;
    return !comparison->moved_into_graphs || !strstr(change->watched->name, "_launches");
}

static void judge_subject(struct comparison *comparison, const struct subject *subject)
{
    bool on_both_sides = subject->present[OLD] && subject->present[NEW];
    if (subject->scope == SCOPE_COUNTER)
        return;
    if (!on_both_sides) {
        /* A new kernel that replaces others is no regression, but one that adds launches is. */
        bool adds_launches = subject->scope == SCOPE_KERNEL && comparison->launches_rose &&
                             subject_rise(comparison->pool, subject, "launches") > 0;
        if (adds_launches && is_judged(comparison, subject_change(subject, "launches")))
            judge_count(comparison, subject_change(subject, "launches"));
        else if (subject->scope != SCOPE_REGION || subject->is_root)
            report_arrival(comparison, subject);
        return;
    }
    for (size_t i = 0; i < subject->change_count; i++) {
        struct change *change = &subject->changes[i];
        if (!is_judged(comparison, change))
            continue;
        if (change->watched->role == ROLE_COUNT)
            judge_count(comparison, change);
        else
            list_append(comparison->pool, &comparison->noisy, change);
    }
}

/* Whether a count of the job's is larger in every run of that side than in any of the other. */
static bool is_larger_in(const struct comparison *comparison, const char *name, int side)
{
    const struct change *change = subject_change(comparison->job, name);
    struct sample larger = change_measured(comparison->pool, change, side);
    struct sample smaller = change_measured(comparison->pool, change, !side);
    return larger.count > 0 && smaller.count > 0 && sample_min(larger) > sample_max(smaller);
}

/* A call that fails is not counted, so a program that ignores its errors looks improved. */
static void doubt_failed_calls(const struct comparison *comparison)
{
    static const char *const work[] = {"launches", "graph_launches", "copies", "memsets"};
    struct pool *pool = comparison->pool;
    if (!is_larger_in(comparison, "errors", NEW))
        return;
    for (size_t i = 0; i < sizeof work / sizeof *work; i++) {
        if (!is_larger_in(comparison, work[i], OLD))
            continue;
        struct finding *finding =
            finding_for(comparison->verdict, subject_change(comparison->job, "errors"),
                        STATUS_INCONCLUSIVE, METHOD_EXACT);
        finding->weight = INFINITY;
        finding->text =
            pool_printf(pool,
                        "%s fell, but the driver calls that failed rose from %s to %s, so "
                        "the job may not have done its work; `gpuprof report` lists them",
                        work[i], quantity_format(pool, finding->baseline, UNIT_COUNT),
                        quantity_format(pool, finding->value, UNIT_COUNT));
        return;
    }
}

static bool are_comparable(struct verdict *verdict, const struct side sides[SIDES], bool allow)
{
    struct pool *pool = verdict->pool;
    if (side_has_gpu_work(&sides[OLD]) != side_has_gpu_work(&sides[NEW])) {
        verdict_add_error(verdict, side_has_gpu_work(&sides[OLD])
                                       ? "the new profile has no GPU work, but the baseline has"
                                       : "the baseline has no GPU work, but the new profile has");
        return false;
    }
    struct list mismatches = sides_mismatches(pool, sides);
    for (size_t i = 0; i < mismatches.count; i++) {
        const char *mismatch = mismatches.items[i];
        if (allow)
            verdict_add_note(verdict, pool_printf(pool, "Compared although %s.", mismatch));
        else
            verdict_add(verdict, STATUS_INCONCLUSIVE, METHOD_INPUT, "baseline")->text = pool_printf(
                pool, "%s; make a new one, or pass --allow-mismatch to compare anyway", mismatch);
    }
    return allow || mismatches.count == 0;
}

void baseline_judge(struct verdict *verdict, const struct side sides[SIDES],
                    const struct baseline_options *options)
{
    struct pool *pool = verdict->pool;
    verdict->baseline_runs = (int64_t)sides[OLD].runs.count;
    verdict->threshold = options->threshold;
    if (!are_comparable(verdict, sides, options->allow_mismatch))
        return;
    if (verdict->baseline_runs < RUNS_TO_SHOW_STEADINESS)
        verdict_add_note(
            verdict, pool_printf(pool,
                                 "Steadiness was assumed: the baseline has %s, and it takes %d to "
                                 "show that a count is steady (gpuprof run --repeat).",
                                 format_counted(pool, verdict->baseline_runs, "run", "runs"),
                                 RUNS_TO_SHOW_STEADINESS));

    struct list subjects = changes_between(pool, sides);
    struct comparison comparison = {verdict, pool, .job = subjects.items[0]};
    doubt_failed_calls(&comparison);
    comparison.aside = counts_align(verdict, sides, &subjects);
    double direct = subject_rise(pool, comparison.job, "launches");
    double replayed = subject_rise(pool, comparison.job, "replayed_launches");
    comparison.launches_rose = direct > 0;
    comparison.moved_into_graphs = replayed > 0 && direct + replayed <= 0;
    if (comparison.moved_into_graphs)
        verdict_add_note(verdict, "Launches moved into graphs, so the graphs' counts may rise.");
    for (size_t i = 0; i < subjects.count; i++)
        judge_subject(&comparison, subjects.items[i]);
    timing_judge(verdict, sides, comparison.job, &comparison.noisy, options);
}
