/* A figure in some regions and outside others, with no call counted twice. */
#ifndef COMMAND_GATE_RULES_REGION_BOUNDS_H
#define COMMAND_GATE_RULES_REGION_BOUNDS_H

#include "command/gate/rules/bounds.h"
#include "command/gate/rules/reading.h"
#include "command/gate/rules/rule.h"

/* The regions that match, but for marks. */
struct list regions_matching(struct pool *pool, const struct profile_run *run, const char *pattern);

/* For a rule with "in" or "outside". `reading` gets what else there is to say of it. */
struct bounds region_bounds(struct pool *pool, const struct rule *rule,
                            const struct profile_run *run, struct reading *reading);

#endif
