/* How busy the devices were. Idle means that none of a process's own work was running there. */
#ifndef REPORT_PROFILE_ACTIVITY_H
#define REPORT_PROFILE_ACTIVITY_H

#include "report/profile/python.h"

/* span_ns is busy_ns plus idle_ns. */
struct profile_busy_time {
    int64_t span_ns; /* from the first submission to the last completion, within the window */
    int64_t busy_ns;
    int64_t idle_ns;
    int64_t error_ns;      /* of either: half of a 95% interval */
    int64_t disturbed_ns;  /* the part of error_ns that allows for events beside short kernels */
    int64_t collective_ns; /* NCCL's kernels, which are busy while they wait for other ranks */
};

struct profile_device_activity {
    int64_t device; /* the ordinal in its process */
    struct profile_busy_time time;
};

struct profile_site {
    const char *function; /* both as in struct profile_call_site */
    const char *library;
    struct profile_python_line *python; /* NULL where it is not known */
    int64_t backtrace; /* working state: the hash of one that is not symbolised yet, or 0 */
};

/* The values of a gap's `cause`: see enum gap_cause. */
#define CAUSE_LAUNCH "launch"
#define CAUSE_SYNC "sync"
#define CAUSE_HOST "host"

struct profile_gap {
    const char *cause;
    const char *next; /* what ended it: "kernel", "graph", "copy" or "memset" */
    int64_t count;
    int64_t idle_ns;
    int64_t longest_ns;
    struct profile_site from; /* the last submission or wait before it */
    struct profile_site to;
    struct profile_site *during; /* where the host was meanwhile; NULL where it is not known */
};

/* So many gaps keep their sites. The others are summed by cause and `next`, in rows with none. */
enum { JOB_GAPS = 32, PROCESS_GAPS = 4 };

struct profile_activity {
    struct profile_busy_time time; /* summed over devices */
    struct list devices;           /* of struct profile_device_activity; empty in the job's sum */
    struct list gaps;              /* of struct profile_gap, the costliest first */
};

extern const struct shape busy_time_shape;
extern const struct shape device_activity_shape;
extern const struct shape site_shape;
extern const struct shape gap_shape;
extern const struct shape activity_shape;

/* Adds `part` to `*sum`. Either may be NULL. */
void activity_add(struct pool *pool, struct profile_activity **sum,
                  const struct profile_activity *part);

#endif
