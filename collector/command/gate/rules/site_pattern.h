/* The patterns that choose call sites: FILE, FILE:FUNCTION, FILE:LINE, FUNCTION and LIBRARY. */
#ifndef COMMAND_GATE_RULES_SITE_PATTERN_H
#define COMMAND_GATE_RULES_SITE_PATTERN_H

#include "command/gate/rules/pattern.h"
#include "report/profile/regions.h"

/* What a pattern names. Bits, since a bare word may be any of them. */
enum site_name { NAMES_LINE = 1, NAMES_FUNCTION = 2, NAMES_LIBRARY = 4, NAMES_KIND = 8 };

struct site_pattern {
    struct pool *pool;
    const char *file;     /* or the library; or the whole pattern, if it has no colon */
    const char *function; /* what follows the colon, or NULL */
    int64_t first_line;   /* if that is a line or a range of them; else 0 */
    int64_t last_line;
    unsigned names; /* of enum site_name: what its looks allow */
    struct pattern whole, of_file, of_function;
};

struct site_pattern site_pattern_of(struct pool *pool, const char *text);

enum match site_pattern_match_file(struct site_pattern *pattern, const char *path);

/* The sites that match, by one of `names`. Adds the ways in which any did to `*matched_as`. */
struct list sites_matching(struct site_pattern *pattern, const struct list *sites, unsigned names,
                           unsigned *matched_as);

#endif
