/* Makes one profile of any mix of record folders, record files and profile JSON. */
#ifndef COMMAND_LOAD_INPUTS_H
#define COMMAND_LOAD_INPUTS_H

#include "report/profile/profile.h"

/* In the folder of a series, beside run-001 and the rest: the profile with all its runs. */
#define SERIES_FILE "series.json"

/* Which run to take from a folder that holds several. All zeroes takes the latest. */
struct run_choice {
    const char *run_id;
    bool all;
    bool is_live; /* for `top`: prints no messages, and reads a series' records, not its JSON */
};

/*
 * The finished profile. A bad record file is named on stderr and under `missed`, and skipped.
 * NULL, after a message, if a path cannot be read or there is nothing to report. `choice` may be
 * NULL.
 */
struct profile *inputs_load(struct pool *pool, char *const *paths, size_t count,
                            const struct run_choice *choice);

void say_no_records(const char *folder);

#endif
