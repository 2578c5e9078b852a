#include "command/gate/rules/budget.h"

#include <math.h>
#include <string.h>

#include "command/gate/rules/device_bounds.h"
#include "command/gate/rules/measure.h"
#include "command/gate/rules/offenders.h"
#include "command/gate/rules/spelling.h"
#include "command/os/printf.h"
#include "report/labels/units.h"

/* The distance from the limit, as text. Rounding must not make a broken limit look kept. */
static const char *excess(struct pool *pool, const struct rule *rule, double value)
{
    double gap = fabs(value - rule->limit);
    return rule->metric.unit == UNIT_COUNT && gap < 0.01
               ? pool_printf(pool, "%.2g", gap)
               : quantity_format(pool, gap, rule->metric.unit);
}

static bool holds_at(const struct rule *rule, double value)
{
    return rule->at_least ? value >= rule->limit : value <= rule->limit;
}

static enum status status_of(const struct rule *rule, const struct bounds *bounds)
{
    if (holds_at(rule, bounds->low) != holds_at(rule, bounds->high))
        return STATUS_INCONCLUSIVE;
    if (!holds_at(rule, bounds->low))
        return STATUS_REGRESSION;
    return bounds->is_unproven ? STATUS_INCONCLUSIVE : STATUS_PASS;
}

/* "12 ms", "12 ms (11 ms to 13 ms)" or "12 ms or more". */
static const char *amount(struct pool *pool, const struct bounds *bounds, enum unit unit)
{
    const char *value = quantity_format(pool, bounds->value, unit);
    const char *low = quantity_format(pool, bounds->low, unit);
    if (isinf(bounds->high))
        return pool_printf(pool, "%s or more", value);
    const char *high = quantity_format(pool, bounds->high, unit);
    return strcmp(low, high) == 0 ? value : pool_printf(pool, "%s (%s to %s)", value, low, high);
}

static struct finding *add_finding(struct verdict *verdict, const struct rule *rule,
                                   const struct bounds *bounds)
{
    struct pool *pool = verdict->pool;
    struct finding *finding =
        verdict_add(verdict, status_of(rule, bounds), METHOD_BUDGET, rule->subject);
    finding->origin = rule->origin;
    finding->region = rule->region;
    if (rule->metric.length > 1 && rule->metric.steps[1].field->shape == &kernel_shape)
        finding->kernel = rule->metric.steps[1].pattern;
    finding->unit = rule->metric.unit;
    finding->limit = rule->limit;
    finding->value = bounds->value;
    finding->weight = INFINITY;
    const char *is =
        pool_printf(pool, "%s is %s", rule->subject, amount(pool, bounds, finding->unit));
    const char *limit =
        pool_printf(pool, "its limit of %s (%s)", quantity_format(pool, rule->limit, finding->unit),
                    rule->origin);
    if (finding->status == STATUS_INCONCLUSIVE)
        finding->text =
            pool_printf(pool, "%s, so %s cannot be judged: %s", is, limit, bounds->doubt);
    else if (finding->status == STATUS_PASS)
        finding->text = pool_printf(pool, "%s: within %s", is, limit);
    else
        finding->text = pool_printf(pool, "%s: %s %s %s", is, excess(pool, rule, bounds->value),
                                    rule->at_least ? "under" : "over", limit);
    return finding;
}

static bool ends_in(const struct metric *metric, const char *key)
{
    return strcmp(metric->steps[metric->length - 1].field->key, key) == 0;
}

/* What the rule would read if it ended in `key` instead, or NAN. */
static double read_sibling(struct pool *pool, const struct rule *rule, const struct side *side,
                           const char *key)
{
    struct rule sibling = *rule;
    size_t last = rule->metric.length - 1;
    const struct shape *shape =
        last > 0 ? rule->metric.steps[last - 1].field->shape : rule->metric.root;
    for (const struct field *field = shape->fields; field->key; field++) {
        struct measure measure;
        sibling.metric.steps[last].field = field;
        if (strcmp(field->key, key) == 0 && !rule_measure(pool, &sibling, side, &measure))
            return measure.bounds.value;
    }
    return NAN;
}

/* VRAM queries alone do not count: they may be a monitor's. */
static bool saw_sharing(const struct side *side)
{
    for (size_t i = 0; i < side->runs.count; i++) {
        const struct profile_run *run = side->runs.items[i];
        for (unsigned phase = 0; phase < PHASE_COUNT; phase++)
            if (phase != PHASE_VRAM_QRY && run->sharing.phases.of[phase].duration.count > 0)
                return true;
    }
    return false;
}

/* A note if the rule covers less than its author may think, such as graph replays; or NULL. */
static const char *blind_spot(struct pool *pool, const struct rule *rule, const struct side *side,
                              double value, bool knows_of_replays)
{
    const struct metric *metric = &rule->metric;
    if (metric->steps[0].field->shape == &sharing_shape && value == 0 && !saw_sharing(side))
        return pool_printf(
            pool,
            "No GPU lock or ledger was seen, so %s is 0. If the job has one, name it in "
            "GPUPROF_LOCKS or GPUPROF_LEDGER.",
            rule->subject);
    const struct profile_run *first = side->runs.items[0];
    if (metric->length == 1 && ends_in(metric, "wall_ns") && first->annotations.window)
        return "wall is the whole run, inside the window or not; window.open is the part inside.";
    if (knows_of_replays || !ends_in(metric, "launches"))
        return NULL;
    double replayed = read_sibling(pool, rule, side, "replayed_launches");
    if (!(replayed > 0))
        return NULL;
    return pool_printf(pool,
                       "%s leaves out %s that graphs replayed; replayed_launches counts those.",
                       rule->subject, quantity_format(pool, replayed, UNIT_COUNT));
}

static bool limits_replays(const struct budget *budget)
{
    for (size_t i = 0; i < budget->rules.count; i++)
        if (ends_in(&((struct rule *)budget->rules.items[i])->metric, "replayed_launches"))
            return true;
    return false;
}

static void add_not_judged(struct verdict *verdict, const struct rule *rule, const char *text)
{
    verdict_add(verdict, STATUS_NOT_JUDGED, METHOD_BUDGET, rule->subject)->text =
        pool_text(verdict->pool, text);
}

static void judge_rule(struct verdict *verdict, struct pool *scratch, const struct rule *rule,
                       const struct side *side, bool knows_of_replays)
{
    struct list unverified = {0}, notes = {0};
    struct measure measure;
    const char *error = clauses_check(scratch, rule, side, &unverified, &notes);
    error = error ? error : rule_measure(scratch, rule, side, &measure);
    if (error) {
        verdict_add_error(verdict, pool_printf(verdict->pool, "%s: %s", rule->origin, error));
        return;
    }
    struct finding *finding = add_finding(verdict, rule, &measure.bounds);
    if (finding->status == STATUS_REGRESSION && !rule->at_least)
        name_offenders(verdict, finding, scratch, rule, &measure);
    /* These bounds already allow for what was not measured. */
    if (measure.unmeasured > 0 && !measure.bounds.is_unproven &&
        !metric_is_device_time(&rule->metric))
        add_not_judged(
            verdict, rule,
            pool_printf(scratch, "%s leaves out %s with no measurement", rule->subject,
                        format_counted(scratch, (int64_t)measure.unmeasured, "match", "matches")));
    for (size_t i = 0; i < unverified.count; i++)
        add_not_judged(verdict, rule, unverified.items[i]);
    const char *note = blind_spot(scratch, rule, side, measure.bounds.value, knows_of_replays);
    if (note)
        list_append(scratch, &notes, (void *)note);
    for (size_t i = 0; i < notes.count; i++)
        verdict_add_note(verdict, pool_text(verdict->pool, notes.items[i]));
}

void budget_judge(struct verdict *verdict, const struct budget *budget, const struct side *side)
{
    bool knows_of_replays = limits_replays(budget);
    for (size_t i = 0; i < budget->rules.count; i++) {
        struct pool scratch = {0};
        struct rule rule = rule_as_meant(&scratch, budget->rules.items[i], side);
        judge_rule(verdict, &scratch, &rule, side, knows_of_replays);
        pool_free(&scratch);
    }
}
