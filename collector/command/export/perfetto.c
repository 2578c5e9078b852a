/* The latest events, the locks and memory as a timeline that Perfetto opens. */
#include <string.h>

#include "base/hash.h"
#include "command/export/formats.h"
#include "command/export/span.h"
#include "command/export/tracks.h"
#include "report/labels/display.h"
#include "report/labels/gpus.h"
#include "report/labels/jobs.h"
#include "report/labels/labels.h"
#include "report/labels/units.h"
#include "report/labels/waits.h"

/* Lengths on a device are measured, but places are estimated, so neighbours may seem to overlap. */
enum { DEVICE_SLACK_NS = 50 * 1000 };

enum { MOST_HOLDERS = 5 };

struct writer {
    struct pool *pool;
    struct trace_file file;
    const struct profile *profile;
    struct job_span span;
    struct job_names *jobs;
    struct gpu_names gpus;
    struct name_sums locks;
    int64_t *pids; /* by process id */
};

static struct slice slice_of(const struct writer *writer, int64_t start_epoch_ns,
                             int64_t duration_ns, bool is_unfinished)
{
    int64_t end_epoch_ns = profile_sum(start_epoch_ns, duration_ns > 0 ? duration_ns : 0);
    return (struct slice){.start_ns = job_span_offset(&writer->span, start_epoch_ns),
                          .end_ns = job_span_offset(&writer->span, end_epoch_ns),
                          .arguments = is_unfinished ? ",\"unfinished\":true" : ""};
}

static int64_t pid_of(const struct writer *writer, int64_t process)
{
    return profile_process(writer->profile, process) ? writer->pids[process] : MADE_UP_IDS;
}

static void add_memory(struct writer *writer, int64_t process, const char *gpu, int64_t offset_ns,
                       int64_t bytes)
{
    counter_add(&writer->file, pid_of(writer, process),
                format_strings(writer->pool, "gpu %s memory", gpu), offset_ns, bytes);
}

/* The trace's names, with kernels by their labels. */
static const char **slice_names(const struct writer *writer, const struct profile_trace *trace,
                                const struct name_sums *kernels)
{
    struct pool *pool = writer->pool;
    const char **names = pool_array(pool, trace->names.count + 1, sizeof *names);
    for (size_t i = 0; i < trace->names.count; i++) {
        const struct name_sum *entry = name_sums_find(kernels, trace->names.items[i]);
        const struct profile_kernel *kernel = entry ? entry->items.items[0] : NULL;
        names[i] = kernel ? kernel->label : trace->names.items[i];
    }
    return names;
}

static struct track *thread_track(struct writer *writer, struct index *tracks, int64_t process,
                                  int64_t tid)
{
    struct pool *pool = writer->pool;
    struct track *track = index_find(tracks, (uint64_t)tid, NULL, NULL);
    if (track)
        return track;
    const struct profile_process *owner = profile_process(writer->profile, process);
    int64_t pid = pid_of(writer, process);
    bool is_main = owner && owner->pid == tid;
    int64_t shown_tid = is_main                        ? pid
                        : pid < MADE_UP_IDS && tid > 0 ? tid
                                                       : made_up_id(&writer->file);
    track =
        track_new(&writer->file, pid, shown_tid,
                  is_main ? "main" : format_strings(pool, "thread %s", format_number(pool, tid)));
    index_add(pool, tracks, (uint64_t)tid, track);
    return track;
}

static struct lanes *device_lanes(struct writer *writer, struct index *all, int64_t process,
                                  const struct profile_event *event)
{
    struct pool *pool = writer->pool;
    uint64_t key = hash_number(hash_number(1, (uint64_t)event->device), (uint64_t)event->stream);
    struct lanes *lanes = index_find(all, key, NULL, NULL);
    if (lanes)
        return lanes;
    const char *gpu = gpu_of_ordinal(&writer->gpus, process, event->device);
    lanes = pool_alloc(pool, sizeof *lanes);
    lanes->pid = pid_of(writer, process);
    lanes->name =
        event->stream == PROFILE_NULL
            ? format_strings(pool, "gpu %s idle", gpu)
            : format_strings(pool, "gpu %s stream %s", gpu, format_number(pool, event->stream));
    lanes->slack_ns = DEVICE_SLACK_NS;
    index_add(pool, all, key, lanes);
    return lanes;
}

static void count_submissions(struct pool *pool, struct slice *slice, int64_t submissions)
{
    slice->arguments = format_strings(pool, "%s,\"submissions\":%s", slice->arguments,
                                      format_number(pool, submissions));
    if (strcmp(slice->kind, "stretch") == 0)
        slice->name = format_counted(pool, submissions, "submission", "submissions");
}

static void add_trace(struct writer *writer, const struct profile_trace *trace,
                      const struct name_sums *kernels)
{
    struct pool *pool = writer->pool;
    int64_t pid = pid_of(writer, trace->process);
    const char **names = slice_names(writer, trace, kernels);
    struct index threads = {0}, devices = {0};
    struct lanes ranges = {pid, .name = "ranges", .may_nest = true},
                 overlapping = {pid, .name = "overlapping", .may_nest = true};
    for (size_t i = 0; i < trace->events.count; i++) {
        const struct profile_event *event = trace->events.items[i];
        struct slice slice =
            slice_of(writer, event->start_epoch_ns, event->duration_ns, event->unfinished);
        if (strcmp(event->kind, "memory") == 0) {
            add_memory(writer, trace->process,
                       gpu_of_ordinal(&writer->gpus, trace->process, event->name), slice.start_ns,
                       event->bytes);
            continue;
        }
        /* Where the time of death is unknown the last call has no length, and would not show. */
        if (event->unfinished)
            slice.end_ns = profile_sum(slice.end_ns, 1000);
        slice.kind = event->kind;
        slice.name = (uint64_t)event->name < trace->names.count ? names[event->name] : event->kind;
        if (event->name == PROFILE_NULL && strcmp(event->kind, "kernel") == 0)
            slice.name =
                name_sums_find(kernels, UNNAMED_KERNEL) ? "graph or unnamed kernel" : "graph";
        if (event->bytes != PROFILE_NULL)
            slice.arguments = format_strings(pool, "%s,\"bytes\":%s", slice.arguments,
                                             format_number(pool, event->bytes));
        if (event->submissions != PROFILE_NULL)
            count_submissions(pool, &slice, event->submissions);
        if (event->device != PROFILE_NULL)
            lanes_add(&writer->file, device_lanes(writer, &devices, trace->process, event), &slice);
        else if (strcmp(event->kind, "range") == 0)
            lanes_add(&writer->file, &ranges, &slice);
        else if (!track_add(&writer->file,
                            thread_track(writer, &threads, trace->process, event->tid), &slice))
            lanes_add(&writer->file, &overlapping, &slice);
    }
}

/*
 * The offset from which the trace has this device's memory events; INT64_MAX if it has none. The
 * coarser memory history is drawn only before that.
 */
static int64_t exact_from(const struct writer *writer, const struct profile_memory_history *history)
{
    const struct list *traces = &writer->profile->timeline.traces;
    for (size_t t = 0; t < traces->count; t++) {
        const struct profile_trace *trace = traces->items[t];
        for (size_t i = 0; trace->process == history->process && i < trace->events.count; i++) {
            const struct profile_event *event = trace->events.items[i];
            if (event->name == history->device && strcmp(event->kind, "memory") == 0)
                return trace->lost_events ? job_span_offset(&writer->span, event->start_epoch_ns)
                                          : 0;
        }
    }
    return INT64_MAX;
}

static void add_history(struct writer *writer, const struct profile_memory_history *history)
{
    int64_t until = exact_from(writer, history);
    const char *gpu = history->device_uuid
                          ? gpu_of_uuid(&writer->gpus, history->device_uuid)
                          : gpu_of_ordinal(&writer->gpus, history->process, history->device);
    for (size_t i = 0; i < history->points.count; i++) {
        const struct profile_memory_point *point = history->points.items[i];
        struct slice step = slice_of(writer, point->epoch_ns, history->step_ns / 2, false);
        if (step.end_ns >= until)
            break;
        add_memory(writer, history->process, gpu, step.start_ns, point->peak_bytes);
        if (point->live_bytes != point->peak_bytes)
            add_memory(writer, history->process, gpu, step.end_ns, point->live_bytes);
    }
}

static void add_error(struct writer *writer, const struct profile_vram_reading *error)
{
    struct pool *pool = writer->pool;
    struct text text = {.pool = pool};
    text_add(&text,
             format_strings(pool, "out of memory on gpu %s", gpu_of_reading(&writer->gpus, error)));
    for (size_t i = 0; i < error->holders.count && i < MOST_HOLDERS; i++) {
        const struct profile_memory_holder *holder = error->holders.items[i];
        text_add(&text,
                 format_strings(pool, "; %s had %s", job_title(writer->jobs, holder->process),
                                format_bytes(pool, holder->bytes)));
    }
    notice_add(&writer->file, pid_of(writer, error->process), text_string(&text),
               job_span_offset(&writer->span, error->epoch_ns));
}

/* Members for a wait's slice: who had what it wanted, or why that is not known. */
static const char *holder_arguments(const struct writer *writer,
                                    const struct profile_lock_span *wait)
{
    struct pool *pool = writer->pool;
    const char *holder = quoted(pool, job_title(writer->jobs, wait->holder));
    return wait->holder == PROFILE_NULL && wait->reason
               ? format_strings(pool, ",\"holder\":%s,\"reason\":%s", holder,
                                quoted(pool, wait->reason))
               : format_strings(pool, ",\"holder\":%s", holder);
}

static void add_faults(struct writer *writer, int64_t pid, const struct profile_lock_span *first)
{
    struct pool *pool = writer->pool;
    int64_t at_ns = job_span_offset(&writer->span, first->start_epoch_ns);
    for (size_t i = 0; i < writer->profile->sharing.locks.count; i++) {
        const struct profile_lock *lock = writer->profile->sharing.locks.items[i];
        if (compare_texts(lock->path, first->path) != 0)
            continue;
        if (lock->held_at_once > 0)
            notice_add(&writer->file, pid,
                       format_strings(pool, "in all, held by two at once %s",
                                      format_counted(pool, lock->held_at_once, "time", "times")),
                       at_ns);
        if (lock->failed_writes > 0)
            notice_add(&writer->file, pid,
                       format_strings(pool, "in all, %s failed",
                                      format_counted(pool, lock->failed_writes, "ledger write",
                                                     "ledger writes")),
                       at_ns);
    }
}

static void add_lock(struct writer *writer, const struct name_sum *lock)
{
    struct pool *pool = writer->pool;
    int64_t pid = made_up_id(&writer->file);
    const struct profile_lock_span *first = lock->items.items[0];
    bool is_memory = resource_is_memory(first->resource);
    name_process(&writer->file, pid,
                 is_memory ? awaited_label(&writer->locks, &writer->gpus, AWAITED(first))
                           : format_strings(pool, "lock %s", first->path));
    if (!is_memory)
        add_faults(writer, pid, first);
    struct lanes holds = {pid, .name = "held by"}, waits = {pid, .name = "awaited by"};
    for (size_t i = 0; i < lock->items.count; i++) {
        const struct profile_lock_span *span = lock->items.items[i];
        bool is_hold = lock_span_is_hold(span);
        struct slice slice =
            slice_of(writer, span->start_epoch_ns, span->duration_ns, span->unfinished);
        slice.kind = is_hold ? "lock_hold" : is_memory ? "memory_wait" : "lock_wait";
        slice.name = job_title(writer->jobs, span->process);
        if (!is_hold)
            slice.arguments =
                format_strings(pool, "%s%s", slice.arguments, holder_arguments(writer, span));
        lanes_add(&writer->file, is_hold ? &holds : &waits, &slice);
    }
}

/* A process keeps its pid, unless one on another host or before an exec has taken it. */
static void add_processes(struct writer *writer)
{
    struct pool *pool = writer->pool;
    const struct list *processes = &writer->profile->job.processes;
    writer->pids = pool_array(pool, processes->count + 1, sizeof *writer->pids);
    struct index taken = {0}, with_memory = {0};
    for (size_t i = 0; i < writer->profile->timeline.memory_history.count; i++) {
        struct profile_memory_history *history = writer->profile->timeline.memory_history.items[i];
        index_add(pool, &with_memory, (uint64_t)history->process, history);
    }
    const char *driver = profile_is_simulated(writer->profile) ? " (simulated GPU)" : "";
    for (size_t i = 0; i < processes->count; i++) {
        struct profile_process *process = processes->items[i];
        bool is_free = process->pid > 0 && process->pid < MADE_UP_IDS &&
                       !index_find(&taken, (uint64_t)process->pid, NULL, NULL);
        int64_t pid = writer->pids[i] = is_free ? process->pid : made_up_id(&writer->file);
        index_add(pool, &taken, (uint64_t)pid, process);
        if (process->profiled || index_find(&with_memory, i, NULL, NULL))
            name_process(&writer->file, pid,
                         format_strings(pool, "%s%s", job_title(writer->jobs, (int64_t)i), driver));
    }
}

/* Perfetto's timeline shows no metadata, so a notice at the first event tells of lost ones. */
static void add_loss(struct writer *writer, const struct profile_trace *trace)
{
    struct pool *pool = writer->pool;
    int64_t pid = pid_of(writer, trace->process);
    const struct profile_event *first = trace->events.count ? trace->events.items[0] : NULL;
    notice_add(&writer->file, pid,
               format_strings(pool, "%s older events lost", format_count(pool, trace->lost_events)),
               first ? job_span_offset(&writer->span, first->start_epoch_ns) : 0);
}

void perfetto_write(struct text *out, const struct profile *profile, const struct text_style *style)
{
    (void)style;
    struct pool *pool = out->pool;
    struct writer writer = {.pool = pool,
                            .file.out = out,
                            .gpus = gpu_names(pool, profile),
                            .locks = lock_names(pool, profile),
                            .profile = profile,
                            .span = job_span_of(profile),
                            .jobs = job_names(pool, profile)};
    struct name_sums kernels = {.pool = pool}, locks = spans_by_awaited(pool, profile);
    for (size_t i = 0; i < profile->cuda.kernels.count; i++) {
        struct profile_kernel *kernel = profile->cuda.kernels.items[i];
        name_sums_file(&kernels, kernel->name, 0, kernel);
    }
    text_add(out, "{\"traceEvents\":[");
    add_processes(&writer);
    for (size_t i = 0; i < locks.entries.count; i++)
        add_lock(&writer, locks.entries.items[i]);
    for (size_t i = 0; i < profile->timeline.memory_history.count; i++)
        add_history(&writer, profile->timeline.memory_history.items[i]);
    for (size_t i = 0; i < profile->cuda.vram_readings.count; i++)
        if (((const struct profile_vram_reading *)profile->cuda.vram_readings.items[i])
                ->out_of_memory)
            add_error(&writer, profile->cuda.vram_readings.items[i]);
    int64_t lost_events = 0;
    for (size_t i = 0; i < profile->timeline.traces.count; i++) {
        const struct profile_trace *trace = profile->timeline.traces.items[i];
        add_trace(&writer, trace, &kernels);
        if (trace->lost_events > 0)
            add_loss(&writer, trace);
        lost_events = profile_sum(lost_events, trace->lost_events);
    }
    text_add(out,
             format_strings(
                 pool,
                 "\n],\"displayTimeUnit\":\"ns\",\"metadata\":{\"start_epoch_ns\":\"%s\","
                 "\"lost_events\":%s,\"lost_lock_spans\":%s,\"simulated\":%s}}\n",
                 format_number(pool, writer.span.start_epoch_ns), format_number(pool, lost_events),
                 format_number(pool, profile_sum(0, profile->sharing.lost_spans)),
                 profile_is_simulated(profile) ? "true" : "false"));
}
