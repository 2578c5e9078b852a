#include "command/gate/rules/measure.h"

#include <math.h>

#include "command/gate/rules/device_bounds.h"
#include "command/gate/rules/region_bounds.h"
#include "command/gate/rules/site_bounds.h"
#include "command/gate/stats.h"
#include "command/os/printf.h"

/* What one run gives. */
struct run_measure {
    struct reading reading;
    struct bounds bounds;
    double whole;
    const char *error; /* the regions are there, but the rule would say nothing about them */
};

static bool has_clauses(const struct rule *rule)
{
    return rule->clauses.site_figure || clauses_choose_regions(&rule->clauses);
}

static struct run_measure measure_run(struct pool *pool, const struct rule *rule,
                                      const struct side *side, const void *item)
{
    const struct metric *metric = &rule->metric;
    struct run_measure one = {0};
    struct list regions =
        rule->region ? regions_matching(pool, item, rule->region) : (struct list){0};
    double calls = rule->region ? 0 : 1;
    bool has_work = !rule->region || metric->is_counter || has_clauses(rule);
    for (size_t i = 0; i < regions.count; i++) {
        calls += profile_or_zero(((struct profile_region *)regions.items[i])->calls);
        has_work |= region_has_gpu_work(regions.items[i]);
    }
    if (calls == 0)
        return (struct run_measure){{NAN, .unmatched = rule->region, .unmatched_in = "regions"},
                                    .bounds = bounds_exact(NAN)};
    if (!has_work)
        one.error = pool_printf(
            pool, "the region '%s' has no GPU work, so the rule would always pass", rule->region);

    if (rule->clauses.site_figure) {
        one.bounds = site_bounds(pool, &rule->clauses, item, &(struct list){0});
    } else if (has_clauses(rule)) {
        one.bounds = region_bounds(pool, rule, item, &one.reading);
    } else {
        one.reading = rule->region ? metric_read_regions(pool, metric, &regions)
                                   : metric_read(pool, metric, item);
        one.bounds = metric_is_device_time(metric)
                         ? device_bounds(pool, metric, side, item, one.reading.value)
                         : bounds_exact(one.reading.value);
    }
    one.whole = one.bounds.value;
    if (!one.reading.is_level) {
        one.bounds.value /= calls;
        one.bounds.low /= calls;
        one.bounds.high /= calls;
    }
    return one;
}

static const char *why_unmatched(struct pool *pool, const struct rule *rule,
                                 const struct reading *reading)
{
    bool is_region = reading->unmatched == rule->region;
    if (rule->metric.if_absent && !is_region)
        return rule->metric.if_absent;
    bool is_misplaced = is_region && has_clause(rule->region);
    return pool_printf(pool, "'%s' matches nothing among the profile's %s%s", reading->unmatched,
                       reading->unmatched_in, is_misplaced ? "; 'per REGION' comes last" : "");
}

static const char *why_unmeasured(struct pool *pool, const struct rule *rule, const char *doubt)
{
    if (rule->metric.length > 1 && rule->metric.steps[1].field->shape == &window_shape)
        doubt = "it has no window; give `gpuprof run` a --window";
    return pool_printf(pool, "%s was not measured in this profile%s%s", rule->subject,
                       doubt ? ": " : "", doubt ? doubt : "");
}

static double deciding(struct pool *pool, const struct rule *rule, double *values, size_t count)
{
    struct sample sample = {values, count};
    if (rule->metric.unit == UNIT_NS)
        return sample_median(pool, sample);
    return rule->at_least ? sample_min(sample) : sample_max(sample);
}

struct rule rule_as_meant(struct pool *pool, const struct rule *rule, const struct side *side)
{
    struct rule counter = *rule;
    if (!rule->namesake)
        return counter;
    counter.metric = *rule->namesake;
    counter.clauses = (struct clauses){0};
    return rule_measure(pool, &counter, side, &(struct measure){0}) ? *rule : counter;
}

/* The runs so far. The three arrays hold those that have the figure. */
struct measured_runs {
    double *values, *lows, *highs;
    size_t count;
    size_t lacking;
    double widest;
    double worst;
};

/* Returns whether it is the worst so far. */
static bool add_run(struct measured_runs *runs, struct measure *measure, enum unit unit,
                    const struct run_measure *one)
{
    const struct reading *reading = &one->reading;
    struct bounds bounds = reading->unmatched && unit != UNIT_NS ? bounds_exact(0) : one->bounds;
    measure->absent_runs += reading->unmatched != NULL;
    if (reading->unmeasured > measure->unmeasured)
        measure->unmeasured = reading->unmeasured;
    if (isnan(bounds.value)) {
        /* Calls that were never made have no percentile, and none is lacking. */
        runs->lacking += !reading->unmatched && !(reading->is_level && unit == UNIT_NS);
        return false;
    }
    double width = bounds.is_unproven ? INFINITY : bounds.high - bounds.low;
    if (width > runs->widest) {
        runs->widest = width;
        measure->bounds.doubt = bounds.doubt;
    }
    measure->bounds.is_unproven |= bounds.is_unproven;
    runs->values[runs->count] = bounds.value;
    runs->lows[runs->count] = bounds.low;
    runs->highs[runs->count++] = bounds.high;
    if (bounds.value <= runs->worst)
        return false;
    runs->worst = bounds.value;
    measure->worst_whole = one->whole;
    return true;
}

static void sum_up(struct pool *pool, const struct rule *rule, const struct measured_runs *runs,
                   struct measure *measure)
{
    struct bounds *all = &measure->bounds;
    measure->least = sample_min((struct sample){runs->values, runs->count});
    all->value = deciding(pool, rule, runs->values, runs->count);
    all->low = deciding(pool, rule, runs->lows, runs->count);
    bool is_open =
        runs->lacking > 0 || isinf(sample_max((struct sample){runs->highs, runs->count}));
    all->high =
        is_open && !rule->at_least ? INFINITY : deciding(pool, rule, runs->highs, runs->count);
    if (runs->lacking > 0) {
        all->is_unproven = true;
        all->doubt = pool_printf(pool, "it was not measured in %zu of %zu runs; profile again",
                                 runs->lacking, runs->lacking + runs->count);
    }
}

static bool is_of_gpu_work(const struct rule *rule)
{
    const char *kind = rule->clauses.site_kind;
    return rule->metric.steps[0].field->shape == &cuda_shape || total_of_work(&rule->metric) ||
           (kind && compare_texts(kind, "lock_wait") != 0);
}

const char *rule_measure(struct pool *pool, const struct rule *rule, const struct side *side,
                         struct measure *measure)
{
    const struct metric *metric = &rule->metric;
    bool is_of_runs = metric->root != &profile_shape;
    const struct list *items = is_of_runs ? &side->runs : &side->profiles;
    double *room = pool_array(pool, 3 * items->count, sizeof(double));
    struct measured_runs runs = {room, room + items->count, room + 2 * items->count, .worst = -1};
    const char *error = NULL;
    struct run_measure one = {0};
    *measure = (struct measure){.worst = side->runs.items[0]};
    for (size_t i = 0; i < items->count; i++) {
        one = measure_run(pool, rule, side, items->items[i]);
        error = one.error ? one.error : error;
        if (add_run(&runs, measure, metric->unit, &one) && is_of_runs)
            measure->worst = items->items[i];
    }
    if (measure->absent_runs == items->count)
        return why_unmatched(pool, rule, &one.reading);
    if (!error && is_of_gpu_work(rule) && !side_has_gpu_work(side))
        return pool_printf(pool, "the profile has no GPU work, so %s would always pass",
                           rule->subject);
    if (metric_is_device_time(metric) && side_has_untimeable_launches(side))
        return pool_printf(pool, "%s was not measured%s: " UNTIMEABLE_BECAUSE, rule->subject,
                           runs.count ? " in every process" : "");
    if (runs.count == 0)
        return why_unmeasured(pool, rule, isinf(one.bounds.high) ? one.bounds.doubt : NULL);
    sum_up(pool, rule, &runs, measure);
    return error;
}
