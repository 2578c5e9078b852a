#include "command/gate/baseline/counts/fixtures.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "base/region_roles.h"
#include "command/gate/baseline/baseline.h"
#include "command/gate/groups.h"
#include "command/gate/verdict/blame.h"
#include "command/os/printf.h"
#include "report/labels/units.h"

static const struct fixture_count {
    const char *name;
    const char *site_kind;
} fixture_counts[] = {{"syncs", "sync"}, {"pageable_copies", "pageable_copy"}};

/* Rounded down, since one set-up may also do first-use work. */
static struct spread per_set_up(const struct suite *suite, const struct change *change)
{
    const struct sample *calls = subject_change(change->subject, "calls")->runs;
    struct sample runs[SIDES];
    suite_new_runs(suite, runs);
    for (int side = OLD; side < SIDES; side++)
        for (size_t run = 0; run < runs[side].count; run++)
            runs[side].values[run] =
                floor(change->runs[side].values[run] / fmax(1, calls[side].values[run]));
    return spread_of_runs(runs);
}

static uint64_t key_of_calls(const char *kind, double calls)
{
    return hash_bytes(hash_text(0, kind), &calls, sizeof calls);
}

/* Lists of the sites that the baseline never reached, by how often fixtures call them. */
static struct index new_sites_of_fixtures(const struct suite *suite)
{
    struct groups by_calls = {0};
    struct list sites = sites_changed(suite->pool, suite->sides);
    for (size_t i = 0; i < sites.count; i++) {
        struct site_change *site = sites.items[i];
        for (size_t k = 0; k < site->tests.count && site->old == 0; k++) {
            const struct site_test *gain = site->tests.items[k];
            if (!region_names_fixtures(gain->name))
                continue;
            groups_add(suite->pool, &by_calls, key_of_calls(site->kind, (double)gain->more), site);
        }
    }
    return by_calls.by_hash;
}

static void add_rise(struct verdict *verdict, const struct change *change, struct spread each,
                     const struct list *sites)
{
    struct pool *pool = verdict->pool;
    struct finding *finding = finding_for(verdict, change, STATUS_REGRESSION, METHOD_EXACT);
    finding->baseline = each.least[OLD];
    finding->value = each.least[NEW];
    finding->text = pool_printf(pool, "%s rose from %s to %s in each set-up", finding->title,
                                quantity_format(pool, finding->baseline, UNIT_COUNT),
                                quantity_format(pool, finding->value, UNIT_COUNT));
    for (size_t i = 0; i < sites->count; i++)
        finding_name_site(pool, finding, sites->items[i], sites->count == 1);
}

/* A new test may pass other parameters, so a rise also takes a new site with just those calls. */
void fixtures_judge(struct verdict *verdict, const struct suite *suite, const struct list *subjects)
{
    struct index sites = {0};
    bool has_sites = false;
    for (size_t i = 0; i < subjects->count; i++) {
        const struct subject *fixture = subjects->items[i];
        if (fixture->scope != SCOPE_REGION || fixture->path.count != 2 || fixture->is_per_call ||
            !region_names_fixtures(fixture->root) || !fixture->present[OLD])
            continue;
        for (size_t k = 0; k < sizeof fixture_counts / sizeof *fixture_counts; k++) {
            const struct change *change = subject_change(fixture, fixture_counts[k].name);
            struct spread each = per_set_up(suite, change);
            if (!aside_excuse(suite->aside, change) || spread_rise(each) <= 0)
                continue;
            if (!has_sites)
                sites = new_sites_of_fixtures(suite);
            has_sites = true;
            struct sample calls = subject_change(fixture, "calls")->runs[NEW];
            double sum = 0;
            for (size_t run = 0; run < calls.count; run++)
                sum += calls.values[run] * spread_rise(each);
            uint64_t key =
                key_of_calls(fixture_counts[k].site_kind, ceil(sum / (double)calls.count));
            const struct list *alike = index_find(&sites, key, NULL, NULL);
            if (alike)
                add_rise(verdict, change, each, alike);
        }
    }
}
