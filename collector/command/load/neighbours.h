/* The processes of other runs that had the GPU's memory while this one was short of it. */
#ifndef COMMAND_LOAD_NEIGHBOURS_H
#define COMMAND_LOAD_NEIGHBOURS_H

#include "report/profile/profile.h"

/* Whether a process of the profile waited for memory, or ran out of it. */
bool neighbours_are_wanted(const struct profile *profile);

/*
 * Gives those among `files`, of struct record_file, a row that is not profiled, with its memory and
 * nothing else. Call it before the profile is finished.
 */
void neighbours_add(struct profile *profile, const struct list *files);

/* In merged profiles, one may have seen from outside a process that another has too. */
void neighbours_join_doubles(struct profile *profile);

#endif
