/* `gpuprof report --format prometheus` on record folders, whose counters come from their tallies.
 */
#ifndef COMMAND_CLI_REPORT_METRICS_H
#define COMMAND_CLI_REPORT_METRICS_H

#include "base/pool.h"
#include <stdbool.h>

/* Whether each path is a folder of records, as opposed to a profile or folded workers. */
bool report_can_tally(struct pool *pool, char *const *paths, size_t count);

/* Returns the exit code. `run_id` and `output` may be NULL. */
int report_metrics(struct pool *pool, char *const *folders, size_t count, const char *run_id,
                   const char *output);

#endif
