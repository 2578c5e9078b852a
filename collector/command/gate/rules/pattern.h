/*
 * The patterns in rules. They are fnmatch's globs, but ignore blanks and letter case, and brackets
 * may also match literally, as in test[1].
 */
#ifndef COMMAND_GATE_RULES_PATTERN_H
#define COMMAND_GATE_RULES_PATTERN_H

#include "base/list.h"
#include "base/text.h"

enum match { MATCH_NONE, MATCH_IN_OTHER_CASE, MATCH_EXACT };

struct pattern {
    const char *glob;
    const char *with_plain_brackets; /* NULL if it has none */
    struct text name;                /* scratch space for the name being matched */
};

struct pattern pattern_of(struct pool *pool, const char *text);

/* A NULL name matches nothing. */
enum match pattern_match(struct pattern *pattern, const char *name);

/* A hash that is equal for names that differ only in letter case. */
uint64_t hash_in_lower_case(const char *name);

/* The items of a list that one pattern matches. Start one as `{.pool = pool}`. */
struct choice {
    struct pool *pool;
    struct list candidates;
    struct index exact_names; /* by hash_in_lower_case */
};

void choice_offer(struct choice *choice, void *item, const char *name, enum match match);

/*
 * The matches, in the order offered. An exact match, `Add`, excludes `add` if that matched
 * only by ignoring case.
 */
struct list choice_items(const struct choice *choice);

/* A pattern for `name` that can stand in a rule, between brackets or after "per". */
const char *pattern_quote(struct pool *pool, const char *name);

#endif
