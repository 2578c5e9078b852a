/* Shows how far a series has come, where stderr is a terminal. */
#ifndef COMMAND_SERIES_PROGRESS_H
#define COMMAND_SERIES_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

struct progress {
    int64_t total; /* runs; 0 where there is no set end */
    int64_t done;
    int64_t spent_ns;
    bool in_place; /* the program writes nothing to the terminal, so one line can be redrawn */
};

/* Before a run. `what` tells it from the others: "warm-up", "new" or NULL. */
void progress_show(const struct progress *progress, const char *what);

/* After it, and before any message. */
void progress_advance(struct progress *progress, int64_t wall_ns);

#endif
