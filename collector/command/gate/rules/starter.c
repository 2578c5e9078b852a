/* The starter budget that `gpuprof budget` writes. */
#include <math.h>
#include <string.h>

#include "base/path.h"
#include "base/region_roles.h"
#include "command/gate/identity/names.h"
#include "command/gate/rules/budget.h"
#include "command/gate/rules/measure.h"
#include "command/gate/rules/pattern.h"
#include "command/gate/rules/selection.h"
#include "command/gate/rules/site_bounds.h"
#include "command/os/printf.h"
#include "report/labels/name_sums.h"
#include "report/labels/units.h"

enum { MAX_KERNELS = 10, MAX_REGIONS = 10, MAX_ALLOWED_PLACES = 12 };

#define TIME_HEADROOM 0.5

struct starter {
    struct text *out;
    const struct side *side;
    double headroom;
    const char *heading; /* not written until it has a rule under it */
    bool is_off;         /* the rules under it are comments */
    struct name_sums subjects;
};

static void begin_section(struct starter *starter, const char *heading, bool is_off)
{
    starter->heading = heading;
    starter->is_off = is_off;
}

/* The limit comes from evaluating the rule itself, so the runs pass whatever it matches. */
static void add_rule(struct starter *starter, const char *subject, bool even_if_zero)
{
    struct pool *pool = starter->out->pool, scratch = {0};
    struct budget budget = {0};
    budget_add_rule(pool, &budget, pool_printf(pool, "%s <= 0", subject), "");
    const struct rule *rule = budget.rules.count > 0 ? budget.rules.items[0] : NULL;
    struct measure measure;
    bool fits = rule && !rule_measure(&scratch, rule, starter->side, &measure);
    pool_free(&scratch);
    /* What only some runs have would make the rule an error in the others. */
    if (!fits || measure.absent_runs > 0 || measure.bounds.is_unproven)
        return;

    enum unit unit = rule->metric.unit;
    double most = measure.bounds.high;
    double limit = most * (1 + (unit == UNIT_NS ? TIME_HEADROOM : starter->headroom));
    if (most == floor(most))
        limit = floor(limit + 1e-6);
    if (most < 0 || (most == 0 && !even_if_zero) || limit >= 0x1p62 ||
        name_sums_add(&starter->subjects, subject, 1)->sum > 1)
        return;
    if (starter->heading)
        text_add(starter->out, pool_printf(pool, "\n# %s\n", starter->heading));
    starter->heading = NULL;
    text_add(starter->out, pool_printf(pool, "%s%s <= %s", starter->is_off ? "# " : "", subject,
                                       quantity_spell(pool, limit, unit)));
    if (unit != UNIT_NS && measure.least < most)
        text_add(starter->out, pool_printf(pool, "  # varied from %s to %s",
                                           quantity_format(pool, measure.least, unit),
                                           quantity_format(pool, most, unit)));
    text_add_char(starter->out, '\n');
}

static void add_job(struct starter *starter)
{
    static const char *const always[] = {"launches",        "syncs",  "implicit_syncs",
                                         "pageable_copies", "allocs", "peak_bytes",
                                         "live_bytes"};
    static const char *const if_used[] = {"graph_launches", "replayed_launches", "h2d.bytes",
                                          "d2h.bytes", "ledger_wr.count"};
    for (size_t i = 0; i < sizeof always / sizeof *always; i++)
        add_rule(starter, always[i], true);
    for (size_t i = 0; i < sizeof if_used / sizeof *if_used; i++)
        add_rule(starter, if_used[i], false);
    if (!side_has_gpu_work(starter->side))
        add_rule(starter, "ops", false);
}

static void add_kernels(struct starter *starter, const struct list *kernels)
{
    struct pool *pool = starter->out->pool;
    begin_section(starter, "The kernels that take the most time", false);
    for (size_t i = 0; i < kernels->count && i < MAX_KERNELS; i++) {
        const char *pattern = kernel_pattern(pool, kernels, kernels->items[i]);
        add_rule(starter, pool_printf(pool, "kernel[%s].launches", pattern), false);
        add_rule(starter, pool_printf(pool, "kernel[%s].replayed_launches", pattern), false);
    }
}

static const char *quoted(struct pool *pool, const char *name)
{
    name = pattern_quote(pool, name);
    return strpbrk(name, " ,") ? pool_printf(pool, "\"%s\"", name) : name;
}

static void add_regions(struct starter *starter, const struct list *regions)
{
    struct pool *pool = starter->out->pool;
    for (size_t i = 0, added = 0; i < regions->count && added < MAX_REGIONS; i++) {
        const struct profile_region *region = regions->items[i];
        if (!region_has_gpu_work(region))
            continue;
        const char *name = quoted(pool, region_path(pool, region));
        add_rule(starter, pool_printf(pool, "launches per %s", name), false);
        add_rule(starter, pool_printf(pool, "syncs per %s", name), true);
        added++;
    }
}

/* Those of the pytest plugin that use the GPU. Its region for all fixtures is none. */
static struct list tests_among(struct pool *pool, const struct list *regions)
{
    struct list tests = {0};
    for (size_t i = 0; i < regions->count; i++) {
        struct profile_region *region = regions->items[i];
        if (region->path.count == 1 && region_role_of(region->name) == REGION_IS_TEST &&
            strstr(region->name, "::") && region_has_gpu_work(region))
            list_append(pool, &tests, region);
    }
    return tests;
}

/*
 * The order of the tests decides which of them builds what they share, how often a fixture is set
 * up, and what the allocator reserves. It leaves the sum of the tests' other work as it is.
 */
static void add_suite(struct starter *starter, const struct list *tests)
{
    static const char *const counts[] = {"launches",       "replayed_launches", "syncs",
                                         "implicit_syncs", "pageable_copies",   "copy_bytes"};
    begin_section(starter, "All tests together, in any order. A baseline compares them one by one.",
                  false);
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        add_rule(starter, pool_printf(starter->out->pool, "%s outside (fixtures)", counts[i]),
                 strcmp(counts[i], "replayed_launches") != 0);
    begin_section(starter, "These may depend on the order of the tests. Uncomment with care.",
                  true);
    add_rule(starter, "peak_bytes", false);
    add_regions(starter, tests);
}

/* By function, since lines move. */
static void add_allowed(struct starter *starter, const char *metric, const char *kind)
{
    struct pool *pool = starter->out->pool;
    struct name_sums places = {.pool = pool};
    struct text list = {.pool = pool};
    for (size_t r = 0; r < starter->side->runs.count; r++) {
        struct list sites = sites_of_kind(pool, starter->side->runs.items[r], kind);
        for (size_t i = 0; i < sites.count; i++) {
            const struct profile_python_line *line =
                ((struct profile_call_site *)sites.items[i])->python;
            if (!line || places.entries.count > MAX_ALLOWED_PLACES)
                return;
            const char *place = quoted(
                pool, pool_printf(pool, "%s:%s", path_base_name(line->file), line->function));
            if (name_sums_add(&places, place, 1)->sum == 1)
                text_add(&list, pool_printf(pool, "%s%s", list.length ? ", " : "", place));
        }
    }
    if (list.length > 0)
        add_rule(starter, pool_printf(pool, "%s except at %s", metric, text_string(&list)), true);
}

void budget_write_starter(struct text *out, const struct settled_runs *settled, double headroom)
{
    static const char *const unsteady[] = {
        "wall",           "window.open",     "device",           "activity.idle",
        "lock_acq.total", "wait_poll.total", "pinned.peak_bytes"};
    struct pool *pool = out->pool;
    const struct side *side = &settled->side;
    struct starter starter = {out, side, headroom, .subjects = {.pool = pool}};
    const struct profile_run *first = side->runs.items[0];

    text_add(out,
             pool_printf(pool,
                         "# A budget for `gpuprof check --budget`, from %s, with %g%% headroom.\n"
                         "# A rule is METRIC [per REGION] <= VALUE; `gpuprof budget --list` names "
                         "the metrics.\n",
                         format_counted(pool, (int64_t)side->runs.count, "run", "runs"),
                         headroom * 100));
    for (size_t i = 0; i < settled->remarks.count; i++)
        text_add(out, pool_printf(pool, "# It %s.\n", (const char *)settled->remarks.items[i]));
    struct list tests = tests_among(pool, &first->annotations.regions);
    if (tests.count > 0) {
        add_suite(&starter, &tests);
    } else {
        begin_section(&starter, "The whole job", false);
        add_job(&starter);
        add_kernels(&starter, &first->cuda.kernels);
        begin_section(&starter, "For each call of a region", false);
        add_regions(&starter, &first->annotations.regions);
    }
    begin_section(&starter, "Keep the places that you intend, and uncomment to forbid all others.",
                  true);
    add_allowed(&starter, "syncs", "sync");
    add_allowed(&starter, "pageable_copies", "pageable_copy");
    begin_section(
        &starter,
        "These depend on the machine, its scheduler and its other tenants. Uncomment with "
        "care.",
        true);
    for (size_t i = 0; i < sizeof unsteady / sizeof *unsteady; i++)
        add_rule(&starter, unsteady[i], false);
}
