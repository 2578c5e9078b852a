/* What `gpuprof budget` prints: a starter budget, or the list of all metrics. */
#include <math.h>
#include <string.h>

#include "command/gate/identity/names.h"
#include "command/gate/rules/budget.h"
#include "command/gate/rules/pattern.h"
#include "command/gate/rules/selection.h"
#include "command/os/printf.h"
#include "report/labels/units.h"

enum { MAX_KERNELS = 10, MAX_REGIONS = 10 };

#define TIME_HEADROOM 0.5

struct starter {
    struct text *out;
    const struct side *side;
    double headroom;
    const char *heading; /* not written until it has a rule under it */
    struct list subjects;
};

static bool is_new_subject(struct starter *starter, const char *subject)
{
    for (size_t i = 0; i < starter->subjects.count; i++)
        if (strcmp(starter->subjects.items[i], subject) == 0)
            return false;
    list_append(starter->out->pool, &starter->subjects, (void *)subject);
    return true;
}

/* The limit comes from evaluating the rule itself, so the profile passes whatever it matches. */
static void add_rule(struct starter *starter, const char *subject, bool even_if_zero)
{
    struct pool *pool = starter->out->pool;
    struct budget budget = {0};
    budget_add_rule(pool, &budget, pool_printf(pool, "%s <= 0", subject), "");
    const struct rule *rule = budget.rules.count > 0 ? budget.rules.items[0] : NULL;
    struct reading reading = {0};
    if (!rule || rule_read(pool, rule, starter->side, &reading) || reading.value < 0 ||
        (reading.value == 0 && !even_if_zero) || !is_new_subject(starter, subject))
        return;

    bool is_time = rule->metric.unit == UNIT_NS;
    double limit = reading.value * (1 + (is_time ? TIME_HEADROOM : starter->headroom));
    if (reading.value == floor(reading.value))
        limit = floor(limit + 1e-6);
    if (limit >= 0x1p62)
        return;
    if (starter->heading)
        text_add(starter->out, pool_printf(pool, "\n# %s\n", starter->heading));
    starter->heading = NULL;
    text_add(starter->out, pool_printf(pool, "%s%s <= %s\n", is_time ? "# " : "", subject,
                                       quantity_spell(pool, limit, rule->metric.unit)));
}

static void add_kernels(struct starter *starter, const struct list *kernels)
{
    struct pool *pool = starter->out->pool;
    starter->heading = "The kernels that take the most time";
    for (size_t i = 0; i < kernels->count && i < MAX_KERNELS; i++) {
        const char *pattern = kernel_pattern(pool, kernels, kernels->items[i]);
        add_rule(starter, pool_printf(pool, "kernel[%s].launches", pattern), false);
        add_rule(starter, pool_printf(pool, "kernel[%s].replayed_launches", pattern), false);
    }
}

static void add_regions(struct starter *starter, const struct list *regions)
{
    struct pool *pool = starter->out->pool;
    starter->heading = "For each call of a region";
    for (size_t i = 0, added = 0; i < regions->count && added < MAX_REGIONS; i++) {
        const struct profile_region *region = regions->items[i];
        if (!region_has_gpu_work(region))
            continue;
        const char *name = pattern_quote(pool, region_path(pool, region));
        if (strchr(name, ' '))
            name = pool_printf(pool, "\"%s\"", name);
        add_rule(starter, pool_printf(pool, "launches per %s", name), false);
        add_rule(starter, pool_printf(pool, "syncs per %s", name), true);
        added++;
    }
}

void budget_write_starter(struct text *out, const struct side *side, double headroom)
{
    static const char *const always[] = {"launches",        "syncs",  "implicit_syncs",
                                         "pageable_copies", "allocs", "peak_bytes",
                                         "live_bytes"};
    static const char *const if_used[] = {"graph_launches", "replayed_launches", "h2d.bytes",
                                          "d2h.bytes",      "pinned.peak_bytes", "ledger_wr.count"};
    static const char *const times[] = {"wall", "device", "lock_acq.total", "wait_poll.total"};
    struct pool *pool = out->pool;
    struct starter starter = {out, side, headroom, .heading = "The whole job"};
    const struct profile_run *first = side->runs.items[0];

    text_add(out,
             pool_printf(pool,
                         "# A budget for `gpuprof check --budget`, from %s, with %g%% headroom.\n"
                         "# A rule is METRIC [per REGION] <= VALUE; `gpuprof budget --list` names "
                         "the metrics.\n",
                         format_counted(pool, (int64_t)side->runs.count, "run", "runs"),
                         headroom * 100));
    for (size_t i = 0; i < sizeof always / sizeof *always; i++)
        add_rule(&starter, always[i], true);
    for (size_t i = 0; i < sizeof if_used / sizeof *if_used; i++)
        add_rule(&starter, if_used[i], false);
    if (!side_has_gpu_work(side))
        add_rule(&starter, "ops", false);
    add_kernels(&starter, &first->cuda.kernels);
    add_regions(&starter, &first->annotations.regions);
    starter.heading = "Times depend on the machine and on its other tenants. Uncomment with care.";
    for (size_t i = 0; i < sizeof times / sizeof *times; i++)
        add_rule(&starter, times[i], false);
}

static void list_metric(struct text *out, const char *name, const struct field *field)
{
    const char *unit = field->kind == FIELD_NS      ? "time"
                       : field->kind == FIELD_BYTES ? "size"
                                                    : "count";
    text_add(out,
             pool_printf(out->pool, "%-44s %-5s %s\n", name, unit, field->doc ? field->doc : ""));
}

static void list_shape(struct text *out, const struct shape *shape, const char *prefix)
{
    struct pool *pool = out->pool;
    for (const struct field *field = shape->fields; field->key; field++) {
        const char *name = pool_printf(pool, "%s%s", prefix, field->key);
        if (field->hidden || field->shape == &run_shape)
            continue;
        if (field->kind <= FIELD_NS)
            list_metric(out, name, field);
        else if (field->kind == FIELD_DICT)
            list_metric(out, pool_printf(pool, "%s[NAME]", name), field);
        else if (field->kind == FIELD_INLINE || strcmp(name, "totals") == 0)
            list_shape(out, field->shape, prefix);
        else if (field->shape)
            list_shape(out, field->shape,
                       pool_printf(pool, "%s%s.", name, field->kind == FIELD_LIST ? "[*]" : ""));
    }
}

void budget_list_metrics(struct text *out)
{
    list_shape(out, &usage_shape, "");
    list_shape(out, &profile_shape, "");
}
