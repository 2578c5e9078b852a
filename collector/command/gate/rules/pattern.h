/* The patterns in rules. They heed neither letter case nor blanks. */
#ifndef COMMAND_GATE_RULES_PATTERN_H
#define COMMAND_GATE_RULES_PATTERN_H

#include <stdbool.h>

#include "base/pool.h"

/*
 * `*` is any text, `?` any character, and a backslash takes the next as it is. Brackets stand for
 * themselves, as in test[1], or for a class, as in gemm_[0-9]. A NULL name matches nothing.
 */
bool glob_matches(const char *pattern, const char *name);

/* A pattern for `name` that can stand in a rule, between brackets or after "per". */
const char *glob_quote(struct pool *pool, const char *name);

#endif
