#include "command/gate/rules/budget.h"

#include <math.h>
#include <string.h>

#include "command/gate/rules/selection.h"
#include "command/gate/stats.h"
#include "command/os/printf.h"
#include "report/labels/units.h"

#define GRAPHS_ARE_WHOLE "graphs are timed as a whole, so limit graph_device or device instead"

/* `*error` is set where the regions are there, but the rule would say nothing about them. */
static struct reading read_per_region(struct pool *pool, const struct rule *rule,
                                      const struct profile_run *run, const char **error)
{
    struct list matches =
        items_matching(pool, &region_shape, &run->annotations.regions, rule->region);
    struct list regions = {0};
    double calls = 0;
    bool has_work = false;
    for (size_t i = 0; i < matches.count; i++) {
        struct profile_region *region = matches.items[i];
        if (region_is_mark(region))
            continue;
        list_append(pool, &regions, region);
        calls += region->calls > 0 ? (double)region->calls : 0;
        has_work |= region_has_gpu_work(region);
    }
    if (calls == 0)
        return (struct reading){NAN, .unmatched = rule->region, .unmatched_in = "regions"};
    if (!has_work && !rule->metric.is_counter)
        *error = pool_printf(pool, "the region '%s' has no GPU work, so the rule would always pass",
                             rule->region);
    struct reading reading = metric_read_regions(pool, &rule->metric, &regions);
    if (!reading.is_level)
        reading.value /= calls;
    return reading;
}

static const char *why_unmatched(struct pool *pool, const struct rule *rule,
                                 const struct reading *reading)
{
    if (rule->metric.if_absent && reading->unmatched != rule->region)
        return rule->metric.if_absent;
    return pool_printf(pool, "'%s' matches nothing among the profile's %s", reading->unmatched,
                       reading->unmatched_in);
}

static double deciding_value(struct pool *pool, const struct rule *rule, struct sample values)
{
    if (rule->metric.unit == UNIT_NS)
        return sample_median(pool, values);
    return rule->at_least ? sample_min(values) : sample_max(values);
}

static bool is_device_time(const struct metric *metric)
{
    const struct shape *holder =
        metric->length > 1 ? metric->steps[metric->length - 2].field->shape : NULL;
    const char *key = metric->steps[metric->length - 1].field->key;
    if (holder == &totals_shape)
        return metric->unit == UNIT_NS && strcmp(key, "launch_ns") != 0;
    return metric->unit == UNIT_NS &&
           (holder == &device_time_shape || holder == &busy_time_shape || holder == &gap_shape);
}

const char *rule_read(struct pool *pool, const struct rule *rule, const struct side *side,
                      struct reading *reading)
{
    const struct metric *metric = &rule->metric;
    const struct list *items = metric->root == &profile_shape ? &side->profiles : &side->runs;
    struct sample values = {pool_array(pool, items->count, sizeof(double)), 0};
    const char *error = NULL;
    size_t unmatched = 0;
    size_t unmeasured = 0;
    bool leaves_out_replays = false;
    for (size_t i = 0; i < items->count; i++) {
        *reading = rule->region ? read_per_region(pool, rule, items->items[i], &error)
                                : metric_read(pool, metric, items->items[i]);
        leaves_out_replays |= reading->leaves_out_replays;
        unmatched += reading->unmatched != NULL;
        unmeasured = reading->unmeasured > unmeasured ? reading->unmeasured : unmeasured;
        if (!isnan(reading->value))
            values.values[values.count++] = reading->value;
        else if (reading->unmatched && metric->unit != UNIT_NS)
            values.values[values.count++] = 0;
    }
    if (unmatched == items->count)
        return why_unmatched(pool, rule, reading);
    if (metric->steps[0].field->shape == &cuda_shape && !side_has_gpu_work(side))
        return pool_printf(pool, "the profile has no GPU work, so %s would always pass",
                           rule->subject);
    if (is_device_time(metric) && side_has_untimeable_launches(side))
        return pool_printf(pool, "%s was not measured%s: " UNTIMEABLE_BECAUSE, rule->subject,
                           values.count ? " in every process" : "");
    if (values.count == 0)
        return pool_printf(pool, "%s was not measured in this profile%s", rule->subject,
                           leaves_out_replays ? ": " GRAPHS_ARE_WHOLE : "");
    reading->value = deciding_value(pool, rule, values);
    reading->unmeasured = unmeasured;
    reading->leaves_out_replays = leaves_out_replays;
    return error;
}

/* The distance from the limit, as text. Rounding must not make a broken limit look kept. */
static const char *excess(struct pool *pool, const struct rule *rule, double value)
{
    double gap = fabs(value - rule->limit);
    return rule->metric.unit == UNIT_COUNT && gap < 0.01
               ? pool_printf(pool, "%.2g", gap)
               : quantity_format(pool, gap, rule->metric.unit);
}

static void add_finding(struct verdict *verdict, const struct rule *rule,
                        const struct reading *reading)
{
    struct pool *pool = verdict->pool;
    double value = reading->value;
    bool holds = rule->at_least ? value >= rule->limit : value <= rule->limit;
    struct finding *finding =
        verdict_add(verdict, holds ? STATUS_PASS : STATUS_REGRESSION, METHOD_BUDGET, rule->subject);
    finding->origin = rule->origin;
    finding->region = rule->region;
    if (rule->metric.length > 1 && rule->metric.steps[1].field->shape == &kernel_shape)
        finding->kernel = rule->metric.steps[1].pattern;
    finding->unit = rule->metric.unit;
    finding->limit = rule->limit;
    finding->value = value;
    finding->weight = INFINITY;
    const char *relation = holds ? "within"
                                 : pool_printf(pool, "%s %s", excess(pool, rule, value),
                                               rule->at_least ? "under" : "over");
    finding->text = pool_printf(pool, "%s is %s: %s its limit of %s (%s)", rule->subject,
                                quantity_format(pool, value, finding->unit), relation,
                                quantity_format(pool, rule->limit, finding->unit), rule->origin);
    /* The rest of the time can only add to it. */
    if (reading->leaves_out_replays && holds != rule->at_least) {
        finding->status = STATUS_INCONCLUSIVE;
        finding->text =
            pool_printf(pool,
                        "%s is %s without the runs inside graphs, so its limit of %s (%s) cannot "
                        "be judged; " GRAPHS_ARE_WHOLE,
                        rule->subject, quantity_format(pool, value, finding->unit),
                        quantity_format(pool, rule->limit, finding->unit), rule->origin);
    }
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
        struct reading reading = {0};
        sibling.metric.steps[last].field = field;
        if (strcmp(field->key, key) == 0 && !rule_read(pool, &sibling, side, &reading))
            return reading.value;
    }
    return NAN;
}

static bool saw_sharing(const struct side *side)
{
    for (size_t i = 0; i < side->runs.count; i++)
        if (!sharing_is_idle(&((struct profile_run *)side->runs.items[i])->sharing))
            return true;
    return false;
}

/* A note if the rule covers less than its author may think, such as graph replays; or NULL. */
static const char *blind_spot(struct pool *pool, const struct rule *rule, const struct side *side,
                              bool knows_of_replays)
{
    const struct metric *metric = &rule->metric;
    if (metric->steps[0].field->shape == &sharing_shape && !saw_sharing(side))
        return pool_printf(
            pool,
            "No GPU lock or ledger was seen, so %s is 0. If the job has one, name it in "
            "GPUPROF_LOCKS or GPUPROF_LEDGER.",
            rule->subject);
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

void budget_judge(struct verdict *verdict, const struct budget *budget, const struct side *side)
{
    struct pool *pool = verdict->pool;
    bool knows_of_replays = limits_replays(budget);
    for (size_t i = 0; i < budget->rules.count; i++) {
        const struct rule *rule = budget->rules.items[i];
        struct pool scratch = {0};
        struct reading reading = {0};
        const char *error = rule_read(&scratch, rule, side, &reading);
        if (error)
            verdict_add_error(verdict, pool_printf(pool, "%s: %s", rule->origin, error));
        else
            add_finding(verdict, rule, &reading);
        if (!error && reading.unmeasured > 0)
            verdict_add(verdict, STATUS_NOT_JUDGED, METHOD_BUDGET, rule->subject)->text =
                pool_printf(pool, "%s leaves out %s with no measurement", rule->subject,
                            format_counted(pool, (int64_t)reading.unmeasured, "match", "matches"));
        const char *note = error ? NULL : blind_spot(&scratch, rule, side, knows_of_replays);
        if (note)
            verdict_add_note(verdict, pool_text(pool, note));
        pool_free(&scratch);
    }
}
