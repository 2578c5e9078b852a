/* The profile's processes: their identity, how they ended, their threads' state and their ranks. */
#ifndef REPORT_PROFILE_PROCESSES_H
#define REPORT_PROFILE_PROCESSES_H

#include "report/profile/activity.h"
#include "report/profile/python.h"
#include "report/profile/steps.h"

struct profile;

/* The values of a process's `end`. Compare with process_ended_by. */
#define END_EXIT "exit"
#define END_SIGNAL "signal"
#define END_EXEC "exec"
#define END_RUNNING "running"
#define END_UNKNOWN "unknown"

/* A thread of a process that is still running or was killed. */
struct profile_thread {
    int64_t tid;
    const char *activity; /* host, launch, copy, sync, query_spin, memory or lock_wait */
    const char *call;     /* the driver call or the lock; NULL outside CUDA */
    const char *doing;    /* the two in words: "in cuStreamSynchronize", "outside CUDA" */
    const char *region;
    int64_t since_epoch_ns;
    int64_t for_ns; /* until the report or the death; null where that time is unknown */
    /* The line of its call; or else an earlier one, at which it was last seen. Both may be NULL. */
    struct profile_python_line *python;
    struct profile_python_line *python_before;
};

/* Launches of one kernel since the last completion that the process confirmed. */
struct profile_queued {
    const char *name;
    const char *demangled;
    const char *label;
    int64_t launches;
    const char *graph; /* a graph's signature, or NULL */
};

struct profile_process {
    int64_t id; /* its place in `processes` */
    int64_t pid;
    int64_t parent_pid;
    int64_t uid;
    const char *user;
    const char *host;
    int64_t rank;
    int64_t world_size;
    struct list command; /* of const char * */
    bool profiled;
    /*
     * How many finished workers the row sums; 0 in the row of one process. Such a row has no pid,
     * and lasts from the first start to the last end. Its `peak_bytes` is the highest of any one
     * worker; `wall_ns` and the other figures are sums.
     */
    int64_t summed;

    const char *end;
    int64_t exit_code;
    int64_t signal;
    bool dismissed; /* no failure: killed or left by a job that succeeded, or a try on a lock */

    const char *run_id;
    const char *launcher_job;
    /* With the pid, these tell one process from all others. Its exec images share them. */
    const char *boot_id;
    int64_t pid_namespace;
    int64_t start_jiffies;

    /* On CLOCK_MONOTONIC, so comparable only where `boot_id` is the same. */
    int64_t start_ns;
    int64_t last_ns; /* its end, or the latest instant at which it is known to have lived */
    int64_t start_epoch_ns;
    int64_t wall_ns;

    /* Null until merge_cuda sets them. */
    int64_t launches;           /* direct and replayed */
    int64_t unawaited_launches; /* of kernels and graphs, that no wait has shown to be done */
    int64_t syncs;
    int64_t copies;
    int64_t peak_bytes;
    int64_t live_bytes;
    int64_t device;          /* the ordinal, as the process sees it, of the first one it used */
    const char *device_uuid; /* of that device */
    struct list queued;      /* of struct profile_queued; only where process_is_unfinished */
    struct profile_activity *activity; /* NULL where none was measured */
    struct profile_step *step;         /* NULL where no region is one, and in a summed row */

    /*
     * Of struct profile_thread; only where process_is_unfinished. The threads that best explain a
     * hang come first: lock waits, then syncs, other calls, and last those outside CUDA.
     */
    struct list threads;
    /* Of struct profile_python_stack, the most telling first; only after a stall or a time-out. */
    struct list python_stacks;
};

struct profile_rank_range {
    int64_t first;
    int64_t last;
};

/* Ranks that are in the same state. */
struct profile_rank_group {
    struct list ranks; /* of struct profile_rank_range */
    const char *label; /* for people: "ranks 0-2, 4" */
    int64_t count;
    int64_t process;   /* of its first rank */
    const char *doing; /* "in cuStreamSynchronize", "killed outside CUDA", "exited with 0" */
    const char *region;
    const char *collectives;            /* those that they have queued, in words; NULL for none */
    struct profile_python_line *python; /* NULL unless all are known to be there */
    int64_t place;                      /* that of their most telling stacks, or null */
    int64_t min_launches;               /* of one rank */
    int64_t max_launches;
    bool odd; /* it differs from the group that most ranks are in */
};

/* The values of a lateness's `measure`. */
#define LATE_BY_OWN_TIME "own_time"
#define LATE_BY_LEAD "lead"

/* Ranks whose steps hold the others up. */
struct profile_lateness {
    struct list ranks; /* of struct profile_rank_range */
    const char *label;
    const char *measure;
    int64_t late_ns;  /* by that measure, of the latest rank */
    int64_t usual_ns; /* of the median one */
};

/* The ranks of one launcher's job. */
struct profile_world {
    const char *launcher_job;
    int64_t size;
    int64_t present;
    struct list missing;           /* of struct profile_rank_range */
    const char *missing_label;     /* "ranks 3, 5-7"; NULL if none is missing */
    struct list groups;            /* of struct profile_rank_group, the largest first */
    const char *odd_label;         /* "rank 3"; NULL if none stands out */
    struct profile_lateness *late; /* NULL if none is */
};

struct profile_option {
    const char *name; /* its variable */
    const char *value;
};

struct profile_job {
    struct list options;   /* of struct profile_option: twice where processes disagree */
    struct list processes; /* of struct profile_process */
    struct list worlds;    /* of struct profile_world; empty with fewer than two ranks */
    const char *stopped;   /* "timeout" or "stall" if `gpuprof run` ended the job; else NULL */
    bool full_commands;
    /* The profile should have every process of the job. False in a single rank's own report. */
    bool is_whole;
};

extern const struct shape job_shape;
extern const struct shape option_shape;
extern const struct shape process_shape;
extern const struct shape thread_shape;
extern const struct shape queued_shape;
extern const struct shape world_shape;
extern const struct shape lateness_shape;
extern const struct shape rank_group_shape;
extern const struct shape rank_range_shape;

/* NULL for a null or unknown id. */
struct profile_process *profile_process(const struct profile *profile, int64_t id);

/* Appends a process of which nothing is known: not profiled, and with an unknown end. */
struct profile_process *profile_new_process(struct profile *profile);

/*
 * Finds or adds a process that has no record, such as a lock's holder. It is `pid` on the host and
 * in the pid namespace of the process with the id `beside`. `command` must live as long as the
 * profile. `uid` may be PROFILE_NULL.
 */
struct profile_process *profile_unprofiled_process(struct profile *profile, int64_t beside,
                                                   int64_t pid, int64_t uid, struct list command);

/* Copies of the strings in `length` bytes, each of which ends with a NUL. */
struct list split_strings(struct pool *pool, const char *strings, size_t length);

/* As strcmp, with NULL first. */
int compare_texts(const char *a, const char *b);

/* Orders by boot id, or by host if that is unknown. 0 means that both share a monotonic clock. */
int process_compare_clocks(const struct profile_process *a, const struct profile_process *b);

bool process_ended_by(const struct profile_process *process, const char *end);

/* The late ranks of the process's world; NULL if there are none. */
const struct profile_lateness *lateness_around(const struct profile *profile,
                                               const struct profile_process *process);
bool lateness_includes(const struct profile_lateness *late, const struct profile_process *process);

static inline bool thread_is_in_call(const struct profile_thread *thread)
{
    return thread->call || compare_texts(thread->activity, "host") != 0;
}

/* Its most telling Python stack, or NULL if that is not known. */
static inline const struct profile_python_stack *
process_python_stack(const struct profile_process *process)
{
    const struct list *stacks = &process->python_stacks;
    const struct profile_python_stack *stack = stacks->count ? stacks->items[0] : NULL;
    return stack && stack->frames.count > 0 ? stack : NULL;
}

/* Whether it has a record that no exit or exec has closed. */
bool process_is_unfinished(const struct profile_process *process);

/* Whether it launched work of which the busy and idle time is not known. */
static inline bool process_lacks_activity(const struct profile_process *process)
{
    return process->launches > 0 && !process->activity;
}

/* How many processes the row stands for. */
static inline int64_t processes_in_row(const struct profile_process *process)
{
    return process->summed > 0 ? process->summed : 1;
}

/* How many processes a list of rows stands for. */
int64_t processes_in_rows(const struct list *rows);

/* The same for one process in every profile that has it. */
uint64_t process_hash(const struct profile_process *process);

#endif
