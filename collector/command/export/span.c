#include "command/export/span.h"

#include "report/labels/units.h"
#include "report/labels/waits.h"

struct bounds {
    int64_t first;
    int64_t last;
};

static void include(struct bounds *bounds, int64_t start_epoch_ns, int64_t length_ns)
{
    if (start_epoch_ns <= 0)
        return;
    int64_t end = profile_sum(start_epoch_ns, length_ns > 0 ? length_ns : 0);
    bounds->first = start_epoch_ns < bounds->first ? start_epoch_ns : bounds->first;
    bounds->last = end > bounds->last ? end : bounds->last;
}

static int64_t lifetime_ns(const struct profile_process *process)
{
    bool is_summed = process->summed > 0 && process->start_ns >= 0 && process->last_ns >= 0;
    return is_summed ? process->last_ns - process->start_ns : process->wall_ns;
}

struct job_span job_span_of(const struct profile *profile)
{
    struct bounds bounds = {INT64_MAX, 0};
    for (size_t i = 0; i < profile->job.processes.count; i++) {
        const struct profile_process *process = profile->job.processes.items[i];
        if (process->profiled)
            include(&bounds, process->start_epoch_ns, lifetime_ns(process));
    }
    for (size_t i = 0; i < profile->sharing.timeline.count; i++) {
        const struct profile_lock_span *span = profile->sharing.timeline.items[i];
        include(&bounds, span->start_epoch_ns, span->duration_ns);
    }
    for (size_t i = 0; i < profile->timeline.traces.count; i++) {
        const struct profile_trace *trace = profile->timeline.traces.items[i];
        for (size_t e = 0; e < trace->events.count; e++) {
            const struct profile_event *event = trace->events.items[e];
            include(&bounds, event->start_epoch_ns, event->duration_ns);
        }
    }
    for (size_t i = 0; i < profile->timeline.memory_history.count; i++) {
        const struct profile_memory_history *history = profile->timeline.memory_history.items[i];
        const struct profile_process *process = profile_process(profile, history->process);
        for (size_t p = 0; process && process->profiled && p < history->points.count; p++)
            include(&bounds,
                    ((const struct profile_memory_point *)history->points.items[p])->epoch_ns, 0);
    }
    if (bounds.last == 0)
        return (struct job_span){0};
    return (struct job_span){bounds.first, bounds.last - bounds.first};
}

int64_t job_span_offset(const struct job_span *span, int64_t epoch_ns)
{
    if (epoch_ns <= span->start_epoch_ns)
        return 0;
    int64_t offset = epoch_ns - span->start_epoch_ns;
    return offset < span->length_ns ? offset : span->length_ns;
}

int64_t job_span_process_end(const struct job_span *span, const struct profile_process *process)
{
    if (!process || process->start_epoch_ns <= 0 || lifetime_ns(process) < 0)
        return span->length_ns;
    return job_span_offset(span, profile_sum(process->start_epoch_ns, lifetime_ns(process)));
}

struct name_sums spans_by_awaited(struct pool *pool, const struct profile *profile)
{
    struct name_sums groups = {.pool = pool};
    for (size_t i = 0; i < profile->sharing.timeline.count; i++) {
        struct profile_lock_span *span = profile->sharing.timeline.items[i];
        const char *key = span->path ? span->path : "?";
        if (resource_is_memory(span->resource))
            key = format_strings(pool, "%s %s %s", span->resource, span->device_uuid, key);
        name_sums_file(&groups, key, lock_span_is_hold(span) ? 0 : span->duration_ns, span);
    }
    name_sums_sort(&groups);
    return groups;
}
