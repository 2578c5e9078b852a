/* Which items of a profile's list a rule's pattern stands for. */
#ifndef COMMAND_GATE_RULES_SELECTION_H
#define COMMAND_GATE_RULES_SELECTION_H

#include "report/profile/profile.h"

/* Of regions, it leaves out any that lie inside another match, which has their work already. */
struct list items_matching(struct pool *pool, const struct shape *shape, const struct list *items,
                           const char *pattern);

#endif
