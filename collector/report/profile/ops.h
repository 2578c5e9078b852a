/* The requests for the GPU that have not succeeded. */
#ifndef REPORT_PROFILE_OPS_H
#define REPORT_PROFILE_OPS_H

#include "report/profile/duration.h"

/* VRAM polling that may have been a wait, with what it adds to the totals if it was. */
struct profile_doubt {
    int64_t ops;
    struct profile_duration polls;
    int64_t start_ns;
    int64_t poll_ns;
    bool has_failed;
    bool is_likely;
    bool by_children;
    bool is_unread; /* the answers were printed, and the script did not read them */
};

/* An op that has not succeeded. */
struct profile_unfinished_op {
    int64_t process;
    int64_t tid;
    const char *waiting_for; /* "lock", "room" (in the ledger) or "vram" */
    const char *lock;        /* the one that it tried last; NULL if it tried none */
    const char *path;
    int64_t holder; /* the last one that it waited for; null if unknown */
    int64_t tries;
    int64_t start_epoch_ns;
    int64_t total_ns;
    bool waiting; /* it still waited when its process was last seen; else it gave up */

    /* Hidden: used in merging, and left out of the JSON. */
    int64_t last_try_ns;
    struct profile_doubt *doubt; /* NULL in a finished profile */
};

extern const struct shape doubt_shape;
extern const struct shape unfinished_op_shape;

#endif
