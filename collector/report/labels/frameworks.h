/* What a profile shows of the framework that its program uses. */
#ifndef REPORT_LABELS_FRAMEWORKS_H
#define REPORT_LABELS_FRAMEWORKS_H

#include "report/profile/profile.h"

bool profile_is_pytorch(const struct profile *profile);

/*
 * Whether the blocks belong to a caching allocator, which hands them to one tensor after another.
 * Their region and line are then only where the cache had to grow.
 */
bool live_memory_is_cached(const struct profile_live_memory *live);

#endif
