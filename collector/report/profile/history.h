/* What a process did on a GPU over time: finely for its last minutes, coarsely to its start. */
#ifndef REPORT_PROFILE_HISTORY_H
#define REPORT_PROFILE_HISTORY_H

#include "report/profile/shape.h"

struct profile_history_step {
    int64_t start_epoch_ns;
    int64_t duration_ns;
    int64_t launches; /* direct and replayed */
    int64_t syncs;
    int64_t busy_ns;        /* null where device time was not measured */
    int64_t locked_busy_ns; /* the part of it under a GPU lock, own or inherited; may be null */
    int64_t held_ns;        /* in which it had device memory */
    int64_t mean_bytes;     /* over held_ns */
    int64_t peak_bytes;
    int64_t waited_ns; /* for a lock, for room or for VRAM */
};

struct profile_history {
    int64_t process;
    int64_t device; /* the ordinal in its process; null for a waiter that has used none */
    const char *device_uuid;
    /* Of struct profile_history_step, in order. Nothing happened in the time between two. */
    struct list steps;
    /* These are not saved, and are 0 if unknown. */
    int64_t last_call_epoch_ns; /* its latest launch or sync */
    int64_t last_busy_epoch_ns; /* the end of the latest work that the steps have */
};

extern const struct shape history_shape;

#endif
