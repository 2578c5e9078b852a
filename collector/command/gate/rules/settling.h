/* Tells runs that had not settled, as while a cache fills, from counts that merely vary. */
#ifndef COMMAND_GATE_RULES_SETTLING_H
#define COMMAND_GATE_RULES_SETTLING_H

#include "command/gate/side.h"
#include "command/gate/stats.h"

/* So many runs must remain, to show that the counts have settled. */
enum { SETTLED_RUNS = 3 };

struct settled_runs {
    struct side side;
    struct list remarks; /* of const char *: what was left out or is refused, and what to do */
    bool is_refused;
};

/* Each profile is a series of its own, unless all have a single run. */
struct settled_runs runs_settled(struct pool *pool, const struct side *side);

/* How many of the first values stand apart from all the later ones. */
size_t unsettled_lead(struct pool *pool, struct sample values);

/* Whether the values rise, or fall, to the very end, and more evenly or further than by chance. */
bool keeps_moving(struct sample values);

#endif
