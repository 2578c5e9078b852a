#include "command/gate/verdict/verdict.h"

#include <math.h>

#include "command/gate/sites/sites.h"
#include "command/os/printf.h"
#include "report/labels/units.h"

#define FINDING(member) offsetof(struct finding, member)
#define VERDICT(member) offsetof(struct verdict, member)

static const struct field finding_fields[] = {
    {"status", FINDING(status_name), FIELD_TEXT, .doc = "How it came out."},
    {"method", FINDING(method), FIELD_TEXT, .doc = "input, budget, exact or interval."},
    {"metric", FINDING(metric), FIELD_TEXT, .doc = "What was judged, as a rule would name it."},
    {"kernel", FINDING(kernel), FIELD_TEXT, .doc = "Its kernel.", .nullable = true},
    {"region", FINDING(region), FIELD_TEXT, .doc = "Its region.", .nullable = true},
    {"origin", FINDING(origin), FIELD_TEXT, .doc = "Where its rule stands.", .nullable = true},
    {"unit", FINDING(unit_name), FIELD_TEXT, .doc = "count, bytes or ns."},
    {"baseline", FINDING(baseline), FIELD_REAL, .doc = "The old value.", .nullable = true},
    {"limit", FINDING(limit), FIELD_REAL, .doc = "The rule's limit.", .nullable = true},
    {"value", FINDING(value), FIELD_REAL, .doc = "The new value.", .nullable = true},
    {"change", FINDING(change), FIELD_REAL, .doc = "0.1 is 10% more.", .nullable = true},
    {"change_low", FINDING(change_low), FIELD_REAL, .doc = "Its 95% interval.", .nullable = true},
    {"change_high", FINDING(change_high), FIELD_REAL, .doc = "Its 95% interval.", .nullable = true},
    {"p_value", FINDING(p_value), FIELD_REAL, .doc = "Of a rise, uncorrected.", .nullable = true},
    {"more_runs", FINDING(more_runs), FIELD_COUNT, .doc = "That would settle it.",
     .nullable = true},
    {"text", FINDING(text), FIELD_TEXT, .doc = "All this in a sentence."},
    {"sites", FINDING(sites), FIELD_LIST, .doc = "The calls behind it.",
     .shape = &site_change_shape},
    {0},
};

static const struct shape finding_shape = {"finding", sizeof(struct finding), finding_fields, NULL};

static const struct field verdict_fields[] = {
    {"format", VERDICT(format), FIELD_TEXT, .doc = "gpuprof-verdict."},
    {"version", VERDICT(version), FIELD_NUMBER, .doc = "Of this format."},
    {"verdict", VERDICT(status_name), FIELD_TEXT,
     .doc = "pass, regression, inconclusive or error."},
    {"exit_code", VERDICT(exit_code), FIELD_NUMBER, .doc = "0, 1, 3 or 2, in that order."},
    {"summary", VERDICT(summary), FIELD_TEXT, .doc = "The verdict's grounds, in a line."},
    {"runs", VERDICT(runs), FIELD_COUNT, .doc = "Measured runs.", .nullable = true},
    {"baseline_runs", VERDICT(baseline_runs), FIELD_COUNT, .doc = "The same.", .nullable = true},
    {"threshold", VERDICT(threshold), FIELD_REAL, .doc = "The least change.", .nullable = true},
    {"checks", VERDICT(checks), FIELD_COUNT, .doc = "What was judged, listed or not."},
    {"more_runs", VERDICT(more_runs), FIELD_COUNT, .doc = "That would settle it.",
     .nullable = true},
    {"findings", VERDICT(findings), FIELD_LIST, .doc = "Gravest first.", .shape = &finding_shape},
    {"notes", VERDICT(notes), FIELD_TEXTS, .doc = "What was assumed."},
    {0},
};

const struct shape verdict_shape = {"verdict", sizeof(struct verdict), verdict_fields, NULL};

const char *status_name(enum status status)
{
    static const char *const names[STATUS_COUNT] = {
        "error", "regression", "inconclusive", "not_judged", "new", "gone", "improved", "pass"};
    return names[status];
}

const char *format_change(struct pool *pool, double change)
{
    if (!isfinite(change))
        return "-";
    if (change >= 10)
        return change < 1e4 ? pool_printf(pool, "+%.0f%%", change * 100) : "+\u221e";
    return pool_printf(pool, "%+.1f%%", fabs(change) < 0.0005 ? 0 : change * 100);
}

struct verdict *verdict_new(struct pool *pool)
{
    struct verdict *verdict = shape_new(pool, &verdict_shape);
    verdict->pool = pool;
    verdict->format = "gpuprof-verdict";
    verdict->version = 1;
    return verdict;
}

struct finding *verdict_add(struct verdict *verdict, enum status status, const char *method,
                            const char *metric)
{
    struct finding *finding = shape_new(verdict->pool, &finding_shape);
    finding->status = status;
    finding->method = method;
    finding->metric = finding->title = metric;
    list_append(verdict->pool, &verdict->findings, finding);
    return finding;
}

void verdict_add_error(struct verdict *verdict, const char *text)
{
    verdict_add(verdict, STATUS_ERROR, METHOD_INPUT, "input")->text = text;
}

void verdict_add_note(struct verdict *verdict, const char *text)
{
    list_append(verdict->pool, &verdict->notes, (void *)text);
}

static int by_gravity(const void *a, const void *b)
{
    const struct finding *first = a;
    const struct finding *second = b;
    if (first->status != second->status)
        return first->status < second->status ? -1 : 1;
    return (first->weight < second->weight) - (first->weight > second->weight);
}

static const char *grounds(const struct verdict *verdict, const int64_t *counts)
{
    struct pool *pool = verdict->pool;
    const char *checks = format_counted(pool, verdict->checks, "check", "checks");
    const char *count = format_count(pool, counts[verdict->status]);
    switch (verdict->status) {
    case STATUS_ERROR:
        return "the input cannot be judged";
    case STATUS_REGRESSION:
        return pool_printf(pool, "%s of %s failed", count, checks);
    case STATUS_INCONCLUSIVE:
        if (verdict->more_runs == PROFILE_NULL)
            return pool_printf(pool, "%s of %s undecided", count, checks);
        return pool_printf(pool, "%s of %s undecided; about %s would settle it", count, checks,
                           format_counted(pool, verdict->more_runs, "more run", "more runs"));
    default:
        if (counts[STATUS_NOT_JUDGED] == 0)
            return pool_printf(pool, "%s held", checks);
        return pool_printf(pool, "%s held, %s not judged", checks,
                           format_count(pool, counts[STATUS_NOT_JUDGED]));
    }
}

static const char *summary_of(const struct verdict *verdict, const int64_t *counts)
{
    struct pool *pool = verdict->pool;
    const char *summary = grounds(verdict, counts);
    if (verdict->status == STATUS_ERROR || verdict->runs == PROFILE_NULL)
        return summary;
    const char *runs = format_counted(pool, verdict->runs, "run", "runs");
    if (verdict->baseline_runs == PROFILE_NULL)
        return pool_printf(pool, "%s (%s)", summary, runs);
    return pool_printf(pool, "%s (%s against %s)", summary, runs,
                       format_count(pool, verdict->baseline_runs));
}

void verdict_finish(struct verdict *verdict, bool strict)
{
    int64_t counts[STATUS_COUNT] = {0};
    for (size_t i = 0; i < verdict->findings.count; i++) {
        struct finding *finding = verdict->findings.items[i];
        if (strict && finding->status == STATUS_NOT_JUDGED)
            finding->status = STATUS_INCONCLUSIVE;
        finding->status_name = status_name(finding->status);
        finding->unit_name = unit_name(finding->unit);
        counts[finding->status]++;
        if (finding->status == STATUS_INCONCLUSIVE && finding->more_runs > verdict->more_runs)
            verdict->more_runs = finding->more_runs;
    }
    list_sort(verdict->pool, &verdict->findings, by_gravity);
    verdict->checks = verdict->unlisted + counts[STATUS_REGRESSION] + counts[STATUS_INCONCLUSIVE] +
                      counts[STATUS_IMPROVED] + counts[STATUS_PASS];

    static const int exit_codes[STATUS_COUNT] = {
        [STATUS_REGRESSION] = 1, [STATUS_ERROR] = 2, [STATUS_INCONCLUSIVE] = 3};
    verdict->status = STATUS_PASS;
    for (int status = STATUS_INCONCLUSIVE; status >= STATUS_ERROR; status--)
        if (counts[status] > 0)
            verdict->status = status;
    /* A gate that judged nothing has not passed. */
    if (verdict->status == STATUS_PASS && verdict->checks == 0)
        verdict->status = STATUS_INCONCLUSIVE;
    if (verdict->status != STATUS_INCONCLUSIVE)
        verdict->more_runs = PROFILE_NULL;
    verdict->status_name = status_name(verdict->status);
    verdict->exit_code = exit_codes[verdict->status];
    verdict->summary = summary_of(verdict, counts);
}
