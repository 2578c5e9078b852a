/* Asks NVML who has the memory, while a profiled process waits for it or after it has run out. */
#ifndef COMMAND_LIVE_MEMORY_WATCH_H
#define COMMAND_LIVE_MEMORY_WATCH_H

#include <pthread.h>

#include "command/live/live_record.h"
#include "command/machine/census.h"

/* All zeroes is a start. */
struct memory_watch {
    struct census *census;  /* the errand's while it is out; NULL while NVML is closed */
    const char *own_folder; /* the name of one that has the job's records and no others; or NULL */
    pthread_t errand;
    bool is_out;
    uint64_t asked_ns;
    uint64_t rest_ns;    /* that the last census has to be followed by */
    uint64_t changed_ns; /* when the strangers last changed */
};

/*
 * Checks once. `running` are the job's readable records, of struct live_record. It waits for NVML
 * for a few milliseconds at most: a later call notes a later answer.
 */
void memory_watch_step(struct memory_watch *watch, const struct list *running);

/* For a record that is about to be closed: if it has a new error, waits a while for NVML. */
void memory_watch_last_call(struct memory_watch *watch, struct live_record *live);

/* For a private copy of a running process's record. One answer serves all the calls on `watch`. */
void memory_watch_glance(struct memory_watch *watch, struct live_record *live);

void memory_watch_end(struct memory_watch *watch);

#endif
