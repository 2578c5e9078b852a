#include "command/metrics/families.h"

const char *const process_end_names[PROCESS_ENDS] = {END_EXIT, END_SIGNAL, END_EXEC, END_RUNNING,
                                                     END_UNKNOWN};

const int64_t phase_bounds_ns[PHASE_BOUNDS] = {
    INT64_C(1) << 20, INT64_C(1) << 23, INT64_C(1) << 27, INT64_C(1) << 30,
    INT64_C(1) << 33, INT64_C(1) << 36, INT64_C(1) << 39,
};

#define COUNTS(name_, help_)                                                                       \
    {                                                                                              \
        .name = (name_), .help = (help_)                                                           \
    }
#define SECONDS(name_, help_)                                                                      \
    {                                                                                              \
        .name = (name_), .help = (help_), .form = FORM_SECONDS                                     \
    }
#define GAUGE(name_, rule_, form_, help_)                                                          \
    {                                                                                              \
        .name = (name_), .help = (help_), .rule = (rule_), .form = (form_)                         \
    }

static const struct metric_family program_families[PROGRAM_VALUES] = {
    [PROGRAM_WALL] = GAUGE("wall_seconds", VALUE_MOST, FORM_SECONDS,
                           "From the first start to the last end of the processes on record."),
    [PROGRAM_START] = GAUGE("start_time_seconds", VALUE_LEAST, FORM_SECONDS,
                            "When the first of the processes on record began, in Unix time."),
    [PROGRAM_LOSS] = GAUGE("incomplete", VALUE_HIGHEST, FORM_INCOMPLETE,
                           "1 if counts of the last hour may be too low."),
    [PROGRAM_IS_LACKING] = GAUGE("is_lacking", VALUE_MOST, FORM_HIDDEN, NULL),
    [PROGRAM_SIMULATED] =
        GAUGE("simulated", VALUE_HIGHEST, FORM_COUNT, "1 if the driver was simulated."),
    [PROGRAM_PROCESSES] = {"processes", "Profiled processes on record, by their end.", VALUE_SUM,
                           FORM_COUNT, "end", process_end_names, PROCESS_ENDS},
    [PROGRAM_ENDED] = {"ended_processes_total", "Profiled processes that have ended.",
                       VALUE_COUNTER, FORM_COUNT, "how", process_end_names, FINAL_ENDS},
    [PROGRAM_INCOMPLETE_PROCESSES] =
        COUNTS("incomplete_processes_total", "Processes whose counts may be too low."),
    [PROGRAM_UNPROFILED] = GAUGE("unprofiled_processes", VALUE_SUM, FORM_COUNT,
                                 "Processes that only NVML shows, once for each GPU."),
    [PROGRAM_OPS] = COUNTS("sharing_ops_total", "GPU-sharing operations."),
    [PROGRAM_WAITERS] =
        GAUGE("waiters", VALUE_SUM, FORM_COUNT, "Threads that are waiting for the GPU."),
    [PROGRAM_LONGEST_WAIT] =
        GAUGE("longest_wait_seconds", VALUE_MOST, FORM_SECONDS, "The longest wait not yet over."),
};

static const struct metric_family phase_families[PHASE_COUNT * PHASE_VALUES] = {
    {"phase_seconds", "Time in a sharing phase.", VALUE_COUNTER, FORM_HISTOGRAM, "phase",
     sharing_phase_names, PHASE_COUNT},
};

static const struct metric_family device_families[DEVICE_VALUES] = {
    [DEVICE_LAUNCHES] = COUNTS("launches_total", "Kernels launched directly."),
    [DEVICE_REPLAYED_LAUNCHES] = COUNTS("replayed_launches_total", "Kernels run by graphs."),
    [DEVICE_GRAPH_LAUNCHES] = COUNTS("graph_launches_total", "Graphs launched."),
    [DEVICE_LAUNCH_TIME] = SECONDS("launch_seconds_total", "Host time in launches."),
    [DEVICE_TIME] = SECONDS("device_seconds_total", "Device time; usually an estimate."),
    [DEVICE_GRAPH_TIME] =
        SECONDS("graph_device_seconds_total", "The part of the device time inside graphs."),
    [DEVICE_BUSY] =
        SECONDS("busy_seconds_total", "Time in which a process had work running on a GPU."),
    [DEVICE_IDLE] =
        SECONDS("idle_seconds_total", "Time between its first and last work in which it had none."),
    [DEVICE_HELD] = SECONDS("held_seconds_total", "Time in which a process had memory on a GPU."),
    [DEVICE_SYNCS] = COUNTS("syncs_total", "Synchronize calls."),
    [DEVICE_IMPLICIT_SYNCS] = COUNTS("implicit_syncs_total", "Blocking copies and frees."),
    [DEVICE_PAGEABLE_COPIES] = COUNTS("pageable_copies_total", "Copies of pageable memory."),
    [DEVICE_ALLOCATIONS] = COUNTS("allocations_total", "Blocks of device memory reserved."),
    [DEVICE_ERRORS] = COUNTS("errors_total", "Driver calls that failed."),
    [DEVICE_PEAK_BYTES] = GAUGE("memory_peak_bytes", VALUE_MOST, FORM_COUNT,
                                "The most device memory that the processes on record had at once."),
    [DEVICE_LIVE_BYTES] = GAUGE("memory_live_bytes", VALUE_SUM, FORM_COUNT,
                                "Device memory of the processes that are running."),
    [DEVICE_COPIES] = {"copies_total", "Copies.", VALUE_COUNTER, FORM_COUNT, "direction",
                       copy_direction_names, COPY_DIRECTIONS},
    [DEVICE_COPIED_BYTES] = {"copied_bytes_total", "Bytes copied.", VALUE_COUNTER, FORM_COUNT,
                             "direction", copy_direction_names, COPY_DIRECTIONS},
};

static const struct metric_family lock_families[LOCK_VALUES] = {
    [LOCK_WAIT_TIME] = SECONDS("lock_wait_seconds_total", "Time spent waiting for a GPU lock."),
    [LOCK_WAITS] = COUNTS("lock_waits_total", "Waits for a GPU lock."),
    [LOCK_HOLDS] = COUNTS("lock_holds_total", "Holds of a GPU lock."),
    [LOCK_HOLD_TIME] = SECONDS("lock_hold_seconds_total", "Time for which a GPU lock was held."),
};

static const struct metric_family lock_wait_family =
    SECONDS("lock_blocked_seconds_total", "Time spent waiting, by who held the lock.");

static const struct metric_family memory_wait_family = SECONDS(
    "memory_blocked_seconds_total", "Time spent waiting for room or VRAM, by who had the memory.");

static const struct metric_family fault_families[FAULT_VALUES] = {
    [FAULT_AT_ONCE] =
        COUNTS("lock_held_at_once_total", "Times that two processes held an exclusive lock."),
    [FAULT_AT_ONCE_TIME] = SECONDS("lock_held_at_once_seconds_total", "Time for which they did."),
    [FAULT_FAILED_WRITES] =
        COUNTS("ledger_failed_writes_total", "Writes of a lock's ledger that failed."),
};

static const struct metric_family kernel_launches_family =
    COUNTS("kernel_launches_total", "Direct launches of a kernel.");

static const struct metric_family kernel_time_family = SECONDS(
    "kernel_device_seconds_total", "A kernel's device time outside graphs; usually an estimate.");

static const struct metric_family region_families[REGION_VALUES] = {
    [REGION_SELF_TIME] =
        SECONDS("region_self_seconds_total", "Host time in a region, less the regions inside it."),
    [REGION_CALLS] = COUNTS("region_calls_total", "Calls of a region."),
};

static const struct metric_family advice_families[ADVICE_VALUES] = {
    [ADVICE_TIME] = GAUGE("advice_at_stake_seconds", VALUE_SUM, FORM_SECONDS,
                          "The time that a fault is estimated to cost."),
    [ADVICE_BYTES] = GAUGE("advice_at_stake_bytes", VALUE_SUM, FORM_COUNT,
                           "The device memory that a fault costs."),
};

const struct group_spec group_specs[GROUP_KINDS] = {
    [GROUP_PROGRAM] = {program_families, PROGRAM_VALUES, .places = {0, 128, 64}},
    [GROUP_PHASES] = {phase_families, (size_t)PHASE_COUNT *PHASE_VALUES, .places = {0, 32, 16},
                      .is_optional = true},
    [GROUP_DEVICE] = {device_families, DEVICE_VALUES, .places = {0, 192, 128}, .has_gpu = true},
    [GROUP_LOCK] = {lock_families, LOCK_VALUES, {192, 64, 32}, .subject_keys = {"lock"}},
    [GROUP_LOCK_WAIT] = {&lock_wait_family,
                         1,
                         {512, 64, 32},
                         .subject_keys = {"lock", "holder_user", "holder_program"}},
    [GROUP_MEMORY_WAIT] = {&memory_wait_family,
                           1,
                           {512, 64, 32},
                           .subject_keys = {"resource", "gpu", "holder_user", "holder_program"}},
    [GROUP_LOCK_FAULT] = {fault_families, FAULT_VALUES, {96, 16, 16}, .subject_keys = {"lock"}},
    [GROUP_KERNEL_LAUNCHES] =
        {&kernel_launches_family, 1, {768, 128, 32}, {"kernel"}, .is_private = true},
    [GROUP_KERNEL_TIME] =
        {&kernel_time_family, 1, {768, 128, 32}, {"kernel", "part"}, .is_private = true},
    [GROUP_REGION] =
        {region_families, REGION_VALUES, {384, 128, 32}, {"region"}, .is_private = true},
    [GROUP_ADVICE] = {advice_families, ADVICE_VALUES, {96, 4, 4}, {"rule"}, .is_private = true},
};

const struct metric_family *family_of_value(enum group_kind kind, size_t value)
{
    const struct metric_family *family = &group_specs[kind].families[value];
    while (!family->name)
        family--;
    return family;
}
