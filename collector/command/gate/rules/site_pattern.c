#include "command/gate/rules/site_pattern.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "command/os/printf.h"
#include "report/labels/symbol.h"

/* The last colon that is not half of C++'s "::", or NULL. */
static const char *last_colon(const char *text)
{
    const char *colon = NULL;
    for (const char *at = text; (at = strchr(at, ':')); at += strspn(at, ":"))
        colon = at[1] == ':' ? colon : at;
    return colon;
}

static void read_lines(struct site_pattern *pattern)
{
    char *end;
    if (!isdigit((unsigned char)*pattern->function))
        return;
    int64_t first = strtoll(pattern->function, &end, 10);
    int64_t last = *end == '-' ? strtoll(end + 1, &end, 10) : first;
    if (!*end) {
        pattern->first_line = first;
        pattern->last_line = last;
    }
}

static unsigned names_by_looks(const struct site_pattern *pattern)
{
    if (pattern->first_line || strcasestr(pattern->file, ".py") || strchr(pattern->file, '/'))
        return NAMES_LINE;
    if (strcasestr(pattern->file, ".so"))
        return pattern->function ? NAMES_FUNCTION : NAMES_LIBRARY;
    if (strstr(pattern->function ? pattern->function : pattern->file, "::"))
        return NAMES_FUNCTION;
    return NAMES_LINE | NAMES_FUNCTION | (pattern->function ? 0 : NAMES_LIBRARY);
}

struct site_pattern site_pattern_of(struct pool *pool, const char *text)
{
    struct site_pattern pattern = {pool, .whole = pattern_of(pool, text)};
    while (strncmp(text, "./", 2) == 0)
        text += 2;
    const char *colon = last_colon(text);
    size_t length = colon ? (size_t)(colon - text) : strlen(text);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    bool is_folder = length > 0 && text[length - 1] == '/';
    pattern.file = pool_printf(pool, "%.*s%s", (int)length, text, is_folder ? "*" : "");
    pattern.of_file = pattern_of(pool, pattern.file);
    if (colon) {
        pattern.function = colon + 1 + strspn(colon + 1, " ");
        pattern.of_function = pattern_of(pool, pattern.function);
        read_lines(&pattern);
    }
    pattern.names = names_by_looks(&pattern);
    return pattern;
}

static enum match better(enum match a, enum match b)
{
    return a > b ? a : b;
}

static enum match worse(enum match a, enum match b)
{
    return a < b ? a : b;
}

/* Folders count only for a pattern that has some, or "*log*" would match /home/ada/blog/a.py. */
enum match site_pattern_match_file(struct site_pattern *pattern, const char *path)
{
    if (!path || !strchr(pattern->file, '/'))
        return pattern_match(&pattern->of_file, path_base_name(path));
    enum match match = pattern_match(&pattern->of_file, path);
    for (const char *at = path; (at = strchr(at, '/'));)
        match = better(match, pattern_match(&pattern->of_file, ++at));
    return match;
}

static enum match match_line(struct site_pattern *pattern, const struct profile_python_line *line)
{
    if (!line)
        return MATCH_NONE;
    enum match file = site_pattern_match_file(pattern, line->file);
    if (!pattern->function)
        return better(file, pattern_match(&pattern->whole, line->function));
    if (pattern->first_line)
        return line->line >= pattern->first_line && line->line <= pattern->last_line ? file
                                                                                     : MATCH_NONE;
    if (file == MATCH_NONE)
        return file;
    const char *number = pool_printf(pattern->pool, "%lld", (long long)line->line);
    return worse(file, better(pattern_match(&pattern->of_function, line->function),
                              pattern_match(&pattern->of_function, number)));
}

static enum match match_symbol(struct pool *pool, struct pattern *pattern, const char *name)
{
    enum match match = pattern_match(pattern, name);
    if (!name || match == MATCH_EXACT)
        return match;
    const char *bare = symbol_bare(pool, name);
    return better(better(match, pattern_match(pattern, bare)),
                  pattern_match(pattern, symbol_unscoped(pool, bare)));
}

static enum match match_as(struct site_pattern *pattern, const struct profile_call_site *site,
                           enum site_name name)
{
    struct pool *pool = pattern->pool;
    if (name == NAMES_LINE)
        return match_line(pattern, site->python);
    if (name != NAMES_FUNCTION)
        return pattern_match(&pattern->whole, name == NAMES_KIND ? site->kind : site->library);
    enum match whole = match_symbol(pool, &pattern->whole, site->function);
    if (!pattern->function || whole != MATCH_NONE)
        return whole;
    return worse(pattern_match(&pattern->of_file, site->library),
                 match_symbol(pool, &pattern->of_function, site->function));
}

static const char *name_of(struct pool *pool, const struct profile_call_site *site,
                           enum site_name name)
{
    if (name == NAMES_LINE)
        return pool_printf(pool, "%s:%s", site->python->file, site->python->function);
    return name == NAMES_FUNCTION ? site->function
           : name == NAMES_KIND   ? site->kind
                                  : site->library;
}

struct list sites_matching(struct site_pattern *pattern, const struct list *sites, unsigned names,
                           unsigned *matched_as)
{
    struct choice choice = {.pool = pattern->pool};
    for (size_t i = 0; i < sites->count; i++) {
        struct profile_call_site *site = sites->items[i];
        for (unsigned name = NAMES_LINE; name <= NAMES_KIND; name <<= 1) {
            enum match match = names & name ? match_as(pattern, site, name) : MATCH_NONE;
            if (match == MATCH_NONE)
                continue;
            choice_offer(&choice, site, name_of(pattern->pool, site, name), match);
            *matched_as |= name;
            break;
        }
    }
    return choice_items(&choice);
}
