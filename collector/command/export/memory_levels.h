/* Each process's memory over time, from whichever of its two records of that is finer. */
#ifndef COMMAND_EXPORT_MEMORY_LEVELS_H
#define COMMAND_EXPORT_MEMORY_LEVELS_H

#include "report/profile/profile.h"

/*
 * Of struct profile_memory_history: the profile's own, whose steps are all of one length, with the
 * end of a long run taken from `history`. A row of summed workers gets their mean level.
 */
struct list finest_memory_levels(struct pool *pool, const struct profile *profile);

#endif
