#include "command/gate/verdict/culprits.h"

#include <string.h>

#include "base/hash.h"
#include "command/os/printf.h"
#include "report/labels/labels.h"
#include "report/labels/python.h"
#include "report/labels/units.h"

enum { MAX_RULES_NAMED = 3 };

struct culprit_rule {
    const struct finding *finding;
    const struct site_change *site;
};

static uint64_t place_key(const struct site_change *site)
{
    if (site->python)
        return python_line_hash(site->python);
    return hash_text(hash_text(0, site->function ? site->function : ""),
                     site->library ? site->library : "");
}

static bool is_of_a_rule(const struct finding *finding)
{
    return strcmp(finding->method, METHOD_BUDGET) == 0;
}

static void add_to_culprit(struct pool *pool, struct culprit *culprit, struct finding *finding,
                           struct site_change *site)
{
    const struct list *findings = &culprit->findings;
    if (findings->count == 0 || findings->items[findings->count - 1] != finding)
        list_append(pool, &culprit->findings, finding);
    if (finding->status < culprit->status)
        culprit->status = finding->status;
    if (!is_of_a_rule(finding) || culprit->rises.count == 0)
        culprit->is_certain |= !site->uncertain;
    if (is_of_a_rule(finding)) {
        struct culprit_rule *rule = pool_alloc(pool, sizeof *rule);
        *rule = (struct culprit_rule){finding, site};
        list_append(pool, &culprit->rules, rule);
        return;
    }
    for (size_t i = 0; i < culprit->rises.count; i++)
        if (strcmp(((struct site_change *)culprit->rises.items[i])->kind, site->kind) == 0)
            return;
    list_append(pool, &culprit->rises, site);
}

static int rank_of(const struct culprit *culprit)
{
    return !culprit->is_certain * 4 + (culprit->status != STATUS_REGRESSION) * 2 +
           (culprit->rises.count == 0);
}

static int surest_first(const void *a, const void *b)
{
    return rank_of(a) - rank_of(b);
}

struct culprit_table {
    struct pool *pool;
    struct list culprits;
    struct index by_place;
};

static bool has_risen(const struct culprit_table *table, const struct site_change *site)
{
    const struct culprit *culprit = index_find(&table->by_place, place_key(site), NULL, NULL);
    return culprit && culprit->rises.count > 0;
}

/* If a rule's sites include some that rose, those broke it, and the others are left out. */
static void add_sites_of(struct culprit_table *table, struct finding *finding)
{
    bool only_risen = false;
    for (size_t i = 0; i < finding->sites.count && is_of_a_rule(finding); i++)
        only_risen |= has_risen(table, finding->sites.items[i]);
    for (size_t i = 0; i < finding->sites.count; i++) {
        struct site_change *site = finding->sites.items[i];
        if (only_risen && !has_risen(table, site))
            continue;
        struct culprit *culprit = index_find(&table->by_place, place_key(site), NULL, NULL);
        if (!culprit) {
            culprit = pool_alloc(table->pool, sizeof *culprit);
            *culprit = (struct culprit){site, .status = finding->status};
            index_add(table->pool, &table->by_place, place_key(site), culprit);
            list_append(table->pool, &table->culprits, culprit);
        }
        add_to_culprit(table->pool, culprit, finding, site);
    }
}

struct list culprits_of(struct pool *pool, const struct verdict *verdict)
{
    struct culprit_table table = {.pool = pool};
    for (int of_rules = 0; of_rules < 2; of_rules++)
        for (size_t i = 0; i < verdict->findings.count; i++) {
            struct finding *finding = verdict->findings.items[i];
            if (finding->status <= STATUS_INCONCLUSIVE && is_of_a_rule(finding) == of_rules)
                add_sites_of(&table, finding);
        }
    list_sort(pool, &table.culprits, surest_first);
    return table.culprits;
}

const char *site_place(struct pool *pool, const struct site_change *site)
{
    if (site->python)
        return python_line_phrase(pool, site->python);
    if (!site->function)
        return "an unknown function";
    const char *function = function_label(pool, site->function);
    if (!site->library || strstr(site->function, "+0x"))
        return function;
    return pool_printf(pool, "%s (%s)", function, function_label(pool, site->library));
}

static const char *calls_noun(const char *kind, int64_t count)
{
    static const char *const nouns[][3] = {
        {"sync", "sync", "syncs"},
        {"pageable_copy", "pageable copy", "pageable copies"},
        {"alloc", "allocation", "allocations"},
        {"lock_wait", "lock wait", "lock waits"},
    };
    for (size_t i = 0; kind && i < sizeof nouns / sizeof *nouns; i++)
        if (strcmp(kind, nouns[i][0]) == 0)
            return nouns[i][count == 1 ? 1 : 2];
    return count == 1 ? "call" : "calls";
}

const char *site_calls(struct pool *pool, const struct site_change *site)
{
    int64_t gain = site_gain(site);
    const char *about = site->estimated                   ? "about "
                        : site->rise == RISE_IN_SOME_RUNS ? "up to "
                                                          : "";
    const char *calls = pool_printf(pool, "%s%s%s %s", about, format_count(pool, gain),
                                    site->old == PROFILE_NULL ? ""
                                    : site->old == 0          ? " new"
                                                              : " more",
                                    calls_noun(site->kind, gain));
    if (site->old <= 0)
        return calls;
    return pool_printf(pool, "%s (from %s to %s)", calls, format_count(pool, site->old),
                       format_count(pool, site->new));
}

const char *culprit_sentence(struct pool *pool, const struct culprit *culprit)
{
    struct text out = {.pool = pool};
    text_add(&out, site_place(pool, culprit->site));
    size_t rises = culprit->rises.count;
    for (size_t i = 0; i < rises; i++) {
        text_add(&out, i == 0 ? ": " : i + 1 < rises ? ", " : " and ");
        text_add(&out, site_calls(pool, culprit->rises.items[i]));
    }
    for (size_t i = 0; i < culprit->rules.count && i < MAX_RULES_NAMED && rises == 0; i++) {
        const struct culprit_rule *rule = culprit->rules.items[i];
        text_add(&out, pool_printf(pool, "%s%s toward the limit on %s", i > 0 ? "; " : ": ",
                                   site_calls(pool, rule->site), rule->finding->metric));
    }
    return text_string(&out);
}
