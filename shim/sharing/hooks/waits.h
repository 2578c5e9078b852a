/* A call with a time limit is a sleep if the time runs out. Neither function changes errno. */
#ifndef SHIM_SHARING_HOOKS_WAITS_H
#define SHIM_SHARING_HOOKS_WAITS_H

#include <stdbool.h>
#include <stdint.h>

struct pause {
    uint64_t start_ns; /* 0 if it is not to be counted */
    bool is_shown;     /* in the record, as a sleep in progress */
};

struct pause sharing_pause_begin(void);
void sharing_pause_end(struct pause pause, bool has_run_out);

#endif
