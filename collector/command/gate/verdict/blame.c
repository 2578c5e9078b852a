#include "command/gate/verdict/blame.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "command/gate/verdict/test_owners.h"

/* Every region may have every site for a candidate, so a finding of theirs lists only so many. */
enum { MAX_SITES_OF_A_REGION = 20 };

enum blamed_kind { OF_SYNCS, OF_COPIES, OF_ALLOCS, OF_IMPLICIT_SYNCS, BLAMED_KINDS };

static const struct blamed_figure {
    const char *pattern;
    enum blamed_kind kind;
    /* It also counts calls that have no site, so sites are named only if they add up to it. */
    bool is_wider;
} blamed_figures[] = {
    {"syncs", OF_SYNCS, false},
    {"implicit_syncs", OF_IMPLICIT_SYNCS, false},
    {"pageable_copies", OF_COPIES, false},
    {"allocs", OF_ALLOCS, false},
    {"alloc_bytes", OF_ALLOCS, true},
    {"copies", OF_COPIES, true},
    {"copy_bytes", OF_COPIES, true},
    {"copies.[hd]2[hd].*", OF_COPIES, true},
};

/* Sites that rose, the largest rise first. */
struct suspects {
    struct list sites;
    double calls;
    double bytes;
    enum site_rise clearest;
    struct index by_gain; /* of struct list */
};

struct owned_suspects {
    struct suspects of[BLAMED_KINDS];
    bool is_blamed[BLAMED_KINDS]; /* one of the owner's tests rose */
};

struct blaming {
    struct pool *pool;
    struct test_owners owners;
    /* Where calls are counted by test: the sites of each test that rose, and those of them all. */
    struct index by_test;
    struct suspects traced[BLAMED_KINDS];
    /* Otherwise a test is known only by the lines in its function. */
    struct index by_owner;
    struct suspects shared[BLAMED_KINDS]; /* in no test's function */
    /* For the job and other regions: the lines of old tests that rose, and all the others. */
    struct suspects of_tests[BLAMED_KINDS];
    struct suspects rest[BLAMED_KINDS];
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
    char name[32];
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
static void add_suspect(struct pool *pool, struct suspects *suspects, struct site_change *site)
{
    if (site->rise < suspects->clearest)
        return;
    if (site->rise > suspects->clearest)
        *suspects = (struct suspects){.clearest = site->rise};
    list_append(pool, &suspects->sites, site);
    suspects->calls += (double)site_gain(site);
    suspects->bytes += (double)site->more_bytes;
    uint64_t key = hash_number(0, (uint64_t)site_gain(site));
    struct list *alike = index_find(&suspects->by_gain, key, NULL, NULL);
    if (!alike) {
        alike = pool_alloc(pool, sizeof *alike);
        index_add(pool, &suspects->by_gain, key, alike);
    }
    list_append(pool, alike, site);
}

static struct owned_suspects *suspects_under(struct pool *pool, struct index *index, uint64_t key)
{
    struct owned_suspects *owned = index_find(index, key, NULL, NULL);
    if (!owned) {
        owned = pool_alloc(pool, sizeof *owned);
        index_add(pool, index, key, owned);
    }
    return owned;
}

static struct owned_suspects *owned_by(struct blaming *blaming, const struct test_owner *owner)
{
    return owner
               ? suspects_under(blaming->pool, &blaming->by_owner, hash_number(0, (uintptr_t)owner))
               : NULL;
}

static struct owned_suspects *traced_to(struct blaming *blaming, const char *test)
{
    return suspects_under(blaming->pool, &blaming->by_test, hash_text(0, test));
}

static void trace_suspect(struct blaming *blaming, struct site_change *site, enum blamed_kind kind)
{
    bool is_traced = false;
    for (size_t i = 0; i < site->tests.count; i++) {
        struct owned_suspects *test =
            index_find(&blaming->by_test, hash_text(0, site->tests.items[i]), NULL, NULL);
        if (!test || !test->is_blamed[kind])
            continue;
        add_suspect(blaming->pool, &test->of[kind], site);
        is_traced = true;
    }
    if (is_traced)
        add_suspect(blaming->pool, &blaming->traced[kind], site);
}

static void file_suspect(struct blaming *blaming, struct site_change *site)
{
    const struct test_owner *owner = owner_of_site(&blaming->owners, site);
    struct owned_suspects *owned = owned_by(blaming, owner);
    for (enum blamed_kind kind = 0; kind < BLAMED_KINDS; kind++) {
        if (!is_of_kind(site, kind))
            continue;
        trace_suspect(blaming, site, kind);
        /* A new test's work is not held against the job. */
        if (owner && owner->has_new_tests && !owned->is_blamed[kind])
            continue;
        add_suspect(blaming->pool, owned ? &owned->of[kind] : &blaming->shared[kind], site);
        bool stands_out =
            blaming->owners.tests_came && owner && owned->is_blamed[kind] && !owner->has_new_tests;
        add_suspect(blaming->pool, stands_out ? &blaming->of_tests[kind] : &blaming->rest[kind],
                    site);
    }
}

static void name_site(struct pool *pool, struct finding *finding, const struct site_change *site,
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
        index_find(&suspects->by_gain, hash_number(0, (uint64_t)amount), NULL, NULL);
    for (size_t i = 0; exact && i < exact->count && i < most; i++)
        name_site(pool, finding, exact->items[i], is_certain);
    for (size_t i = 0; i < suspects->sites.count && i < most; i++) {
        const struct site_change *site = suspects->sites.items[i];
        /* With no old count, any line is a suspect that has enough calls. */
        if (site_gain(site) != amount && (site->old != PROFILE_NULL || site->new > amount))
            name_site(pool, finding, site, is_certain);
    }
}

static double amount_of(const struct suspects *suspects, enum unit unit)
{
    return unit == UNIT_BYTES ? suspects->bytes : suspects->calls;
}

/* False if the calls by test do not account for the finding. */
static bool blame_by_test(struct blaming *blaming, struct finding *finding,
                          const struct blamed_figure *figure)
{
    const char *test = finding->region ? test_of_region(blaming->pool, finding->region) : NULL;
    const struct suspects *traced =
        test ? &traced_to(blaming, test)->of[figure->kind] : &blaming->traced[figure->kind];
    double rise = finding->value - finding->baseline;
    if (figure->is_wider || traced->calls < rise)
        return false;
    bool is_inner = test && strcmp(test, finding->region) != 0;
    name_suspects(blaming->pool, finding, traced, 0,
                  !is_inner || traced->sites.count == 1 || traced->calls == rise);
    return true;
}

static void blame_finding(struct blaming *blaming, struct finding *finding,
                          const struct blamed_figure *figure)
{
    static const struct suspects none;
    const struct test_owner *owner = owner_of_region(&blaming->owners, finding->region);
    enum blamed_kind kind = figure->kind;
    const struct suspects *own =
        owner ? &owned_by(blaming, owner)->of[kind] : &blaming->of_tests[kind];
    const struct suspects *others = owner ? &blaming->shared[kind] : &blaming->rest[kind];
    double rise = finding->value - finding->baseline, explained = amount_of(own, finding->unit);
    /* A test's own lines come first, unless a new set of parameters may have raised them. */
    bool trusts_own = own->sites.count > 0 && (owner ? !owner->has_new_tests : !finding->region) &&
                      ((struct site_change *)own->sites.items[0])->old != PROFILE_NULL;
    if (trusts_own && explained >= rise)
        others = &none;
    double sum = explained + amount_of(others, finding->unit);
    if (figure->is_wider && sum != rise)
        return;
    /* Any excess rose in another region, in a new test, or in calls that did not wait. */
    bool is_whole_job =
        !finding->region && !blaming->owners.tests_came && kind != OF_IMPLICIT_SYNCS;
    bool is_certain = is_whole_job || sum <= rise || own->sites.count + others->sites.count == 1;
    bool is_own_certain = is_certain || (trusts_own && explained <= rise);
    int64_t amount = finding->unit == UNIT_COUNT && rise < 1e18 ? (int64_t)rise : 0;
    name_suspects(blaming->pool, finding, own, amount, is_own_certain);
    name_suspects(blaming->pool, finding, others, amount, is_certain);
}

void verdict_blame_sites(struct verdict *verdict, const struct side sides[SIDES])
{
    struct pool *pool = verdict->pool;
    struct list rises = {0};
    for (size_t i = 0; i < verdict->findings.count; i++)
        if (figure_of(verdict->findings.items[i]))
            list_append(pool, &rises, verdict->findings.items[i]);
    if (rises.count == 0)
        return;

    struct blaming blaming = {pool, .owners = test_owners_of(pool, sides)};
    for (size_t i = 0; i < rises.count; i++) {
        const struct finding *finding = rises.items[i];
        const struct test_owner *owner = owner_of_region(&blaming.owners, finding->region);
        enum blamed_kind kind = figure_of(finding)->kind;
        if (owner)
            owned_by(&blaming, owner)->is_blamed[kind] = true;
        if (finding->region)
            traced_to(&blaming, test_of_region(pool, finding->region))->is_blamed[kind] = true;
    }
    struct list changes = sites_changed(pool, sides);
    for (size_t i = 0; i < changes.count; i++)
        if (((struct site_change *)changes.items[i])->rise != RISE_NONE)
            file_suspect(&blaming, changes.items[i]);
    for (size_t i = 0; i < rises.count; i++)
        if (!blame_by_test(&blaming, rises.items[i], figure_of(rises.items[i])))
            blame_finding(&blaming, rises.items[i], figure_of(rises.items[i]));
    if (changes.count > 0 && ((struct site_change *)changes.items[0])->old == PROFILE_NULL)
        verdict_add_note(verdict, "The baseline has no Python lines, so it cannot show which line "
                                  "rose. Make a new one with `gpuprof run`.");
}
