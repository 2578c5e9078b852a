/* The rules of a budget: METRIC [CLAUSE...] [per REGION] <= VALUE. */
#ifndef COMMAND_GATE_RULES_RULE_H
#define COMMAND_GATE_RULES_RULE_H

#include "command/gate/rules/clauses.h"

enum {
    BUDGET_MAX_BYTES = 1024 * 1024,
    BUDGET_MAX_LINE_BYTES = 8192,
    BUDGET_MAX_RULES = 10000,
    BUDGET_MAX_ERRORS = 20,
};

struct rule {
    const char *origin;  /* "gpu.budget:3" */
    const char *subject; /* what stands before the sign */
    const char *region;  /* the pattern after "per", or NULL */
    struct metric metric;
    struct clauses clauses;
    const struct metric *namesake; /* the counter that it means instead, if the profile has it */
    bool at_least;                 /* the sign is >= */
    double limit;
};

struct budget {
    struct list rules;  /* of struct rule */
    struct list errors; /* of const char *: each says where, and what is wrong */
};

/* Adds one rule, or an error. */
void budget_add_rule(struct pool *pool, struct budget *budget, const char *line,
                     const char *origin);

/* Adds the rules in a file's bytes. A file with none is an error. */
void budget_add_bytes(struct pool *pool, struct budget *budget, const void *bytes, size_t length,
                      const char *name);
void budget_add_file(struct pool *pool, struct budget *budget, const char *path);

#endif
