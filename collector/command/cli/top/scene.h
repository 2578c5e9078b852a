/* What one look at the records and the GPUs has found. Times are seconds since the epoch. */
#ifndef COMMAND_CLI_TOP_SCENE_H
#define COMMAND_CLI_TOP_SCENE_H

#include "command/cli/top/trail.h"
#include "record/process.h"
#include "report/labels/gpus.h"
#include "report/labels/jobs.h"

/* A GPU, or a MIG slice. */
struct top_gpu {
    const struct profile_device *device;
    const char *label;
    const char *host;       /* NULL if no record names it */
    int64_t used_bytes;     /* by NVML; null if that did not tell */
    int64_t recorded_bytes; /* of the living */
    int64_t temperature_c;
    int64_t power_mw;
    size_t users;             /* living processes, with a record or without */
    bool has_strangers;       /* some have none */
    bool is_nvml_seeing;      /* NVML shows memory in use, so its utilisation covers the users */
    struct trail utilisation; /* by NVML, at each look */
    struct trail busy;
    bool is_busy_partial; /* the present value leaves out some users */
    struct list waiters;  /* of struct top_process, the longest first */
};

/* A process on one GPU. */
struct top_use {
    const char *uuid; /* may be NULL, and then `gpu` is */
    struct top_gpu *gpu;
    struct list steps; /* of struct profile_history_step: those of the last two minutes */
    struct trail busy;
};

struct top_process {
    uint64_t key;                /* the same in every look */
    struct profile_process *row; /* not `profiled` for one that only NVML shows */
    const char *gpus;
    const char *last_gpus; /* of one that has ended, as its own record names them */
    bool is_chosen;        /* by --run */
    struct list uses;
    struct list tallies; /* of struct top_tally */

    /* From its record. */
    double read_s;
    double end_s; /* 0 while it lives */
    bool is_stub; /* its record is in a spool, so only its name is known */
    bool has_history;
    bool ran_out_of_memory;
    uint64_t calls;
    double call_s;    /* its latest call */
    double work_s;    /* the latest time at which it had work, as far as is known */
    double backlog_s; /* the most that the work which it has not awaited may take */

    /* Worked out by state.c. */
    bool has_new_calls; /* since the last look */
    bool may_have_work; /* queued at call_s, and nobody has seen it end */
    double idle_s;      /* for how long it has had no work */
    struct trail busy;
    struct trail launches;
    double earlier_launches; /* a second, where the present rate is far below that; else NAN */
    const struct profile_unfinished_op *wait;
    const struct top_kernel *slow; /* the one that costs it most */
};

/* A kernel's launches by one thread, at about one grid size. */
struct top_tally {
    uint64_t key;
    const char *name; /* as the program has it; a label, for a graph */
    bool is_graph;
    uint64_t launches;
    double now_ns; /* these two are NAN with no sample */
    double usual_ns;
    double slow_since_s; /* 0 unless it is slow */
    bool is_stale;       /* it is timed, and not known to have been of late */
    /* Between looks; the earlier ones count for less. */
    double recent_launches;
    double recent_s;
};

/* A kernel in all the processes where it is as usual, or in all where it is slow. */
struct top_kernel {
    const char *name;
    const char *label;
    bool is_graph;
    struct list processes; /* of struct top_process */
    double launches;       /* a second */
    double now_ns;
    double usual_ns;
    double slow_since_s;
    double weight; /* of the two means while they are being summed */
};

struct top_scene {
    struct pool *pool;
    double now_s;
    struct profile *profile; /* the living, and the ended that bear on them */
    struct job_names *jobs;
    struct gpu_names gpu_names;
    struct list gpus;      /* of struct top_gpu */
    struct list living;    /* of struct top_process */
    struct list strangers; /* likewise: with no record that can be read */
    struct list ended;     /* likewise: the latest, which come first */
    struct list kernels;   /* of struct top_kernel: the slow, and then by their share of time */
    struct index by_key;   /* the living */
    struct index tallies;  /* theirs */
    int64_t ended_count;
    size_t private_count; /* other users' records */
    size_t faulty_count;
    const char *fault;      /* of one of those */
    const char *nvml_fault; /* why it has not told who uses the GPUs; else NULL */
};

static inline bool top_is_running(const struct profile_process *process)
{
    return process_ended_by(process, END_RUNNING) || process_ended_by(process, END_UNKNOWN);
}

/* A process that was asked to stop has not failed, nor has a try that never reached the GPU. */
static inline bool top_has_failed(const struct top_process *process)
{
    const struct profile_process *row = process->row;
    bool was_asked =
        row->signal != PROFILE_NULL && row->signal != SIGKILL && signal_may_dismiss(row->signal);
    bool used_gpu = row->launches > 0 || row->peak_bytes > 0 || process->ran_out_of_memory;
    return used_gpu && !row->dismissed &&
           (row->exit_code > 0 || (process_ended_by(row, END_SIGNAL) && !was_asked));
}

/* The thread that tells most of what it does; NULL if there is none. */
static inline const struct profile_thread *top_thread(const struct top_process *process)
{
    const struct list *threads = &process->row->threads;
    return threads->count && !process->end_s ? threads->items[0] : NULL;
}

#endif
