/* The profile's timeline: each process's latest events, and what it did over time. */
#ifndef REPORT_PROFILE_TRACE_H
#define REPORT_PROFILE_TRACE_H

#include "report/profile/duration.h"
#include "report/profile/history.h"

struct profile_event {
    const char *kind; /* one of trace_kind_names, or "lock_wait" */
    int64_t name;     /* an index into its trace's names; for "memory", the device's number */
    int64_t tid;
    int64_t start_epoch_ns;
    int64_t duration_ns;
    int64_t bytes;
    bool unfinished;
    /* Null but for an event on a device's timeline, whose `tid` is 0. */
    int64_t device; /* the ordinal in its process */
    int64_t stream;
    int64_t submissions;
};

struct profile_trace {
    int64_t process;
    int64_t lost_events;
    struct list names;  /* of const char * */
    struct list events; /* of struct profile_event, by their start */
};

struct profile_memory_point {
    int64_t epoch_ns;
    int64_t live_bytes;
    int64_t peak_bytes;
};

struct profile_memory_history {
    int64_t process;
    int64_t device;
    int64_t step_ns;
    int64_t opened_epoch_ns; /* of the window, by this process; else null */
    int64_t closed_epoch_ns;
    struct list points; /* of struct profile_memory_point, in order */
    const char *device_uuid;
};

struct profile_timeline {
    struct list traces;         /* of struct profile_trace */
    struct list memory_history; /* of struct profile_memory_history */
    struct list history;        /* of struct profile_history */
};

/* By enum trace_kind. */
extern const char *const trace_kind_names[];

extern const struct shape event_shape;
extern const struct shape memory_history_shape;
extern const struct shape timeline_shape;

#endif
