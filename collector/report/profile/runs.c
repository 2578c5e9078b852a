#include "report/profile/runs.h"

static const struct field slice_state_fields[] = {
    {"uuid", offsetof(struct profile_slice_state, uuid), FIELD_TEXT, .doc = "The slice's UUID.",
     .nullable = true},
    {"other_processes", offsetof(struct profile_slice_state, other_processes), FIELD_COUNT,
     .doc = "Compute processes on it, but for the job's own and MPS servers.", .nullable = true},
    {0},
};

const struct shape slice_state_shape = {"slice_state", sizeof(struct profile_slice_state),
                                        slice_state_fields, NULL};

static const struct field gpu_state_fields[] = {
    {"index", offsetof(struct profile_gpu_state, index), FIELD_NUMBER,
     .doc = "The GPU's index in NVML."},
    {"name", offsetof(struct profile_gpu_state, name), FIELD_TEXT, .doc = "Its model.",
     .nullable = true},
    {"uuid", offsetof(struct profile_gpu_state, uuid), FIELD_TEXT, .doc = "Its UUID.",
     .nullable = true},
    {"sm_clock_mhz", offsetof(struct profile_gpu_state, sm_clock_mhz), FIELD_NUMBER,
     .doc = "The clock of its multiprocessors.", .nullable = true},
    {"memory_clock_mhz", offsetof(struct profile_gpu_state, memory_clock_mhz), FIELD_NUMBER,
     .doc = "The clock of its memory.", .nullable = true},
    {"temperature_c", offsetof(struct profile_gpu_state, temperature_c), FIELD_NUMBER,
     .doc = "Its temperature, in degrees Celsius.", .nullable = true},
    {"used_bytes", offsetof(struct profile_gpu_state, used_bytes), FIELD_BYTES,
     .doc = "Its memory in use, by anyone.", .nullable = true},
    {"other_processes", offsetof(struct profile_gpu_state, other_processes), FIELD_COUNT,
     .doc = "Compute processes on it, but for the job's own and MPS servers.", .nullable = true},
    {"slices", offsetof(struct profile_gpu_state, slices), FIELD_LIST,
     .doc = "Its MIG devices; empty unless it is in MIG mode.", .shape = &slice_state_shape},
    {0},
};

const struct shape gpu_state_shape = {"gpu_state", sizeof(struct profile_gpu_state),
                                      gpu_state_fields, NULL};

static const struct field host_state_fields[] = {
    {"load", offsetof(struct profile_host_state, load), FIELD_REAL,
     .doc = "The load average over one minute.", .nullable = true},
    {"runnable_tasks", offsetof(struct profile_host_state, runnable_tasks), FIELD_COUNT,
     .doc = "Other threads that had a CPU or wanted one, at that instant.", .nullable = true},
    {"cpus", offsetof(struct profile_host_state, cpus), FIELD_COUNT, .doc = "CPUs that are online.",
     .nullable = true},
    {"cpu_governor", offsetof(struct profile_host_state, cpu_governor), FIELD_TEXT,
     .doc = "The first CPU's frequency governor.", .nullable = true},
    {"available_bytes", offsetof(struct profile_host_state, available_bytes), FIELD_BYTES,
     .doc = "Host memory that is free or can be freed.", .nullable = true},
    {"gpus", offsetof(struct profile_host_state, gpus), FIELD_LIST,
     .doc = "Each GPU; empty where NVML is absent.", .shape = &gpu_state_shape},
    {0},
};

const struct shape host_state_shape = {"host_state", sizeof(struct profile_host_state),
                                       host_state_fields, NULL};

static const struct field usage_fields[] = {
    {"max_rss_bytes", offsetof(struct profile_usage, max_rss_bytes), FIELD_BYTES,
     .doc = "The largest resident size of any one process.", .nullable = true, .merge = MERGE_MAX},
    {"user_ns", offsetof(struct profile_usage, user_ns), FIELD_NS, .doc = "CPU time in user mode.",
     .nullable = true},
    {"system_ns", offsetof(struct profile_usage, system_ns), FIELD_NS,
     .doc = "CPU time in the kernel.", .nullable = true},
    {"minor_faults", offsetof(struct profile_usage, minor_faults), FIELD_COUNT,
     .doc = "Page faults that read nothing from disk.", .nullable = true},
    {"major_faults", offsetof(struct profile_usage, major_faults), FIELD_COUNT,
     .doc = "Page faults that read from disk.", .nullable = true},
    {"voluntary_switches", offsetof(struct profile_usage, voluntary_switches), FIELD_COUNT,
     .doc = "Times that a thread gave up its CPU.", .nullable = true},
    {"involuntary_switches", offsetof(struct profile_usage, involuntary_switches), FIELD_COUNT,
     .doc = "Times that a thread lost its CPU.", .nullable = true},
    {0},
};

const struct shape usage_shape = {"usage", sizeof(struct profile_usage), usage_fields, NULL};

static const struct field run_fields[] = {
    {"number", offsetof(struct profile_run, number), FIELD_NUMBER,
     .doc = "Its place in the series, from 1, warm-up runs included."},
    {"exit_code", offsetof(struct profile_run, exit_code), FIELD_NUMBER,
     .doc = "128+N after signal N; null if the program was not started.", .nullable = true},
    {"wall_ns", offsetof(struct profile_run, wall_ns), FIELD_NS,
     .doc = "From the program's start to its end.", .nullable = true},
    {"usage", offsetof(struct profile_run, usage), FIELD_INLINE, .doc = "", .shape = &usage_shape},
    {"tenant_wait_ns", offsetof(struct profile_run, tenant_wait_ns), FIELD_NS,
     .doc = "Time waiting for free VRAM, or for GPU locks on evidence that another job held one.",
     .nullable = true},
    {"measured", offsetof(struct profile_run, measured), FIELD_BOOL,
     .doc = "False for a warm-up run, and for one that was not started."},
    {"incomplete", offsetof(struct profile_run, incomplete), FIELD_BOOL,
     .doc = "Whether its counts may be too low."},
    {"dir", offsetof(struct profile_run, dir), FIELD_TEXT,
     .doc = "The folder with its records and output, if kept.", .nullable = true},
    {"before", offsetof(struct profile_run, before), FIELD_OPTIONAL,
     .doc = "The host just before the run.", .shape = &host_state_shape, .nullable = true},
    {"after", offsetof(struct profile_run, after), FIELD_OPTIONAL,
     .doc = "The host just after the run.", .shape = &host_state_shape, .nullable = true},
    {"cuda", offsetof(struct profile_run, cuda), FIELD_INLINE, .doc = "", .shape = &cuda_shape},
    {"sharing", offsetof(struct profile_run, sharing), FIELD_OBJECT,
     .doc = "How this run shared the GPU.", .shape = &sharing_shape},
    {"annotations", offsetof(struct profile_run, annotations), FIELD_INLINE, .doc = "",
     .shape = &annotations_shape},
    {0},
};

const struct shape run_shape = {"run", sizeof(struct profile_run), run_fields, NULL};

static const struct field reset_fields[] = {
    {"run", offsetof(struct profile_reset, run), FIELD_NUMBER,
     .doc = "The number of the run that it prepared."},
    {"exit_code", offsetof(struct profile_reset, exit_code), FIELD_NUMBER,
     .doc = "128+N after signal N."},
    {"started_epoch_ns", offsetof(struct profile_reset, started_epoch_ns), FIELD_NUMBER,
     .doc = "When it began, since 1970."},
    {"wall_ns", offsetof(struct profile_reset, wall_ns), FIELD_NS, .doc = "How long it took."},
    {"output", offsetof(struct profile_reset, output), FIELD_TEXT,
     .doc = "Empty. What it printed is in reset-output, in the run's folder."},
    {0},
};

const struct shape reset_shape = {"reset", sizeof(struct profile_reset), reset_fields, NULL};

static const struct field summary_fields[] = {
    {"runs", offsetof(struct profile_summary, runs), FIELD_COUNT,
     .doc = "Runs in the series, measured or not."},
    {"measured_runs", offsetof(struct profile_summary, measured_runs), FIELD_COUNT,
     .doc = "Those that were measured."},
    {"warmup_runs", offsetof(struct profile_summary, warmup_runs), FIELD_COUNT,
     .doc = "Those that warmed up."},
    {"representative", offsetof(struct profile_summary, representative), FIELD_NUMBER,
     .doc = "The number of the run that the top level shows.", .nullable = true},
    {"exit_code", offsetof(struct profile_summary, exit_code), FIELD_NUMBER,
     .doc = "The first exit code that was not 0, else 0.", .nullable = true},
    {"wall_ns", offsetof(struct profile_summary, wall_ns), FIELD_NS,
     .doc = "The sum over the measured runs, as are the CPU times, faults and switches.",
     .nullable = true},
    {"usage", offsetof(struct profile_summary, usage), FIELD_INLINE, .doc = "",
     .shape = &usage_shape},
    {"stopped", offsetof(struct profile_summary, stopped), FIELD_TEXT,
     .doc = "Why the series ended early: failed, reset_failed, interrupted, or input that could "
            "not be replayed.",
     .nullable = true},
    {"reset_command", offsetof(struct profile_summary, reset_command), FIELD_TEXT,
     .doc = "The command that ran before each run, masked as others are.", .nullable = true},
    {"resets", offsetof(struct profile_summary, resets), FIELD_COUNT, .doc = "How often it ran."},
    {"receipts", offsetof(struct profile_summary, receipts), FIELD_LIST,
     .doc = "The first 256 resets, and one that failed.", .shape = &reset_shape},
    {0},
};

const struct shape summary_shape = {"summary", sizeof(struct profile_summary), summary_fields,
                                    NULL};

static const struct field series_fields[] = {
    {"runs", offsetof(struct profile_series, runs), FIELD_LIST,
     .doc = "Each run under `gpuprof run`; otherwise empty.", .shape = &run_shape},
    {"summary", offsetof(struct profile_series, summary), FIELD_OPTIONAL,
     .doc = "All runs together.", .shape = &summary_shape, .nullable = true},
    {0},
};

const struct shape series_shape = {"series", sizeof(struct profile_series), series_fields, NULL};

bool runs_leave_out(const struct field *field)
{
    if (field->kind != FIELD_LIST)
        return false;
    for (const struct field *member = field->shape->fields; member->key; member++)
        if (member->kind == FIELD_PROCESS)
            return true;
    return false;
}
