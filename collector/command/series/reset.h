/*
 * Runs the --reset command, which restores the starting state before
 * each run. It is not profiled.
 */
#ifndef COMMAND_SERIES_RESET_H
#define COMMAND_SERIES_RESET_H

#include "report/profile/runs.h"

enum { RESET_OUTPUT_BYTES = 1024 };

/* Fills in all of the receipt but `run`. A `timeout_ns` of 0 means none. */
struct profile_reset reset_run(struct pool *pool, const char *command, int64_t timeout_ns);

/* The command as a profile may show it, with its secrets hidden. */
const char *reset_describe(struct pool *pool, const char *command);

#endif
