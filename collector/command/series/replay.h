/*
 * Gives every run of a series the same input on the descriptors that it inherits. A file is
 * rewound. A pipe gives way to a new one for each run, which is fed from a tape of the first.
 */
#ifndef COMMAND_SERIES_REPLAY_H
#define COMMAND_SERIES_REPLAY_H

#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"

/* All zeroes replays nothing. */
struct replay {
    struct pool *pool;
    struct list files;
    struct list pipes;
    bool has_stdin;
    const char *fault; /* why no further run can get the same input, and what to do; or NULL */
};

void replay_open(struct replay *replay, struct pool *pool);

/* Puts the input in place, from its start. False if there is a `fault`. */
bool replay_start_run(struct replay *replay);

/* Returns the most that the run can have waited for a pipe's writer. */
int64_t replay_end_run(struct replay *replay);

/* Puts the pipes back, without what the runs have read of them. */
void replay_close(struct replay *replay);

#endif
