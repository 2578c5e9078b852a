/* The lock files of a profile. */
#ifndef REPORT_PROFILE_LOCKS_H
#define REPORT_PROFILE_LOCKS_H

#include "report/profile/duration.h"

/* Here and in sharing.h, `lock` is the base name of `path`. */
struct profile_lock {
    const char *lock;
    const char *path;
    const char *known_by; /* "variable", "name" or "query" */
    int64_t attempts;
    int64_t waits;
    int64_t wait_ns;
    int64_t overslept_ns; /* the part of wait_ns in which a poller slept on after the release */
    struct profile_duration holds;
    int64_t renamed_over; /* times that a holder renamed another file over it: warn if not 0 */
    int64_t replaced;     /* holds that outlasted the file's name */
    int64_t held_at_once; /* times that an exclusive holder was not alone: warn if not 0 */
    int64_t held_at_once_ns;
    int64_t failed_writes; /* of the ledger */
    int64_t ledger_holds;  /* holds that used the ledger; the four below count among these alone */
    int64_t gpu_work_holds;
    int64_t gpu_work_hold_ns;
    int64_t sleep_holds;
    int64_t sleep_ns;

    /* Hidden. */
    struct list keepers; /* of struct profile_keeper */
    int64_t least_view;  /* of its users' record_file_view; equal if all see the same files */
    int64_t greatest_view;
    int64_t shed_at_once; /* what holds that have left the timeline add to held_at_once */
    int64_t shed_at_once_ns;
};

/* A record_keeper. finish_sharing joins these to their holds, and consumes them. */
struct profile_keeper {
    int64_t process; /* whose record has it */
    int64_t state;   /* enum keeper_state */
    int64_t pid;     /* for KEEPER_FOUND, as are `uid` and `command` */
    int64_t uid;
    struct list command;
    int64_t locker;
    int64_t device;
    int64_t inode;
    int64_t first_byte;
    int64_t last_byte;
    int64_t first_ns;
    int64_t first_epoch_ns;
    int64_t last_ns;
    int64_t gone_ns; /* it let go between last_ns and this */
    bool whole_file;
    bool shared;
    bool has_no_end;
};

/* A lock that is not a GPU lock, and counts in no phase. */
struct profile_other_lock {
    const char *lock;
    const char *path;
    bool noise; /* of a kind that is known to guard no GPU */
    int64_t attempts;
    int64_t total_ns;
    int64_t polled_ns;
};

extern const struct shape lock_shape;
extern const struct shape keeper_shape;
extern const struct shape other_lock_shape;

#endif
