/* Gives each rise in syncs, pageable copies or allocations the call sites behind it. */
#ifndef COMMAND_GATE_VERDICT_BLAME_H
#define COMMAND_GATE_VERDICT_BLAME_H

#include "command/gate/sites/sites.h"
#include "command/gate/verdict/verdict.h"

void finding_name_site(struct pool *pool, struct finding *finding, const struct site_change *site,
                       bool is_certain);

/* Call it once the baseline was judged. */
void verdict_blame_sites(struct verdict *verdict, const struct side sides[SIDES]);

#endif
