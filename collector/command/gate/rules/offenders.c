#include "command/gate/rules/offenders.h"

#include "base/numbers.h"
#include "command/gate/rules/site_bounds.h"
#include "command/gate/sites/sites.h"

enum { MAX_OFFENDERS = 100 };

static int most_calls_first(const void *a, const void *b)
{
    const struct profile_call_site *left = a, *right = b;
    return larger_first(left->count, right->count);
}

static int most_bytes_first(const void *a, const void *b)
{
    const struct profile_call_site *left = a, *right = b;
    return larger_first(left->bytes, right->bytes);
}

static int most_time_first(const void *a, const void *b)
{
    const struct profile_call_site *left = a, *right = b;
    return larger_first(left->total_ns, right->total_ns);
}

/*
 * Sites are not kept by region, so only their counts tell which lie behind `part` of `all` calls:
 * those that do not fit into the rest, and unless they explain it, those that fit into it.
 */
static struct list likely_behind(struct pool *pool, const struct list *sites, double part,
                                 double all, double *most_in_doubt)
{
    struct list likely = {0}, certain = {0};
    double explained = 0;
    for (size_t i = 0; i < sites->count; i++) {
        double calls = profile_or_zero(((struct profile_call_site *)sites->items[i])->count);
        if (calls <= part || calls > all - part)
            list_append(pool, &likely, sites->items[i]);
        if (calls > all - part) {
            list_append(pool, &certain, sites->items[i]);
            explained += calls;
        }
    }
    *most_in_doubt = all - part;
    if (explained == part)
        return certain;
    return likely.count > 0 ? likely : *sites;
}

void name_offenders(struct verdict *verdict, struct finding *finding, struct pool *scratch,
                    const struct rule *rule, const struct measure *measure)
{
    const char *kind = metric_site_kind(&rule->metric);
    enum unit unit = rule->metric.unit;
    struct list sites = {0};
    double most_in_doubt = -1; /* a site with no more calls may lie outside the rule's regions */
    if (rule->clauses.site_figure) {
        site_bounds(scratch, &rule->clauses, measure->worst, &sites);
    } else if (kind) {
        sites = sites_of_kind(scratch, measure->worst, kind);
        double all = calls_of_kind(measure->worst, kind);
        if (unit == UNIT_COUNT && measure->worst_whole < all && sites.count > 1)
            sites = likely_behind(scratch, &sites, measure->worst_whole, all, &most_in_doubt);
    }
    list_sort(scratch, &sites,
              unit == UNIT_COUNT   ? most_calls_first
              : unit == UNIT_BYTES ? most_bytes_first
                                   : most_time_first);
    for (size_t i = 0; i < sites.count && i < MAX_OFFENDERS; i++) {
        const struct profile_call_site *site = sites.items[i];
        struct site_change *change = shape_new(verdict->pool, &site_change_shape);
        change->kind = site->kind;
        change->python = site->python;
        change->old = PROFILE_NULL;
        change->new = site->count;
        change->function = site->function;
        change->library = site->library;
        change->uncertain = (double)site->count <= most_in_doubt;
        change->estimated = site->estimated;
        list_append(verdict->pool, &finding->sites, change);
    }
}
