#include "command/gate/rules/clauses.h"

#include <string.h>
#include <strings.h>

#include "command/gate/rules/words.h"
#include "command/os/printf.h"

enum { MAX_PATTERNS = 100 };

/* Where one is the start of another, the longer comes first. */
static const struct keyword {
    const char *words;
    enum clause clause;
} keywords[] = {
    {" at", CLAUSE_AT},
    {" in", CLAUSE_IN},
    {" outside", CLAUSE_OUTSIDE},
    {" except in", CLAUSE_OUTSIDE},
    {" except at", CLAUSE_EXCEPT_AT},
    {" except", CLAUSE_EXCEPT_AT},
};

/* The metrics that call sites divide among them. */
static const struct sited {
    const char *name;
    const char *kind;
    const char *figure;
} sited[] = {
    {"syncs", "sync", "count"},           {"pageable_copies", "pageable_copy", "count"},
    {"allocs", "alloc", "count"},         {"alloc_bytes", "alloc", "bytes"},
    {"lock_waits", "lock_wait", "count"},
};

static const struct keyword *keyword_at(const char *at)
{
    for (size_t i = 0; i < sizeof keywords / sizeof *keywords; i++)
        if (rule_starts_with(at, keywords[i].words))
            return &keywords[i];
    return NULL;
}

static bool is_keyword(const char *at)
{
    return *at == ' ' && keyword_at(at);
}

static bool is_comma(const char *at)
{
    return *at == ',';
}

bool has_clause(const char *text)
{
    return rule_find(text, is_keyword) != NULL;
}

static const struct field *leaf_of(const struct metric *metric)
{
    return metric->steps[metric->length - 1].field;
}

/* The shape that holds the metric's leaf, for an `up` of 1. */
static const struct shape *shape_above(const struct metric *metric, size_t up)
{
    return metric->length > up ? metric->steps[metric->length - 1 - up].field->shape : NULL;
}

static const struct sited *sited_as(const struct metric *metric)
{
    const struct shape *holder = shape_above(metric, 1);
    for (size_t i = 0; i < sizeof sited / sizeof *sited; i++)
        if ((holder == &totals_shape || holder == &work_shape || holder == &process_shape) &&
            strcmp(leaf_of(metric)->key, sited[i].name) == 0)
            return &sited[i];
    return NULL;
}

const char *metric_site_kind(const struct metric *metric)
{
    const char *holder = metric->length > 1 ? metric->steps[metric->length - 2].field->key : "";
    if (sited_as(metric))
        return sited_as(metric)->kind;
    if (strcmp(holder, "pageable") == 0)
        return "pageable_copy";
    if (shape_above(metric, 2) == &upkeep_shape && strcmp(holder, "allocs") == 0)
        return "alloc";
    bool is_sync =
        (shape_above(metric, 2) == &syncs_shape && strcmp(holder, "host") == 0) ||
        (shape_above(metric, 1) == &work_shape && !strcmp(leaf_of(metric)->key, "sync_ns"));
    return is_sync ? "sync" : NULL;
}

const struct field *total_of_work(const struct metric *metric)
{
    const struct field *first = metric->steps[0].field;
    if (first->kind != FIELD_INLINE || first->shape != &work_shape)
        return NULL;
    for (const struct field *field = totals_shape.fields; field->key; field++)
        if (strcmp(field->key, leaf_of(metric)->key) == 0)
            return field;
    return NULL;
}

static const char *add_patterns(struct pool *pool, char *text, const struct keyword *keyword,
                                struct list *patterns)
{
    for (char *next; text; text = next) {
        next = rule_find(text, is_comma);
        if (next)
            *next++ = '\0';
        char *pattern = rule_unquoted(rule_trimmed(text));
        if (!*pattern)
            return pool_printf(pool, "'%s' needs %s, with commas between them", keyword->words + 1,
                               keyword->clause < CLAUSE_IN ? "files or functions" : "regions");
        if (patterns->count == MAX_PATTERNS)
            return pool_printf(pool, "'%s' is past the limit of %d patterns", keyword->words + 1,
                               MAX_PATTERNS);
        list_append(pool, patterns, pattern);
    }
    return NULL;
}

/* Leaves only the metric in `text`. */
static const char *cut_clauses(struct pool *pool, char *text, struct clauses *clauses)
{
    char *first = rule_find(text, is_keyword);
    for (char *at = first, *next; at; at = next) {
        const struct keyword *keyword = keyword_at(at);
        at += strlen(keyword->words);
        next = rule_find(at, is_keyword);
        char *patterns = pool_text_bytes(pool, at, next ? (size_t)(next - at) : strlen(at));
        const char *error =
            add_patterns(pool, patterns, keyword, &clauses->patterns[keyword->clause]);
        if (error)
            return error;
    }
    if (first)
        *first = '\0';
    return NULL;
}

/* Takes up call_sites[PATTERN].FIGURE, where the pattern may be a kind. */
static void read_path(struct pool *pool, const struct metric *metric, struct clauses *clauses)
{
    if (metric->length != 3 || shape_above(metric, 1) != &call_site_shape)
        return;
    const char *pattern = metric->steps[1].pattern;
    clauses->site_figure = leaf_of(metric);
    for (size_t i = 0; pattern && i < sizeof sited / sizeof *sited; i++)
        if (strcasecmp(pattern, sited[i].kind) == 0)
            clauses->site_kind = sited[i].kind;
    if (pattern && !clauses->site_kind) {
        list_append(pool, &clauses->patterns[CLAUSE_AT], (void *)pattern);
        clauses->is_path = true;
    }
}

static const char *parse_at_sites(struct pool *pool, const char *text, struct metric *metric,
                                  struct clauses *clauses)
{
    if (clauses_choose_regions(clauses))
        return "call sites are not kept by region, so a rule cannot choose both; to count one "
               "region alone, profile with --window range:NAME";
    const char *error = metric_parse_in(pool, text, &run_shape, metric);
    const struct sited *found = error ? NULL : sited_as(metric);
    for (size_t i = 0; i < sizeof sited / sizeof *sited; i++)
        found = strcasecmp(text, sited[i].name) == 0 ? &sited[i] : found;
    if (found)
        error = metric_parse_in(pool,
                                pool_printf(pool, "call_sites[%s].%s", found->kind, found->figure),
                                &run_shape, metric);
    if (error)
        return error;
    read_path(pool, metric, clauses);
    if (clauses->is_path)
        return "choose the sites once: in brackets, or after 'at'";
    if (clauses->site_figure)
        return NULL;
    return pool_printf(pool,
                       "%s is not kept by call site; syncs, pageable_copies, allocs, alloc_bytes "
                       "and lock_waits are",
                       text);
}

const char *clauses_parse(struct pool *pool, char *text, enum metric_scope scope,
                          struct metric *metric, struct clauses *clauses)
{
    const char *error = cut_clauses(pool, text, clauses);
    if (error)
        return error;
    if (clauses->patterns[CLAUSE_AT].count + clauses->patterns[CLAUSE_EXCEPT_AT].count > 0)
        return parse_at_sites(pool, text, metric, clauses);
    if (clauses_choose_regions(clauses)) {
        error = metric_parse(pool, text, METRIC_OF_REGION, metric);
        if (error || clauses->patterns[CLAUSE_OUTSIDE].count == 0 || total_of_work(metric))
            return error;
        return pool_printf(pool,
                           "'outside' takes a count or size that both the job and its regions "
                           "have, such as syncs or copy_bytes, and %s is not one",
                           text);
    }
    if (!metric_parse_in(pool, text, &run_shape, metric))
        read_path(pool, metric, clauses);
    return clauses->site_figure ? NULL : metric_parse(pool, text, scope, metric);
}
