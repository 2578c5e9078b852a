/* A job's metrics, for node_exporter's textfile collector. No label has a pid, rank or run. */
#include "command/export/formats.h"
#include "command/export/metrics.h"
#include "command/export/span.h"
#include "report/labels/display.h"
#include "report/labels/labels.h"
#include "report/labels/symbol.h"
#include "report/labels/units.h"
#include "report/labels/waits.h"

/* A family with a series for each item of a list: the number at `offset` in that item. */
struct listed_family {
    struct metric_family family;
    size_t offset;
};

typedef const char *labeller(struct pool *pool, const struct gpu_names *gpus, const void *item);

struct listing {
    const struct list *items;
    labeller *labels_of;
    const char *rest_labels;
    const struct listed_family *families; /* ends with a NULL name */
};

static void add_listing(struct metrics *metrics, const struct gpu_names *gpus,
                        struct listing listing)
{
    struct pool *pool = metrics->out->pool;
    const char **labels = pool_array(pool, listing.items->count + 1, sizeof *labels);
    for (size_t i = 0; i < listing.items->count; i++)
        labels[i] = listing.labels_of(pool, gpus, listing.items->items[i]);
    for (const struct listed_family *listed = listing.families; listed->family.name; listed++) {
        struct name_sums sums = {.pool = pool};
        for (size_t i = 0; i < listing.items->count; i++) {
            int64_t value =
                *(const int64_t *)((const char *)listing.items->items[i] + listed->offset);
            if (value >= 0)
                name_sums_add(&sums, labels[i], value);
        }
        metrics_add_largest(metrics, listed->family, &sums, listing.rest_labels);
    }
}

static void add_job(struct metrics *metrics, const struct profile *profile)
{
    static const char *const ends[] = {END_EXIT, END_SIGNAL, END_EXEC, END_RUNNING, END_UNKNOWN};
    struct pool *pool = metrics->out->pool;
    struct job_span span = job_span_of(profile);
    metrics_add(metrics, (struct metric_family){"wall_seconds", UNIT_NS, "The job's wall time."},
                NULL, profile->wall_ns);
    metrics_add(
        metrics,
        (struct metric_family){"start_time_seconds", UNIT_NS, "When the job began, in Unix time."},
        NULL, span.start_epoch_ns > 0 ? span.start_epoch_ns : PROFILE_NULL);
    metrics_add(metrics,
                (struct metric_family){"incomplete", UNIT_COUNT, "1 if counts may be too low."},
                NULL, profile_is_incomplete(profile));
    metrics_add(metrics,
                (struct metric_family){"simulated", UNIT_COUNT, "1 if the driver was simulated."},
                NULL, profile_is_simulated(profile));
    for (size_t e = 0; e < sizeof ends / sizeof *ends; e++) {
        int64_t count = 0;
        for (size_t i = 0; i < profile->job.processes.count; i++) {
            const struct profile_process *process = profile->job.processes.items[i];
            if (process->profiled && process_ended_by(process, ends[e]))
                count = profile_sum(count, processes_in_row(process));
        }
        metrics_add(
            metrics,
            (struct metric_family){"processes", UNIT_COUNT, "Profiled processes, by their end."},
            metrics_label(pool, "end", ends[e]), count);
    }
}

static void add_totals(struct metrics *metrics, const struct profile_cuda *cuda)
{
    const struct profile_totals *totals = &cuda->totals;
    const struct {
        struct metric_family family;
        int64_t value;
    } all[] = {
        {{"launches_total", UNIT_COUNT, "Kernels launched directly."}, totals->launches},
        {{"replayed_launches_total", UNIT_COUNT, "Kernels run by graphs."},
         totals->replayed_launches},
        {{"graph_launches_total", UNIT_COUNT, "Graphs launched."}, totals->graph_launches},
        {{"launch_seconds_total", UNIT_NS, "Host time in launches."}, totals->launch_ns},
        {{"device_seconds_total", UNIT_NS, "Device time; usually an estimate."}, totals->device_ns},
        {{"graph_device_seconds_total", UNIT_NS, "The part of the device time inside graphs."},
         totals->graph_device_ns},
        {{"busy_seconds_total", UNIT_NS, "Time in which a process had work running on a GPU."},
         cuda->activity ? cuda->activity->time.busy_ns : PROFILE_NULL},
        {{"idle_seconds_total", UNIT_NS,
          "Time between its first and last work in which it had none."},
         cuda->activity ? cuda->activity->time.idle_ns : PROFILE_NULL},
        {{"syncs_total", UNIT_COUNT, "Synchronize calls."}, totals->syncs},
        {{"implicit_syncs_total", UNIT_COUNT, "Blocking copies and frees."},
         totals->implicit_syncs},
        {{"pageable_copies_total", UNIT_COUNT, "Copies of pageable memory."},
         totals->pageable_copies},
        {{"allocations_total", UNIT_COUNT, "Blocks of device memory reserved."}, totals->allocs},
        {{"errors_total", UNIT_COUNT, "Driver calls that failed."}, totals->errors},
        {{"memory_peak_bytes", UNIT_COUNT,
          "Peak device memory; may add up the peaks of processes."},
         totals->peak_bytes},
        {{"memory_live_bytes", UNIT_COUNT, "Device memory live at the end."}, totals->live_bytes},
    };
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        metrics_add(metrics, all[i].family, NULL, all[i].value);
}

static void add_copies(struct metrics *metrics, const struct profile_copy *copies)
{
    const char *labels[COPY_DIRECTIONS];
    for (size_t i = 0; i < COPY_DIRECTIONS; i++) {
        labels[i] = metrics_label(metrics->out->pool, "direction", copy_direction_names[i]);
        metrics_add(metrics, (struct metric_family){"copies_total", UNIT_COUNT, "Copies."},
                    labels[i], copies[i].count);
    }
    for (size_t i = 0; i < COPY_DIRECTIONS; i++)
        metrics_add(metrics,
                    (struct metric_family){"copied_bytes_total", UNIT_COUNT, "Bytes copied."},
                    labels[i], copies[i].bytes);
}

static void add_sharing(struct metrics *metrics, const struct profile_sharing *sharing)
{
    metrics_add(metrics,
                (struct metric_family){"sharing_ops_total", UNIT_COUNT, "GPU-sharing operations."},
                NULL, sharing->ops);
    int64_t waiting = 0, longest_ns = 0;
    for (size_t i = 0; i < sharing->unfinished.count; i++) {
        const struct profile_unfinished_op *op = sharing->unfinished.items[i];
        waiting += op->waiting;
        longest_ns = op->waiting && op->total_ns > longest_ns ? op->total_ns : longest_ns;
    }
    metrics_add(metrics,
                (struct metric_family){"waiters", UNIT_COUNT, "Threads still waiting for the GPU."},
                NULL, waiting);
    metrics_add(
        metrics,
        (struct metric_family){"longest_wait_seconds", UNIT_NS, "The longest wait not yet over."},
        NULL, longest_ns);
    for (size_t i = 0; i < PHASE_COUNT; i++)
        metrics_add_histogram(
            metrics, (struct metric_family){"phase_seconds", UNIT_NS, "Time in a sharing phase."},
            metrics_label(metrics->out->pool, "phase", sharing_phase_names[i]),
            &sharing->phases.of[i].duration);
}

static const char *lock_labels(struct pool *pool, const struct gpu_names *gpus, const void *item)
{
    (void)gpus;
    return metrics_label(pool, "lock", ((const struct profile_lock *)item)->lock);
}

static const char *holder_labels(struct pool *pool, const struct profile *profile, int64_t id)
{
    const struct profile_process *holder = profile_process(profile, id);
    const char *program = process_program(holder);
    return format_strings(pool, "%s,%s",
                          metrics_label(pool, "holder_user", process_user(pool, holder)),
                          metrics_label(pool, "holder_program", program ? program : "unknown"));
}

static const char *wait_labels(struct pool *pool, const struct gpu_names *gpus, const void *item)
{
    const struct profile_wait *wait = item;
    return format_strings(pool, "%s,%s", metrics_label(pool, "lock", wait->lock),
                          holder_labels(pool, gpus->profile, wait->holder));
}

static const char *memory_wait_labels(struct pool *pool, const struct gpu_names *gpus,
                                      const void *item)
{
    const struct profile_wait *wait = item;
    const char *gpu = gpu_of_uuid(gpus, wait->device_uuid);
    return format_strings(pool, "%s,%s,%s", metrics_label(pool, "resource", wait->resource),
                          metrics_label(pool, "gpu", *gpu == '?' ? "unknown" : gpu),
                          holder_labels(pool, gpus->profile, wait->holder));
}

static const char *kernel_labels(struct pool *pool, const struct gpu_names *gpus, const void *item)
{
    (void)gpus;
    const char *name = display_safe(pool, ((const struct profile_kernel *)item)->demangled);
    return metrics_label(pool, "kernel", symbol_cut(pool, name, METRICS_LABEL_COLUMNS));
}

static const char *timed_kernel_labels(struct pool *pool, const struct gpu_names *gpus,
                                       const void *item)
{
    const char *labels = kernel_labels(pool, gpus, item);
    return ((const struct profile_kernel *)item)->replayed_launches > 0
               ? format_strings(pool, "%s,part=\"outside_graphs\"", labels)
               : labels;
}

static const char *region_labels(struct pool *pool, const struct gpu_names *gpus, const void *item)
{
    (void)gpus;
    return metrics_label(pool, "region",
                         path_label(pool, &((const struct profile_region *)item)->path));
}

static const char *advice_labels(struct pool *pool, const struct gpu_names *gpus, const void *item)
{
    (void)gpus;
    return metrics_label(pool, "rule", ((const struct profile_advice *)item)->rule);
}

static const struct listed_family lock_families[] = {
    {{"lock_waits_total", UNIT_COUNT, "Waits for a GPU lock."},
     offsetof(struct profile_lock, waits)},
    {{"lock_wait_seconds_total", UNIT_NS, "Time spent waiting for a GPU lock."},
     offsetof(struct profile_lock, wait_ns)},
    {{"lock_holds_total", UNIT_COUNT, "Holds of a GPU lock."},
     offsetof(struct profile_lock, holds.count)},
    {{"lock_hold_seconds_total", UNIT_NS, "Time for which a GPU lock was held."},
     offsetof(struct profile_lock, holds.total_ns)},
    {.family.name = NULL},
};

static const struct listed_family wait_families[] = {
    {{"lock_blocked_seconds_total", UNIT_NS, "Time spent waiting, by who held the lock."},
     offsetof(struct profile_wait, total_ns)},
    {.family.name = NULL},
};

static const struct listed_family memory_wait_families[] = {
    {{"memory_blocked_seconds_total", UNIT_NS,
      "Time spent waiting for room or VRAM, by who had the memory."},
     offsetof(struct profile_wait, total_ns)},
    {.family.name = NULL},
};

static const struct listed_family fault_families[] = {
    {{"lock_held_at_once_total", UNIT_COUNT, "Times that two processes held an exclusive lock."},
     offsetof(struct profile_lock, held_at_once)},
    {{"lock_held_at_once_seconds_total", UNIT_NS, "Time for which they did."},
     offsetof(struct profile_lock, held_at_once_ns)},
    {{"ledger_failed_writes_total", UNIT_COUNT, "Writes of a lock's ledger that failed."},
     offsetof(struct profile_lock, failed_writes)},
    {.family.name = NULL},
};

static const struct listed_family kernel_families[] = {
    {{"kernel_launches_total", UNIT_COUNT, "Direct launches of a kernel."},
     offsetof(struct profile_kernel, launches)},
    {.family.name = NULL},
};

static const struct listed_family timed_kernel_families[] = {
    {{"kernel_device_seconds_total", UNIT_NS,
      "A kernel's device time outside graphs; usually an estimate."},
     offsetof(struct profile_kernel, device.total_ns)},
    {.family.name = NULL},
};

static const struct listed_family region_families[] = {
    {{"region_calls_total", UNIT_COUNT, "Calls of a region."},
     offsetof(struct profile_region, calls)},
    {{"region_self_seconds_total", UNIT_NS, "Host time in a region, less the regions inside it."},
     offsetof(struct profile_region, self_ns)},
    {.family.name = NULL},
};

static const struct listed_family advice_families[] = {
    {{"advice_at_stake_seconds", UNIT_NS, "The time that a fault is estimated to cost."},
     offsetof(struct profile_advice, at_stake_ns)},
    {{"advice_at_stake_bytes", UNIT_COUNT, "The device memory that a fault costs."},
     offsetof(struct profile_advice, at_stake_bytes)},
    {.family.name = NULL},
};

#define REST(key) key "=\"" METRICS_REST "\""

void prometheus_write(struct text *out, const struct profile *profile,
                      const struct text_style *style)
{
    (void)style;
    struct pool *pool = out->pool;
    const struct profile_process *main_process = job_main_process(profile);
    const char *program = process_program(main_process);
    struct metrics metrics = {
        out, .common_labels = format_strings(
                 pool, "%s,%s", metrics_label(pool, "program", program ? program : "unknown"),
                 metrics_label(pool, "user", process_user(pool, main_process)))};
    add_job(&metrics, profile);
    add_sharing(&metrics, &profile->sharing);
    add_totals(&metrics, &profile->cuda);
    add_copies(&metrics, profile->cuda.copies);
    struct gpu_names gpus = gpu_names(pool, profile);
    struct list lock_waits = {0}, memory_waits = {0}, faulty_locks = {0};
    for (size_t i = 0; i < profile->sharing.locks.count; i++) {
        struct profile_lock *lock = profile->sharing.locks.items[i];
        if (lock->held_at_once > 0 || lock->failed_writes > 0)
            list_append(pool, &faulty_locks, lock);
    }
    for (size_t i = 0; i < profile->sharing.waits.count; i++) {
        struct profile_wait *wait = profile->sharing.waits.items[i];
        list_append(pool, resource_is_memory(wait->resource) ? &memory_waits : &lock_waits, wait);
    }
    const struct listing listings[] = {
        {&profile->sharing.locks, lock_labels, REST("lock"), lock_families},
        {&lock_waits, wait_labels, REST("lock") "," REST("holder_user") "," REST("holder_program"),
         wait_families},
        {&memory_waits, memory_wait_labels,
         REST("resource") "," REST("gpu") "," REST("holder_user") "," REST("holder_program"),
         memory_wait_families},
        {&faulty_locks, lock_labels, REST("lock"), fault_families},
        {&profile->cuda.kernels, kernel_labels, REST("kernel"), kernel_families},
        {&profile->cuda.kernels, timed_kernel_labels, REST("kernel"), timed_kernel_families},
        {&profile->annotations.regions, region_labels, REST("region"), region_families},
        {&profile->advice, advice_labels, REST("rule"), advice_families},
    };
    for (size_t i = 0; i < sizeof listings / sizeof *listings; i++)
        add_listing(&metrics, &gpus, listings[i]);
}
