/* What folding shares with the merging of busy and idle time. */
#ifndef REPORT_MERGE_ACTIVITY_H
#define REPORT_MERGE_ACTIVITY_H

#include "report/profile/activity.h"

/*
 * Sorts the gaps, and leaves the `limit` costliest of those that have a site. The others join the
 * row of their cause and `next` that has none, so no idle time is lost.
 */
void activity_shorten(struct pool *pool, struct profile_activity *activity, size_t limit);

#endif
