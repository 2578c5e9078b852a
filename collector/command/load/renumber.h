/* Changes the rows of a profile's `processes`, and every id that refers to them. */
#ifndef COMMAND_LOAD_RENUMBER_H
#define COMMAND_LOAD_RENUMBER_H

#include "report/profile/profile.h"

/*
 * Makes `rows` the profile's processes. `heirs` has, for each old id, the one of `rows` that takes
 * its place. The profile must not have been finished.
 */
void renumber_processes(struct profile *profile, struct list rows, void *const *heirs);

/* Orders all that has a process as if the records had been merged at once, by rank and start. */
void order_processes(struct profile *profile);

/* Rebuilds the indexes of the profile's lists, which a copy lacks. */
void index_lists(struct profile *profile);

/* Processes that now share a row share their rows in `waits`. */
void join_waits(struct profile *profile);

#endif
