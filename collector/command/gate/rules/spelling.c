#include "command/gate/rules/spelling.h"

#include <string.h>
#include <sys/stat.h>

#include "command/gate/rules/region_bounds.h"
#include "command/gate/rules/site_bounds.h"
#include "command/gate/rules/site_pattern.h"
#include "command/os/files.h"
#include "command/os/printf.h"
#include "report/labels/name_sums.h"

enum { MAX_FILES_TRIED = 64, MAX_SOURCE_BYTES = 4 << 20 };

static bool any_run_has(struct pool *pool, const struct clauses *clauses, enum clause clause,
                        const char *text, const struct side *side)
{
    for (size_t i = 0; i < side->runs.count; i++) {
        const struct profile_run *run = side->runs.items[i];
        /* A call of any kind shows that a forbidden place exists. */
        struct list sites =
            sites_of_kind(pool, run, clause == CLAUSE_EXCEPT_AT ? clauses->site_kind : NULL);
        unsigned names = 0;
        struct list found = clause >= CLAUSE_IN
                                ? regions_matching(pool, run, text)
                                : sites_of_clause(pool, clauses, clause, text, &sites, &names);
        if (found.count > 0)
            return true;
    }
    return false;
}

/* Of struct name_sum. Sets `*has_sites` if any call has a site, with a line or without. */
static struct list python_files(struct pool *pool, const struct side *side, bool *has_sites)
{
    struct name_sums files = {.pool = pool};
    for (size_t r = 0; r < side->runs.count; r++) {
        const struct profile_run *run = side->runs.items[r];
        *has_sites |= run->annotations.call_sites.count > 0;
        for (size_t i = 0; i < run->annotations.call_sites.count; i++) {
            const struct profile_call_site *site = run->annotations.call_sites.items[i];
            if (site->python && site->python->file)
                name_sums_add(&files, site->python->file, 1);
        }
    }
    return files.entries;
}

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* Looks in the current folder, and in those of the profile's files and above them. */
static const char *find_source(struct pool *pool, const char *name, const struct list *files)
{
    const char *path = *name == '/' ? name : pool_printf(pool, "./%s", name);
    for (size_t i = 0; !is_file(path) && i < files->count && i < MAX_FILES_TRIED; i++) {
        const char *known = ((struct name_sum *)files->items[i])->name;
        for (size_t length = strlen(known); length > 0 && !is_file(path); length--)
            if (known[length - 1] == '/')
                path = pool_printf(pool, "%.*s%s", (int)length, known, name);
    }
    return is_file(path) ? path : NULL;
}

/* True also where the file cannot be read, or the name is one such as <module>. */
static bool may_define(struct site_pattern *pattern, const char *path)
{
    struct text source = {.pool = pattern->pool};
    if (strpbrk(pattern->function, "<>") || file_read(&source, path, MAX_SOURCE_BYTES))
        return true;
    for (const char *at = text_string(&source); (at = strstr(at, "def "));) {
        at += strlen("def ");
        size_t length = strcspn(at, "([\n");
        if (pattern_match(&pattern->of_function, pool_text_bytes(pattern->pool, at, length)))
            return true;
        at += length;
    }
    return false;
}

/* For a pattern after "at" that matches no call at all. */
static const char *check_unmatched(struct pool *pool, const struct rule *rule, const char *text,
                                   const struct list *files, struct list *unverified)
{
    struct site_pattern pattern = site_pattern_of(pool, text);
    bool is_literal = pattern.names == NAMES_LINE && !strpbrk(pattern.file, "*?[\\");
    const char *source = is_literal ? find_source(pool, pattern.file, files) : NULL;
    const char *seen = NULL;
    for (size_t i = 0; i < files->count && !seen; i++) {
        const char *file = ((struct name_sum *)files->items[i])->name;
        seen = site_pattern_match_file(&pattern, file) ? file : NULL;
    }
    if (is_literal && seen && is_file(seen))
        source = seen;
    if (source && pattern.function && !pattern.first_line && !may_define(&pattern, source))
        return pool_printf(
            pool, "'%s' matches no call site, and %s defines no such function%s", text, source,
            strchr(pattern.function, '.') ? "; name a method without its class" : "");
    if (source)
        return NULL;
    if (is_literal && !seen)
        return pool_printf(pool,
                           "'%s' matches no call site, and no such file was found; if it is just "
                           "clean, give its path from the current folder",
                           text);
    if (rule->limit > 0 || rule->at_least || rule->clauses.is_path)
        return pool_printf(pool, "'%s' matches nothing among the profile's call_sites", text);
    list_append(pool, unverified,
                pool_printf(pool, "'%s' in %s matches no call site: it is clean, or misspelt", text,
                            rule->origin));
    return NULL;
}

const char *clauses_check(struct pool *pool, const struct rule *rule, const struct side *side,
                          struct list *unverified, struct list *notes)
{
    const struct clauses *clauses = &rule->clauses;
    bool has_sites = false;
    struct list files =
        clauses->site_figure ? python_files(pool, side, &has_sites) : (struct list){0};
    for (enum clause clause = 0; clause < CLAUSES; clause++) {
        for (size_t i = 0; i < clauses->patterns[clause].count; i++) {
            const char *text = clauses->patterns[clause].items[i], *error = NULL;
            if (any_run_has(pool, clauses, clause, text, side))
                continue;
            if (has_sites && files.count == 0 && site_pattern_of(pool, text).names == NAMES_LINE)
                error = pool_printf(pool,
                                    "the profile has no Python lines to find '%s' among; they "
                                    "need CPython 3.9 to 3.14, and GPUPROF_PYTHON not 0",
                                    text);
            else if (clause == CLAUSE_AT)
                error = check_unmatched(pool, rule, text, &files, unverified);
            else if (clause == CLAUSE_IN)
                error = pool_printf(pool, "'%s' matches nothing among the profile's regions", text);
            else
                list_append(
                    pool, notes,
                    pool_printf(pool, "'%s' in %s allows nothing: the profile has no such %s.",
                                text, rule->origin, clause == CLAUSE_OUTSIDE ? "region" : "call"));
            if (error)
                return error;
        }
    }
    return NULL;
}
