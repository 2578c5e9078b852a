/*
 * Finds two holders of one exclusive lock at once. The kernel allows that only if the path has come
 * to name another file, so it is two holds of one path, on different inodes, that overlap.
 */
#ifndef REPORT_MERGE_SHARING_AT_ONCE_H
#define REPORT_MERGE_SHARING_AT_ONCE_H

#include "report/merge/sharing/sharing.h"

/* Raises each lock's `held_at_once` and `held_at_once_ns` to what the timeline shows. */
void at_once_count(struct profile *profile, struct pool *scratch);

/* Call these before and after dropping spans from the timeline, to keep what they showed. */
void at_once_before_shedding(struct profile *profile);
void at_once_after_shedding(struct profile *profile);

#endif
