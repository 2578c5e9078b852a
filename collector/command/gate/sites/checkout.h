/* Pooled profiles may come from different checkouts or commits, whose lines cannot be added up. */
#ifndef COMMAND_GATE_SITES_CHECKOUT_H
#define COMMAND_GATE_SITES_CHECKOUT_H

#include "command/gate/side.h"

/* The side's typical profile, by its calls, and the others that have their lines where it has. */
struct side side_of_one_checkout(struct pool *pool, const struct side *side);

#endif
