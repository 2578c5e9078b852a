/* The profile's histories, once they are merged: docs/history.md. */
#ifndef REPORT_MERGE_HISTORY_HISTORY_H
#define REPORT_MERGE_HISTORY_HISTORY_H

#include "report/profile/profile.h"

/* The steps of one history, and of all in a profile beyond the first few of each. */
enum { HISTORY_MOST_STEPS = 1280, HISTORY_JOB_STEPS = 8 * HISTORY_MOST_STEPS };

/* Leaves one history for each row of `processes` and GPU. They share `budget` steps. */
void history_thin(struct profile *profile, size_t budget);

/* Adds a wait that its record alone did not bear out. history_thin must follow. */
void history_add_wait(struct profile *profile, const struct profile_lock_span *span);

#endif
