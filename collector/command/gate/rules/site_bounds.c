#include "command/gate/rules/site_bounds.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/hash.h"
#include "command/gate/rules/site_pattern.h"
#include "command/gate/side.h"
#include "command/os/printf.h"
#include "report/labels/units.h"

/* How many short calls a sampled backtrace stands for: the shim's CHEAP_WEIGHT. */
#define CALLS_PER_SAMPLE 32.0

/* The sites that a clause's patterns match, and what else those patterns may name. */
struct matched_sites {
    struct index sites;
    unsigned names; /* of enum site_name */
};

/* A figure, and the calls behind it. */
struct part_of_calls {
    double figure;
    double calls;
};

struct site_sums {
    double seen;
    struct part_of_calls unplaced;  /* they may be among the chosen */
    struct part_of_calls unsampled; /* over all sites: they were shared out by the samples */
    struct part_of_calls guessed;   /* the share that went to the chosen sites */
};

static bool is_of_kind(const char *kind, const char *wanted)
{
    return !wanted || (kind && strcasecmp(kind, wanted) == 0);
}

struct list sites_of_kind(struct pool *pool, const struct profile_run *run, const char *kind)
{
    struct list sites = {0};
    for (size_t i = 0; i < run->annotations.call_sites.count; i++) {
        struct profile_call_site *site = run->annotations.call_sites.items[i];
        if (is_of_kind(site->kind, kind))
            list_append(pool, &sites, site);
    }
    return sites;
}

double calls_of_kind(const struct profile_run *run, const char *kind)
{
    const struct profile_totals *totals = &run->cuda.totals;
    double calls = (is_of_kind("sync", kind) ? profile_or_zero(totals->syncs) : 0) +
                   (is_of_kind("alloc", kind) ? profile_or_zero(totals->allocs) : 0);
    if (is_of_kind("pageable_copy", kind))
        calls += profile_or_zero(totals->pageable_copies);
    for (size_t i = 0; kind && is_of_kind("lock_wait", kind) && i < run->sharing.locks.count; i++)
        calls += profile_or_zero(((struct profile_lock *)run->sharing.locks.items[i])->waits);
    return calls;
}

struct list sites_of_clause(struct pool *pool, const struct clauses *clauses, enum clause clause,
                            const char *text, const struct list *sites, unsigned *matched_as)
{
    struct site_pattern pattern = site_pattern_of(pool, text);
    unsigned names = NAMES_LINE | NAMES_FUNCTION | NAMES_LIBRARY;
    if (clause == CLAUSE_AT)
        return sites_matching(&pattern, sites, names | (clauses->is_path ? NAMES_KIND : 0),
                              matched_as);
    /* A line's C function is that of only one of its calls, so it cannot excuse the line. */
    struct list allowed = sites_matching(&pattern, sites, NAMES_LINE, matched_as);
    struct list lineless = {0};
    for (size_t i = 0; i < sites->count; i++)
        if (!((struct profile_call_site *)sites->items[i])->python)
            list_append(pool, &lineless, sites->items[i]);
    lineless = sites_matching(&pattern, &lineless, names, matched_as);
    for (size_t i = 0; i < lineless.count; i++)
        list_append(pool, &allowed, lineless.items[i]);
    return allowed;
}

static bool is_same(const void *item, const void *key)
{
    return item == key;
}

static bool has_site(const struct matched_sites *matched, const struct profile_call_site *site)
{
    return index_find(&matched->sites, hash_number(0, (uintptr_t)site), is_same, site) != NULL;
}

static struct matched_sites match_clause(struct pool *pool, const struct clauses *clauses,
                                         enum clause clause, const struct list *sites)
{
    struct matched_sites matched = {0};
    for (size_t p = 0; p < clauses->patterns[clause].count; p++) {
        const char *text = clauses->patterns[clause].items[p];
        unsigned names = 0;
        struct list found = sites_of_clause(pool, clauses, clause, text, sites, &names);
        matched.names |= names ? names : site_pattern_of(pool, text).names;
        for (size_t i = 0; i < found.count; i++)
            if (!has_site(&matched, found.items[i]))
                index_add(pool, &matched.sites, hash_number(0, (uintptr_t)found.items[i]),
                          found.items[i]);
    }
    return matched;
}

static bool has_lines(const struct list *sites)
{
    for (size_t i = 0; i < sites->count; i++)
        if (((struct profile_call_site *)sites->items[i])->python)
            return true;
    return false;
}

/* Whether a site that did not match lacks the very name that the patterns ask for. */
static bool may_match(const struct profile_call_site *site, unsigned names)
{
    bool is_nameless = !site->function || strstr(site->function, "+0x");
    return !site->python && ((names & NAMES_LINE) || (is_nameless && (names & NAMES_FUNCTION)) ||
                             (!site->library && (names & NAMES_LIBRARY)));
}

static void add_part(struct part_of_calls *sum, struct part_of_calls part)
{
    sum->figure += part.figure;
    sum->calls += part.calls;
}

static struct bounds bounds_of(struct pool *pool, const struct site_sums *sums, bool is_restricted)
{
    struct bounds bounds = bounds_exact(sums->seen + sums->guessed.figure);
    if (is_restricted && sums->unsampled.calls > 0) {
        /* A little more than the 95% interval of a Poisson count. */
        double samples = 2 * sqrt(sums->guessed.calls / CALLS_PER_SAMPLE) + 4;
        double error = samples * CALLS_PER_SAMPLE * sums->unsampled.figure / sums->unsampled.calls;
        bounds.low = sums->seen + floor(fmax(sums->guessed.figure - error, 0));
        bounds.high = sums->seen + ceil(fmin(sums->guessed.figure + error, sums->unsampled.figure));
        bounds.doubt = "short calls with no Python line have their sites sampled once a thread has "
                       "made 1,024; profile a shorter run, or choose a region instead";
    }
    if (sums->unplaced.calls > 0) {
        bounds.high += sums->unplaced.figure;
        bounds.doubt = pool_printf(
            pool, "the line or function of %s is not known; a rule on a region needs neither",
            format_counted(pool, (int64_t)fmin(sums->unplaced.calls, 0x1p62), "call", "calls"));
    }
    return bounds;
}

struct bounds site_bounds(struct pool *pool, const struct clauses *clauses,
                          const struct profile_run *run, struct list *chosen)
{
    struct list sites = sites_of_kind(pool, run, clauses->site_kind);
    struct matched_sites at = match_clause(pool, clauses, CLAUSE_AT, &sites);
    struct matched_sites allowed = match_clause(pool, clauses, CLAUSE_EXCEPT_AT, &sites);
    bool takes_all = clauses->patterns[CLAUSE_AT].count == 0;
    bool is_restricted = !takes_all || clauses->patterns[CLAUSE_EXCEPT_AT].count > 0;
    /* Without any line, a word that could be a Python function's is taken for a C function's. */
    if (at.names != NAMES_LINE && !has_lines(&run->annotations.call_sites))
        at.names &= ~(unsigned)NAMES_LINE;

    struct site_sums sums = {0};
    double siteless = calls_of_kind(run, clauses->site_kind);
    for (size_t i = 0; i < sites.count; i++) {
        struct profile_call_site *site = sites.items[i];
        struct part_of_calls all = {
            profile_or_zero(*(int64_t *)field_in(clauses->site_figure, site)),
            profile_or_zero(site->count)};
        struct part_of_calls unsampled = {0};
        if (site->estimated && all.calls > profile_or_zero(site->samples)) {
            unsampled.calls = all.calls - profile_or_zero(site->samples);
            unsampled.figure = round(all.figure / all.calls * unsampled.calls);
        }
        siteless -= all.calls;
        add_part(&sums.unsampled, unsampled);
        if (has_site(&allowed, site))
            continue;
        bool is_unknown = !site->python && !site->function && !site->library;
        if (has_site(&at, site) || (takes_all && !(is_unknown && is_restricted))) {
            list_append(pool, chosen, site);
            sums.seen += all.figure - unsampled.figure;
            add_part(&sums.guessed, unsampled);
        } else if (takes_all || may_match(site, at.names)) {
            add_part(&sums.unplaced, all);
        }
    }
    bool is_count = strcmp(clauses->site_figure->key, "count") == 0;
    if (siteless > 0 && is_count && !is_restricted)
        sums.seen += siteless;
    else if (siteless > 0)
        add_part(&sums.unplaced, (struct part_of_calls){is_count ? siteless : INFINITY, siteless});
    return bounds_of(pool, &sums, is_restricted);
}
