/* Rules on waits, which must hold in a run that waited for nothing. */
#ifndef COMMAND_GATE_RULES_WAITING_H
#define COMMAND_GATE_RULES_WAITING_H

#include "report/profile/profile.h"

bool lists_waits(const struct field *field);

/* Whether the pattern chooses a resource, or one of the GPU locks. Else it may be misspelt. */
bool can_be_waited_for(struct pool *pool, const struct profile_sharing *sharing,
                       const char *pattern);

#endif
