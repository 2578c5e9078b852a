/* What a rule's limit is held against, over all the runs of a side. */
#ifndef COMMAND_GATE_RULES_MEASURE_H
#define COMMAND_GATE_RULES_MEASURE_H

#include "command/gate/rules/bounds.h"
#include "command/gate/rules/rule.h"
#include "command/gate/side.h"

struct measure {
    struct bounds bounds; /* of the worst run for a count or a size; the medians for a time */
    double least;         /* the lowest value of any run */
    size_t unmeasured;    /* matches that have no value, in the run with the most */
    size_t absent_runs;   /* in which a pattern matched nothing */
    const struct profile_run *worst; /* or the first, for a metric that no run has */
    double worst_whole;              /* its value before "per" divided it */
};

/* The rule, or the one on a counter with the same words in its name, if the runs have that. */
struct rule rule_as_meant(struct pool *pool, const struct rule *rule, const struct side *side);

/* Returns NULL, or why the rule does not fit these runs. */
const char *rule_measure(struct pool *pool, const struct rule *rule, const struct side *side,
                         struct measure *measure);

#endif
