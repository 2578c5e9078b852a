/* Merges a record's busy and idle time, and its gaps, into its process and into the job's sum. */
#include "report/merge/activity.h"

#include "base/numbers.h"
#include "report/merge/cuda/estimate.h"
#include "report/merge/parts.h"
#include "report/merge/sites/during.h"
#include "report/merge/sites/sites.h"

static const char *const cause_names[GAP_CAUSES] = {
    [GAP_LAUNCH] = CAUSE_LAUNCH, [GAP_SYNC] = CAUSE_SYNC, [GAP_HOST] = CAUSE_HOST};

static const char *const next_names[TALLY_KINDS] = {[TALLY_KERNEL] = "kernel",
                                                    [TALLY_GRAPH] = "graph",
                                                    [TALLY_COPY] = "copy",
                                                    [TALLY_MEMSET] = "memset"};

/* One device's gaps. They are copies of the entries, which a running process may change. */
struct device_gaps {
    struct list of_launches; /* of struct record_cuda_gap */
    struct list others;
};

static void add_devices(struct profile_activity *activity, const struct record *record)
{
    struct list entries =
        record_entries(record, RECORD_CUDA_ACTIVITY, sizeof(struct record_cuda_activity));
    for (size_t i = 0; i < entries.count; i++) {
        struct record_cuda_activity entry = *(const struct record_cuda_activity *)entries.items[i];
        if (entry.span_ns == 0)
            continue;
        struct profile_device_activity device = {entry.ordinal, estimate_busy_time(&entry)};
        shape_add(record->pool, &activity->devices, &device_activity_shape, &device);
        shape_merge(record->pool, &busy_time_shape, &activity->time, &device.time);
    }
}

/* Of struct device_gaps, by ordinal. */
static struct index read_gaps(const struct record *record)
{
    struct list entries = record_entries(record, RECORD_CUDA_GAP, sizeof(struct record_cuda_gap));
    struct record_cuda_gap *copies = pool_array(record->pool, entries.count, sizeof *copies);
    struct index devices = {0};
    for (size_t i = 0; i < entries.count; i++) {
        struct record_cuda_gap *gap = &copies[i];
        *gap = *(const struct record_cuda_gap *)entries.items[i];
        if (gap->cause >= GAP_CAUSES || gap->next >= TALLY_KINDS)
            continue;
        struct device_gaps *gaps = index_find(&devices, (uint32_t)gap->ordinal, NULL, NULL);
        if (!gaps) {
            gaps = pool_alloc(record->pool, sizeof *gaps);
            index_add(record->pool, &devices, (uint32_t)gap->ordinal, gaps);
        }
        list_append(record->pool, gap->cause == GAP_LAUNCH ? &gaps->of_launches : &gaps->others,
                    gap);
    }
    return devices;
}

/* Shrinks the gaps in proportion, if they add up to more than `room_ns`. Returns the room left. */
static int64_t fit(const struct list *gaps, int64_t room_ns)
{
    double sum_ns = 0;
    for (size_t i = 0; i < gaps->count; i++)
        sum_ns += (double)((const struct record_cuda_gap *)gaps->items[i])->idle_ns;
    bool is_over = sum_ns > (double)room_ns;
    for (size_t i = 0; i < gaps->count; i++) {
        struct record_cuda_gap *gap = gaps->items[i];
        double whole_ns = (double)gap->idle_ns;
        /* A share of what is left, so that the last gap makes up for all rounding. */
        if (is_over)
            gap->idle_ns = whole_ns < sum_ns ? (uint64_t)((double)room_ns * (whole_ns / sum_ns))
                                             : (uint64_t)room_ns;
        if (gap->idle_ns > (uint64_t)room_ns)
            gap->idle_ns = (uint64_t)room_ns;
        room_ns -= (int64_t)gap->idle_ns;
        sum_ns -= whole_ns;
    }
    return room_ns;
}

static void add_gaps(struct profile_activity *activity, struct site_reader *sites,
                     const struct list *gaps)
{
    struct profile_python_line **lines = lines_during(sites->record, &sites->python, gaps);
    for (size_t i = 0; i < gaps->count; i++) {
        const struct record_cuda_gap *entry = gaps->items[i];
        if (entry->idle_ns == 0)
            continue;
        struct profile_gap gap = {.cause = cause_names[entry->cause],
                                  .next = next_names[entry->next],
                                  .count = profile_number(entry->count),
                                  .idle_ns = profile_number(entry->idle_ns),
                                  .longest_ns = profile_number(entry->longest_ns < entry->idle_ns
                                                                   ? entry->longest_ns
                                                                   : entry->idle_ns),
                                  .from = site_of_stack(sites, entry->from_stack),
                                  .to = site_of_stack(sites, entry->to_stack)};
        struct profile_site during = {.python = lines[i]};
        gap.during = during.python ? &during : NULL;
        shape_add(sites->record->pool, &activity->gaps, &gap_shape, &gap);
    }
}

void merge_activity(struct profile *profile, const struct record *record, int64_t process)
{
    const struct record_cuda_process *cuda =
        record_first(record, RECORD_CUDA_PROCESS, sizeof *cuda);
    /* Where that was learned late, the timeline covers only the start of the run. */
    if (cuda && cuda->has_few_connections)
        return;
    struct profile_activity activity;
    shape_init(&activity_shape, &activity);
    add_devices(&activity, record);
    if (activity.devices.count == 0)
        return;

    struct index gaps_by_device = read_gaps(record);
    struct site_reader sites = site_reader_of(profile, record);
    for (size_t i = 0; i < activity.devices.count; i++) {
        const struct profile_device_activity *device = activity.devices.items[i];
        struct device_gaps *gaps =
            index_find(&gaps_by_device, (uint32_t)device->device, NULL, NULL);
        if (!gaps)
            continue;
        /* Work that samples find in the placed idle time lay mostly in the shortest gaps. */
        fit(&gaps->of_launches, fit(&gaps->others, device->time.idle_ns));
        add_gaps(&activity, &sites, &gaps->others);
        add_gaps(&activity, &sites, &gaps->of_launches);
    }
    activity_add(profile->pool, &profile_process(profile, process)->activity, &activity);
    activity.devices = (struct list){0};
    activity_add(profile->pool, &profile->cuda.activity, &activity);
}

static int costliest_first(const void *left, const void *right)
{
    const struct profile_gap *a = left, *b = right;
    int order = larger_first(a->idle_ns, b->idle_ns);
    return order ? order : larger_first(a->count, b->count);
}

static bool is_known(const struct profile_site *site)
{
    return site->function || site->library || site->python || site->backtrace;
}

/* Rows whose keys have become equal become one. Only the first `limit` with a site keep it. */
static void join_gaps(struct pool *pool, struct list *gaps, size_t limit)
{
    struct list apart = *gaps;
    *gaps = (struct list){0};
    size_t with_sites = 0;
    for (size_t i = 0; i < apart.count; i++) {
        struct profile_gap gap = *(const struct profile_gap *)apart.items[i];
        if ((is_known(&gap.from) || is_known(&gap.to) || gap.during) && ++with_sites > limit)
            gap = (struct profile_gap){gap.cause, gap.next, gap.count, .idle_ns = gap.idle_ns};
        shape_add(pool, gaps, &gap_shape, &gap);
    }
    list_sort(pool, gaps, costliest_first);
}

void activity_shorten(struct pool *pool, struct profile_activity *activity, size_t limit)
{
    if (!activity)
        return;
    join_gaps(pool, &activity->gaps, SIZE_MAX);
    if (activity->gaps.count > limit)
        join_gaps(pool, &activity->gaps, limit);
}

void finish_activity(struct profile *profile)
{
    activity_shorten(profile->pool, profile->cuda.activity, JOB_GAPS);
    for (size_t i = 0; i < profile->job.processes.count; i++)
        activity_shorten(profile->pool, profile_process(profile, (int64_t)i)->activity,
                         PROCESS_GAPS);
}
