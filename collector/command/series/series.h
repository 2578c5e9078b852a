/* A series: runs a job once or many times, and records each run and the host's state around it. */
#ifndef COMMAND_SERIES_SERIES_H
#define COMMAND_SERIES_SERIES_H

#include "command/job/job.h"

enum {
    SERIES_MAX_RUNS = 10000,
    SERIES_OPEN_ENDED_RUNS = 100, /* a series with no set end lists this many, the latest */
};

struct series_options {
    int64_t repeat;    /* 0 if not given: one run, or with `until_fail` as many as it takes */
    int64_t warmup;    /* runs before those that are measured */
    const char *reset; /* a shell command that runs before every run, or NULL */
    bool until_fail;
};

/*
 * Returns the profile of the representative run, with `runs` and their summary, and sets the code
 * to exit with. Where not even one run could be started, it says why and returns NULL.
 */
struct profile *series_run(struct pool *pool, const struct job_request *job,
                           const struct series_options *options, int *exit_code);

/*
 * Runs two jobs in turn, as old new, new old, old new..., so that neither always goes first. Stops
 * at the first failure. Returns 0 and both profiles, or after a message the failure's exit code.
 * A job's `stdin_path` stands in only for standard input that cannot be replayed, as a terminal's.
 */
int series_interleave(struct pool *pool, const struct job_request jobs[2],
                      const struct series_options *options, struct profile *profiles[2]);

#endif
