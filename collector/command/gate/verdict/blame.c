#include "command/gate/verdict/blame.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "base/region_roles.h"
#include "command/gate/groups.h"

/* Every region may have every site for a candidate, so a finding of theirs lists only so many. */
enum { MAX_SITES_OF_A_REGION = 20 };

enum blamed_kind { OF_SYNCS, OF_COPIES, OF_ALLOCS, OF_IMPLICIT_SYNCS, BLAMED_KINDS };

static const struct blamed_figure {
    const char *pattern;
    enum blamed_kind kind;
    enum blame_basis {
        BY_SITES,
        BY_SIBLING,   /* it has no sites, but shares those of a count that rose with it */
        BY_RESERVING, /* tensors have none either, but a large one makes the cache grow */
    } basis;
} blamed_figures[] = {
    {"syncs", OF_SYNCS, BY_SITES},
    {"implicit_syncs", OF_IMPLICIT_SYNCS, BY_SITES},
    {"pageable_copies", OF_COPIES, BY_SITES},
    {"allocs", OF_ALLOCS, BY_SITES},
    {"alloc_bytes", OF_ALLOCS, BY_SIBLING},
    {"peak_bytes", OF_ALLOCS, BY_SIBLING},
    {"live_bytes", OF_ALLOCS, BY_SIBLING},
    {"copies", OF_COPIES, BY_SIBLING},
    {"copy_bytes", OF_COPIES, BY_SIBLING},
    {"copies.h2d.*", OF_COPIES, BY_SIBLING},
    {"copies.d2h.*", OF_COPIES, BY_SIBLING},
    {"counters.torch_tensor_*", OF_ALLOCS, BY_RESERVING},
};

/* Sites that rose, the largest rise first. */
struct suspects {
    struct list sites;
    double calls;
    double bytes;
    enum site_rise clearest;
    struct groups by_gain;
};

struct test_suspects {
    struct suspects of[BLAMED_KINDS];
    struct suspects taken_over[BLAMED_KINDS]; /* it calls them more, but the job does not */
    bool is_blamed[BLAMED_KINDS];
    bool is_new;
};

struct blaming {
    struct pool *pool;
    struct index by_test;
    struct index by_figure;                  /* the findings that rose */
    struct suspects of_blamed[BLAMED_KINDS]; /* the sites of the tests that rose */
    struct suspects all[BLAMED_KINDS];       /* but for those that only new tests raised */
    bool tests_came;
};

static const struct blamed_figure *figure_of(const struct finding *finding)
{
    if (finding->status > STATUS_INCONCLUSIVE || finding->status == STATUS_ERROR ||
        finding->kernel || finding->unit == UNIT_NS || !(finding->value > finding->baseline))
        return NULL;
    /* "syncs", "syncs per step" or "region[step].syncs". */
    const char *start = finding->metric, *bracket = strrchr(start, ']');
    if (bracket && bracket[1] == '.' && start[strcspn(start, " [")] == '[')
        start = bracket + 2;
    char name[48];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(start, " "), start);
    for (size_t i = 0; i < sizeof blamed_figures / sizeof *blamed_figures; i++)
        if (fnmatch(blamed_figures[i].pattern, name, 0) == 0)
            return &blamed_figures[i];
    return NULL;
}

/* A copy that is not Async waits, and so does a free. */
static bool is_of_kind(const struct site_change *site, enum blamed_kind kind)
{
    if (strcmp(site->kind, "pageable_copy") == 0)
        return kind == OF_COPIES || kind == OF_IMPLICIT_SYNCS;
    if (strcmp(site->kind, "alloc") == 0)
        return kind == OF_ALLOCS || (kind == OF_IMPLICIT_SYNCS && site->more_frees > 0);
    return kind == OF_SYNCS && strcmp(site->kind, "sync") == 0;
}

/* Only the clearest rises are kept: some counts wobble from run to run. */
static void add_suspect(struct pool *pool, struct suspects *suspects, struct site_change *site,
                        int64_t gain)
{
    if (site->rise < suspects->clearest)
        return;
    if (site->rise > suspects->clearest)
        *suspects = (struct suspects){.clearest = site->rise};
    list_append(pool, &suspects->sites, site);
    suspects->calls += (double)gain;
    suspects->bytes += (double)site->more_bytes;
    groups_add(pool, &suspects->by_gain, hash_number(0, (uint64_t)site_gain(site)), site);
}

static struct test_suspects *test_called(struct blaming *blaming, const char *name)
{
    struct test_suspects *test = index_find(&blaming->by_test, hash_text(0, name), NULL, NULL);
    if (!test) {
        test = pool_alloc(blaming->pool, sizeof *test);
        index_add(blaming->pool, &blaming->by_test, hash_text(0, name), test);
    }
    return test;
}

/* The outermost name in a region's path. A node id has slashes of its own. */
static const char *test_of_region(struct pool *pool, const char *region)
{
    const char *mark = strstr(region, ".py::"), *end = mark ? mark : region;
    for (long depth = 0; *end && (*end != '/' || depth > 0); end++)
        depth += (*end == '[') - (*end == ']');
    return pool_text_bytes(pool, region, (size_t)(end - region));
}

/* With that test's calls alone. */
static struct site_change *as_called_by(struct pool *pool, const struct site_change *site,
                                        const struct site_test *gain)
{
    struct site_change *copy = memcpy(pool_alloc(pool, sizeof *site), site, sizeof *site);
    copy->old = gain->calls - gain->more;
    copy->new = gain->calls;
    return copy;
}

static void file_suspect(struct blaming *blaming, struct site_change *site, enum blamed_kind kind)
{
    int64_t of_blamed = 0, of_new = 0;
    for (size_t i = 0; i < site->tests.count; i++) {
        const struct site_test *gain = site->tests.items[i];
        struct test_suspects *test = test_called(blaming, gain->name);
        if (site->rise == RISE_NONE) {
            if (test->is_blamed[kind])
                add_suspect(blaming->pool, &test->taken_over[kind],
                            as_called_by(blaming->pool, site, gain), gain->more);
        } else if (test->is_blamed[kind]) {
            add_suspect(blaming->pool, &test->of[kind], site, gain->more);
            of_blamed = profile_sum(of_blamed, gain->more);
        } else if (test->is_new || (blaming->tests_came && region_names_fixtures(gain->name))) {
            of_new = profile_sum(of_new, gain->more);
        }
    }
    if (of_blamed > 0)
        add_suspect(blaming->pool, &blaming->of_blamed[kind], site, of_blamed);
    if (site->rise != RISE_NONE && (of_blamed > 0 || site_gain(site) > of_new))
        add_suspect(blaming->pool, &blaming->all[kind], site, site_gain(site));
}

void finding_name_site(struct pool *pool, struct finding *finding, const struct site_change *site,
                       bool is_certain)
{
    if (finding->region && finding->sites.count >= MAX_SITES_OF_A_REGION)
        return;
    struct site_change *copy = memcpy(pool_alloc(pool, sizeof *site), site, sizeof *site);
    copy->uncertain |= !is_certain;
    list_append(pool, &finding->sites, copy);
}

/* Those that rose by just `amount` come first. */
static void name_suspects(struct pool *pool, struct finding *finding,
                          const struct suspects *suspects, int64_t amount, bool is_certain)
{
    size_t most = finding->region ? 2 * (size_t)MAX_SITES_OF_A_REGION : SIZE_MAX;
    const struct list *exact =
        index_find(&suspects->by_gain.by_hash, hash_number(0, (uint64_t)amount), NULL, NULL);
    for (size_t i = 0; exact && i < exact->count && i < most; i++)
        finding_name_site(pool, finding, exact->items[i], is_certain);
    for (size_t i = 0; i < suspects->sites.count && i < most; i++) {
        const struct site_change *site = suspects->sites.items[i];
        /* With no old count, any line is a suspect that has enough calls. */
        if (site_gain(site) != amount && (site->old != PROFILE_NULL || site->new > amount))
            finding_name_site(pool, finding, site, is_certain);
    }
}

static double rise_of(const struct finding *finding)
{
    return finding->value - finding->baseline;
}

static void blame_finding(struct blaming *blaming, struct finding *finding,
                          const struct blamed_figure *figure)
{
    struct pool *pool = blaming->pool;
    enum blamed_kind kind = figure->kind;
    const struct test_suspects *test =
        finding->region ? test_called(blaming, test_of_region(pool, finding->region)) : NULL;
    const struct suspects *suspects = test ? &test->of[kind] : &blaming->of_blamed[kind];
    double rise = rise_of(finding);
    if (figure->basis == BY_RESERVING) {
        if (2 * suspects->bytes >= rise)
            name_suspects(pool, finding, suspects, 0, false);
        return;
    }
    if (test && suspects->calls == 0)
        suspects = &test->taken_over[kind];
    if (suspects->calls < rise)
        suspects = &blaming->all[kind];
    /* Any excess rose in another region, or in calls that did not wait. */
    bool is_whole_job = !finding->region && !blaming->tests_came && kind != OF_IMPLICIT_SYNCS &&
                        suspects == &blaming->all[kind];
    name_suspects(pool, finding, suspects, rise < 1e18 ? (int64_t)rise : 0,
                  is_whole_job || suspects->calls <= rise || suspects->sites.count == 1);
}

static uint64_t key_of_figure(const struct finding *finding, const char *pattern)
{
    return hash_text(hash_text(0, finding->region ? finding->region : ""), pattern);
}

static const struct finding *sibling_of(const struct blaming *blaming,
                                        const struct finding *finding, const char *name)
{
    return index_find(&blaming->by_figure, key_of_figure(finding, name), NULL, NULL);
}

/* Only a pageable copy has a site. Any other that is read at once has the sync's, as in .item(). */
static const struct finding *cause_of_copies(const struct blaming *blaming,
                                             const struct finding *finding)
{
    static const char *const causes[] = {"pageable_copies", "syncs"};
    const struct finding *copies = sibling_of(blaming, finding, "copies");
    for (size_t i = 0; copies && i < sizeof causes / sizeof *causes; i++) {
        const struct finding *cause = sibling_of(blaming, finding, causes[i]);
        if (cause && rise_of(cause) >= rise_of(copies))
            return cause;
    }
    return NULL;
}

static void share_sites(const struct blaming *blaming, struct finding *finding,
                        enum blamed_kind kind)
{
    const struct finding *cause = kind == OF_COPIES ? cause_of_copies(blaming, finding)
                                                    : sibling_of(blaming, finding, "allocs");
    if (cause)
        finding->sites = cause->sites;
}

/* Of struct finding: those that rose, and name no site yet. */
static struct list note_rises(struct blaming *blaming, const struct list *findings)
{
    struct pool *pool = blaming->pool;
    struct list rises = {0};
    for (size_t i = 0; i < findings->count; i++) {
        struct finding *finding = findings->items[i];
        const struct blamed_figure *figure = figure_of(finding);
        if (finding->status == STATUS_NEW && finding->region &&
            region_names_a_test(finding->region))
            blaming->tests_came = test_called(blaming, finding->region)->is_new = true;
        if (!figure || finding->sites.count > 0)
            continue;
        list_append(pool, &rises, finding);
        index_add(pool, &blaming->by_figure, key_of_figure(finding, figure->pattern), finding);
        if (finding->region && figure->basis != BY_SIBLING)
            test_called(blaming, test_of_region(pool, finding->region))->is_blamed[figure->kind] =
                true;
    }
    return rises;
}

void verdict_blame_sites(struct verdict *verdict, const struct side sides[SIDES])
{
    struct blaming blaming = {.pool = verdict->pool};
    struct list rises = note_rises(&blaming, &verdict->findings);
    if (rises.count == 0)
        return;
    struct list changes = sites_changed(verdict->pool, sides);
    for (size_t i = 0; i < changes.count; i++) {
        struct site_change *site = changes.items[i];
        for (enum blamed_kind kind = 0; kind < BLAMED_KINDS; kind++)
            if (is_of_kind(site, kind))
                file_suspect(&blaming, site, kind);
    }
    for (size_t i = 0; i < rises.count; i++)
        if (figure_of(rises.items[i])->basis != BY_SIBLING)
            blame_finding(&blaming, rises.items[i], figure_of(rises.items[i]));
    for (size_t i = 0; i < rises.count; i++)
        if (figure_of(rises.items[i])->basis == BY_SIBLING)
            share_sites(&blaming, rises.items[i], figure_of(rises.items[i])->kind);
    if (changes.count > 0 && ((struct site_change *)changes.items[0])->old == PROFILE_NULL)
        verdict_add_note(verdict, "The baseline has no Python lines, so it cannot show which line "
                                  "rose. Make a new one with `gpuprof run`.");
}
