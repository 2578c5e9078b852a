/* Finds each old spot again among the new ones, wherever an edit or a build has put it. */
#ifndef COMMAND_GATE_SITES_MATCHING_H
#define COMMAND_GATE_SITES_MATCHING_H

#include "command/gate/sites/spots.h"

/* Sets the members of the spots that say so. */
void spots_match(struct pool *pool, const struct list spots[SIDES]);

#endif
