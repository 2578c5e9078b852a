/*
 * Plays a tape to one run, through a new pipe. A child process does it, so that the program still
 * gets all of its input if gpuprof is killed.
 */
#ifndef COMMAND_SERIES_FEEDER_H
#define COMMAND_SERIES_FEEDER_H

#include "command/series/tape.h"

struct feeder {
    int output; /* the end that the program reads */
    pid_t pid;
    int control;
    struct feeding *feeding;
};

struct feeder_outcome {
    int64_t read_bytes;
    int64_t waited_ns; /* the most that the program can have waited for the source's writer */
};

/* False sets errno. */
bool feeder_start(struct feeder *feeder, struct tape *tape);
struct feeder_outcome feeder_stop(struct feeder *feeder);

#endif
