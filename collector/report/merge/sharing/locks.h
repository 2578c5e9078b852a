/* The locks of a profile, and the holds that were going on when a record ended. */
#ifndef REPORT_MERGE_SHARING_LOCKS_H
#define REPORT_MERGE_SHARING_LOCKS_H

#include "report/merge/sharing/sharing.h"

/* The profile's row for the lock with this name id, added if need be. */
struct profile_lock *sharing_lock(struct sharing_merge *merge, uint32_t path);

void sharing_merge_locks(struct sharing_merge *merge);
void sharing_finish_locks(struct profile *profile, struct pool *scratch);

#endif
