/* The profile's histories, once they are merged: docs/history.md. */
#ifndef REPORT_MERGE_HISTORY_HISTORY_H
#define REPORT_MERGE_HISTORY_HISTORY_H

#include "report/profile/profile.h"

enum { HISTORY_MOST_STEPS = 1280 };

/* How many steps a process may have on a GPU, with so many processes as the profile has by now. */
size_t history_allowance(const struct profile *profile);

/*
 * Leaves one history for each row of `processes` and GPU, with at most `most` steps, or
 * `most_summed` for a row of summed workers.
 */
void history_thin(struct profile *profile, size_t most, size_t most_summed);

/* Adds a wait that its record alone did not bear out. history_thin must follow. */
void history_add_wait(struct profile *profile, const struct profile_lock_span *span);

#endif
