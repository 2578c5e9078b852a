/*
 * The metrics' names. A *group* is the series that have the same labels and come and go together;
 * its kind lists their families, one for each of its values. The tally stores kinds and values by
 * their numbers, so new ones go at the end.
 */
#ifndef COMMAND_METRICS_FAMILIES_H
#define COMMAND_METRICS_FAMILIES_H

#include "report/profile/profile.h"

enum group_kind {
    GROUP_PROGRAM,
    GROUP_PHASES,
    GROUP_DEVICE,
    GROUP_LOCK,
    GROUP_LOCK_WAIT,
    GROUP_MEMORY_WAIT,
    GROUP_LOCK_FAULT,
    GROUP_KERNEL_LAUNCHES,
    GROUP_KERNEL_TIME,
    GROUP_REGION,
    GROUP_ADVICE,
    GROUP_KINDS,
};

enum { PROCESS_ENDS = 5, FINAL_ENDS = 3 };

/* How processes end. With one of the first FINAL_ENDS, a process is over. */
extern const char *const process_end_names[PROCESS_ENDS];

enum {
    PROGRAM_WALL,
    PROGRAM_START,
    PROGRAM_LOSS,       /* the latest, in Unix seconds */
    PROGRAM_IS_LACKING, /* 1 for as long as the folder shows a loss */
    PROGRAM_SIMULATED,
    PROGRAM_PROCESSES,
    PROGRAM_ENDED = PROGRAM_PROCESSES + PROCESS_ENDS,
    PROGRAM_INCOMPLETE_PROCESSES = PROGRAM_ENDED + FINAL_ENDS,
    PROGRAM_UNPROFILED,
    PROGRAM_OPS,
    PROGRAM_WAITERS,
    PROGRAM_LONGEST_WAIT,
    PROGRAM_VALUES,
};

/* The values of one phase's histogram: the bounded buckets come first. */
enum { PHASE_BOUNDS = 7, PHASE_ALL = PHASE_BOUNDS, PHASE_SUM, PHASE_VALUES };

/* Powers of two in nanoseconds, where the profile's own buckets end. */
extern const int64_t phase_bounds_ns[PHASE_BOUNDS];

enum {
    DEVICE_LAUNCHES,
    DEVICE_REPLAYED_LAUNCHES,
    DEVICE_GRAPH_LAUNCHES,
    DEVICE_LAUNCH_TIME,
    DEVICE_TIME,
    DEVICE_GRAPH_TIME,
    DEVICE_BUSY,
    DEVICE_IDLE,
    DEVICE_HELD,
    DEVICE_SYNCS,
    DEVICE_IMPLICIT_SYNCS,
    DEVICE_PAGEABLE_COPIES,
    DEVICE_ALLOCATIONS,
    DEVICE_ERRORS,
    DEVICE_PEAK_BYTES,
    DEVICE_LIVE_BYTES,
    DEVICE_COPIES,
    DEVICE_COPIED_BYTES = DEVICE_COPIES + COPY_DIRECTIONS,
    DEVICE_VALUES = DEVICE_COPIED_BYTES + COPY_DIRECTIONS,
};

enum { LOCK_WAIT_TIME, LOCK_WAITS, LOCK_HOLDS, LOCK_HOLD_TIME, LOCK_VALUES };
enum { FAULT_AT_ONCE, FAULT_AT_ONCE_TIME, FAULT_FAILED_WRITES, FAULT_VALUES };
enum { REGION_SELF_TIME, REGION_CALLS, REGION_VALUES };
enum { ADVICE_TIME, ADVICE_BYTES, ADVICE_VALUES };

enum value_rule {
    VALUE_COUNTER, /* adds up, and lasts */
    VALUE_HIGHEST, /* the highest that was ever given */
    /* The others are of one round. */
    VALUE_SUM,
    VALUE_MOST,
    VALUE_LEAST, /* has no series in a round that gives none */
};

enum value_form {
    FORM_COUNT,
    FORM_SECONDS,    /* kept in nanoseconds */
    FORM_HISTOGRAM,  /* PHASE_VALUES for each of the labels */
    FORM_INCOMPLETE, /* made of PROGRAM_LOSS and PROGRAM_IS_LACKING */
    FORM_HIDDEN,
};

struct metric_family {
    const char *name; /* NULL for the later values of a family that has several */
    const char *help;
    enum value_rule rule;
    enum value_form form;
    /* Of a family with a value for each of `count` labels. */
    const char *key;
    const char *const *labels;
    size_t count;
};

/* How much of its name a group has. The rest reads "(other)". */
enum group_level { LEVEL_SUBJECT, LEVEL_PROGRAM, LEVEL_USER, LEVEL_ALL };

enum { SUBJECT_LABELS = 4 };

struct group_spec {
    const struct metric_family *families;
    size_t width;
    size_t places[LEVEL_ALL]; /* how many groups each level may have */
    const char *subject_keys[SUBJECT_LABELS];
    bool has_gpu;
    bool is_private;  /* its subjects are known only to their user */
    bool is_optional; /* a group of zeroes is worth a place only while there are plenty */
};

extern const struct group_spec group_specs[GROUP_KINDS];

/* The family of a group's value. */
const struct metric_family *family_of_value(enum group_kind kind, size_t value);

#endif
