/* What the name of a lock file says. */
#ifndef COMMAND_USAGE_LOCK_NAMES_H
#define COMMAND_USAGE_LOCK_NAMES_H

#include "command/usage/piece.h"

/* False if the file's name says that it is for another GPU, as "gpu1.lock" does. */
bool lock_may_be_for(const char *path, const char *gpu_uuid, int64_t gpu_number);

/* Its line in an account's `lock`. The numbered slots of a folder are one lock: "slot#.lock". */
char *lock_name(struct pool *pool, const char *path);

#endif
