/* Work on hostile input, which is given up once it has taken too much CPU time or memory. */
#ifndef COMMAND_OS_GUARD_H
#define COMMAND_OS_GUARD_H

#include <stdint.h>

#include "base/pool.h"

/*
 * `work` may be left at any instruction, so it must be safe in a signal handler, as merging is, and
 * take memory only from `pool` and its children. The CPU time that it uses is taken from
 * `allowance_ns`. Returns what `work` does, or else a fault: "takes too long to read". Only one
 * thread may call this.
 */
const char *guarded(struct pool *pool, int64_t *allowance_ns, const char *(*work)(void *context),
                    void *context);

#endif
