/* A figure of the call sites that a rule chooses. */
#ifndef COMMAND_GATE_RULES_SITE_BOUNDS_H
#define COMMAND_GATE_RULES_SITE_BOUNDS_H

#include "command/gate/rules/bounds.h"
#include "command/gate/rules/clauses.h"

/* Of struct profile_call_site. NULL stands for any kind. */
struct list sites_of_kind(struct pool *pool, const struct profile_run *run, const char *kind);

/* How many such calls the run made, at known sites or not. */
double calls_of_kind(const struct profile_run *run, const char *kind);

/* Those of `sites` that the clause's pattern `text` stands for. */
struct list sites_of_clause(struct pool *pool, const struct clauses *clauses, enum clause clause,
                            const char *text, const struct list *sites, unsigned *matched_as);

/* For clauses with a `site_figure`. Adds the sites that count to `chosen`. */
struct bounds site_bounds(struct pool *pool, const struct clauses *clauses,
                          const struct profile_run *run, struct list *chosen);

#endif
