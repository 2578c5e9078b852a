/* The sentence on how busy the GPU was, and what must be known to take it rightly. */
#include "report/text/sections/lanes.h"
#include "report/text/sections/sections.h"

static const char *lane_name(const struct document *document, const struct busy_lanes *lanes,
                             const struct busy_lane *lane)
{
    struct pool *pool = document->pool;
    const char *process = document_process(document, lane->process->id);
    if (lanes->processes == 1)
        return format_strings(pool, "GPU %s", lane->gpu);
    if (lane->process->activity->devices.count == 1)
        return process;
    return format_strings(pool, "%s, GPU %s", process, lane->gpu);
}

/* ", from 12% (rank 3) to 96% (rank 0)", unless they are alike. */
static const char *spread(const struct document *document, const struct busy_lanes *lanes)
{
    struct pool *pool = document->pool;
    if (lanes->by_share.count < 2)
        return "";
    const struct busy_lane *least = lanes->by_share.items[0];
    const struct busy_lane *most = lanes->by_share.items[lanes->by_share.count - 1];
    if (busy_share(most->time) - busy_share(least->time) < 0.05)
        return "";
    return format_strings(pool, ", from %s (%s) to %s (%s)", busy_percent(pool, least->time),
                          lane_name(document, lanes, least), busy_percent(pool, most->time),
                          lane_name(document, lanes, most));
}

/* The profile's sum of spans is neither wall time nor any one GPU's, so only means are given. */
static const char *sentence(const struct document *document, const struct busy_lanes *lanes)
{
    struct pool *pool = document->pool;
    const struct profile_busy_time *time = &document->profile->cuda.activity->time;
    const char *busy = busy_label(pool, time);
    const char *window = document->profile->annotations.window ? " in the window" : "";
    int64_t count = (int64_t)lanes->all.count;
    if (!lanes->is_one_a_gpu)
        return format_strings(pool,
                              "On average, each of %s processes kept a GPU busy for %s of its own "
                              "time%s%s.",
                              format_count(pool, lanes->processes), busy, window,
                              spread(document, lanes));
    if (count > 1)
        return format_strings(
            pool, "On average, the %s GPUs were busy for %s of %s%s%s.", format_count(pool, count),
            busy, format_ns(pool, time->span_ns / count), window, spread(document, lanes));
    return format_strings(pool, "The GPU was busy for %s of %s%s.", busy,
                          format_ns(pool, time->span_ns), window);
}

static bool has_work(const struct profile_process *process)
{
    return process->launches > 0 || process->copies > 0;
}

static bool is_timing_off(const struct profile *profile)
{
    for (size_t i = 0; i < profile->job.options.count; i++) {
        const struct profile_option *option = profile->job.options.items[i];
        if (compare_texts(option->name, "GPUPROF_DEVICE_TIME") == 0 &&
            compare_texts(option->value, "off") == 0)
            return true;
    }
    return false;
}

/* What ends a sentence on busy time that was not measured. */
static const char *why_unmeasured(const struct profile *profile)
{
    if (is_timing_off(profile))
        return ": GPUPROF_DEVICE_TIME is off.";
    return profile->cuda.totals.untimeable_launches > 0
               ? ": CUDA_DEVICE_MAX_CONNECTIONS is below 8."
               : ".";
}

/* "rank 3" if there is one, else "5 processes". */
struct some_processes {
    int64_t count;
    const struct profile_process *last;
};

static void count_process(struct some_processes *some, const struct profile_process *process)
{
    some->count = profile_sum(some->count, processes_in_row(process));
    some->last = process;
}

static const char *named(const struct document *document, struct some_processes some)
{
    if (some.count > 1)
        return format_counted(document->pool, some.count, "process", "processes");
    return document->process_count > 1 ? document_process(document, some.last->id) : "the process";
}

/* Work that nothing waited for is often seen to end all the same. Then little time is lacking. */
static bool lacks_device_time(const struct profile *profile)
{
    const struct profile_cuda *cuda = &profile->cuda;
    int64_t device_ns = cuda->totals.device_ns, untimed = 0;
    for (size_t i = 0; i < cuda->kernels.count; i++) {
        const struct profile_kernel *kernel = cuda->kernels.items[i];
        untimed = profile_sum(untimed, kernel->device.uncovered_launches);
    }
    return untimed > cuda->totals.launches / 10 ||
           device_ns - device_ns / 10 > cuda->activity->time.busy_ns;
}

static void remark_on_what_is_left_out(struct document *document)
{
    struct pool *pool = document->pool;
    const struct profile *profile = document->profile;
    struct some_processes unmeasured = {0}, unfinished = {0}, hasty = {0};
    int64_t unawaited = 0;
    bool has_queued = false;
    for (size_t i = 0; i < profile->job.processes.count; i++) {
        const struct profile_process *process = profile->job.processes.items[i];
        if (!activity_is_known(process->activity)) {
            if (has_work(process))
                count_process(&unmeasured, process);
        } else if (process_is_unfinished(process)) {
            count_process(&unfinished, process);
            has_queued |= process->queued.count > 0;
        } else if (process->unawaited_launches > process->launches / 100) {
            count_process(&hasty, process);
            unawaited = profile_sum(unawaited, process->unawaited_launches);
        }
    }
    if (hasty.count > 0 && lacks_device_time(profile))
        document_remark(
            document,
            format_strings(pool,
                           "Busy time may be only a part: %s ended without waiting for %s, and it "
                           "counts up to the last work that was seen to end.",
                           named(document, hasty),
                           format_counted(pool, unawaited, "launch", "launches")));
    if (unfinished.count > 0)
        document_remark(
            document,
            format_strings(pool,
                           "Busy time is only a part: %s did not finish, and counts up to the last "
                           "work that was seen to end.%s",
                           named(document, unfinished),
                           has_queued ? " Work that was still queued is left out." : ""));
    if (unmeasured.count > 0)
        document_remark(document,
                        format_strings(pool, "Busy time was not measured for %s%s",
                                       named(document, unmeasured), why_unmeasured(profile)));
}

struct long_pauses {
    int64_t count;
    int64_t idle_ns;
};

/* Those that came once on each device. One may share its row with much shorter gaps. */
static void add_long_pauses(struct long_pauses *pauses, const struct profile_process *process)
{
    enum { LONG_NS = 1000000000 };
    const struct profile_activity *activity = process->activity;
    for (size_t i = 0; activity && i < activity->gaps.count; i++) {
        const struct profile_gap *gap = activity->gaps.items[i];
        struct long_pauses once = {0};
        if (gap->count / processes_in_row(process) <= (int64_t)activity->devices.count)
            once = (struct long_pauses){gap->count, gap->idle_ns};
        else if (gap->longest_ns >= gap->idle_ns - gap->idle_ns / 4)
            once = (struct long_pauses){1, gap->longest_ns};
        if (once.count > 0 && once.idle_ns / once.count >= LONG_NS)
            *pauses = (struct long_pauses){profile_sum(pauses->count, once.count),
                                           profile_sum(pauses->idle_ns, once.idle_ns)};
    }
}

/* In a short run, an import or a compilation after the first GPU work can be most of the span. */
static void remark_on_long_pauses(struct document *document)
{
    struct pool *pool = document->pool;
    const struct profile_activity *activity = document->profile->cuda.activity;
    const struct list *processes = &document->profile->job.processes;
    struct long_pauses pauses = {0};
    for (size_t i = 0; i < processes->count; i++)
        add_long_pauses(&pauses, processes->items[i]);
    int64_t count = pauses.count, idle_ns = pauses.idle_ns;
    if (count == 0 || idle_ns < activity->time.span_ns / 4 || idle_ns > activity->time.idle_ns)
        return;
    struct profile_busy_time rest = activity->time;
    rest.span_ns -= idle_ns;
    document_remark(document,
                    format_strings(pool, "Without %s of %s%s, the busy share would be %s.",
                                   format_counted(pool, count, "pause", "pauses"),
                                   format_ns(pool, idle_ns), count > 1 ? " in all" : "",
                                   busy_percent(pool, &rest)));
}

void describe_headline(struct document *document, const struct busy_lanes *lanes)
{
    struct pool *pool = document->pool;
    const struct profile_cuda *cuda = &document->profile->cuda;
    if (!activity_is_known(cuda->activity)) {
        if (cuda->totals.launches > 0 || cuda->totals.graph_launches > 0)
            document_remark(document, format_strings(pool, "The GPU's busy time was not measured%s",
                                                     why_unmeasured(document->profile)));
        return;
    }
    const struct profile_busy_time *time = &cuda->activity->time;
    list_append(pool, &document->headlines, (void *)sentence(document, lanes));
    remark_on_what_is_left_out(document);
    remark_on_long_pauses(document);
    if (!lanes->is_one_a_gpu)
        document_remark(
            document,
            "A process counts only its own work, so a shared GPU's total use is not known.");
    if (busy_is_disturbed(time))
        document_remark(document,
                        "The ± is mostly because timing events disturb kernels this short.");
    double collective = share_of(time->collective_ns, time->span_ns);
    if (collective >= 0.01)
        document_remark(document,
                        format_strings(pool,
                                       "Collectives add up to %s of the time. They count as busy, "
                                       "even while they wait for other ranks.",
                                       format_percent(pool, collective)));
}
