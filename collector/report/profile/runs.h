/* The profile's account of each run under `gpuprof run`, and of the host around it. */
#ifndef REPORT_PROFILE_RUNS_H
#define REPORT_PROFILE_RUNS_H

#include "report/profile/cuda.h"
#include "report/profile/duration.h"
#include "report/profile/regions.h"
#include "report/profile/sharing.h"

/*
 * A series is the repeated runs of one command. A receipt (struct profile_reset) is the outcome of
 * one --reset command. The first SERIES_MAX_RECEIPTS are kept, and always one that failed.
 */
enum { SERIES_MAX_RECEIPTS = 256 };

/* The values of a summary's `stopped`. */
#define STOPPED_FAILED "failed"
#define STOPPED_RESET_FAILED "reset_failed"
#define STOPPED_INPUT "input"
#define STOPPED_INTERRUPTED "interrupted"

struct profile_slice_state {
    const char *uuid;
    int64_t other_processes;
};

struct profile_gpu_state {
    int64_t index;
    const char *name;
    const char *uuid;
    int64_t sm_clock_mhz;
    int64_t memory_clock_mhz;
    int64_t temperature_c;
    int64_t used_bytes;
    int64_t other_processes;
    struct list slices; /* of struct profile_slice_state; empty unless in MIG mode */
};

struct profile_host_state {
    double load;
    int64_t runnable_tasks;
    int64_t cpus;
    const char *cpu_governor;
    int64_t available_bytes;
    struct list gpus; /* of struct profile_gpu_state; empty without NVML */
};

/* What wait4 tells. */
struct profile_usage {
    int64_t max_rss_bytes;
    int64_t user_ns;
    int64_t system_ns;
    int64_t minor_faults;
    int64_t major_faults;
    int64_t voluntary_switches;
    int64_t involuntary_switches;
};

struct profile_run {
    int64_t number;
    int64_t exit_code;
    int64_t wall_ns;
    struct profile_usage usage;
    int64_t tenant_wait_ns;
    bool measured;
    bool incomplete;
    const char *dir;
    struct profile_host_state *before;
    struct profile_host_state *after;
    /* This run's parts of a profile, without the lists that runs_leave_out names. */
    struct profile_cuda cuda;
    struct profile_sharing sharing;
    struct profile_annotations annotations;
};

struct profile_reset {
    int64_t run;
    int64_t exit_code;
    int64_t started_epoch_ns;
    int64_t wall_ns;
    const char *output;
};

struct profile_summary {
    int64_t runs;
    int64_t measured_runs;
    int64_t warmup_runs;
    int64_t representative;
    int64_t exit_code;
    int64_t wall_ns;
    struct profile_usage usage;
    const char *stopped;
    const char *reset_command;
    int64_t resets;
    struct list receipts; /* of struct profile_reset */
};

struct profile_series {
    struct list runs; /* of struct profile_run */
    struct profile_summary *summary;
};

extern const struct shape slice_state_shape;
extern const struct shape gpu_state_shape;
extern const struct shape host_state_shape;
extern const struct shape usage_shape;
extern const struct shape run_shape;
extern const struct shape reset_shape;
extern const struct shape summary_shape;
extern const struct shape series_shape;

/*
 * Whether `field` is a list whose items hold process ids. Such lists are left out of `runs`, since
 * an id means nothing outside its own run's profile.
 */
bool runs_leave_out(const struct field *field);

#endif
