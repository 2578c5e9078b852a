#include "report/text/sections/lanes.h"

#include "report/text/sections/sections.h"

static void add_lane(struct pool *pool, struct busy_lanes *lanes, struct busy_lane lane)
{
    if (lane.time->span_ns <= 0)
        return;
    struct busy_lane *copy = pool_alloc(pool, sizeof *copy);
    *copy = lane;
    list_append(pool, &lanes->all, copy);
}

static void add_process(const struct document *document, struct busy_lanes *lanes,
                        const struct profile_process *process)
{
    struct pool *pool = document->pool;
    const struct list *devices = &process->activity->devices;
    for (size_t i = 0; i < devices->count; i++) {
        const struct profile_device_activity *device = devices->items[i];
        const char *gpu = gpu_of_ordinal(&document->gpus, process->id, device->device);
        /* Summed workers may each mean another GPU by the same ordinal. */
        if (process->summed > 1)
            gpu = gpus_of_process(pool, &document->gpus, process->id);
        add_lane(pool, lanes, (struct busy_lane){process, gpu, &device->time});
    }
    lanes->rows++;
    lanes->processes = profile_sum(lanes->processes, processes_in_row(process));
}

static int64_t lanes_of_user(const struct profile *profile, const struct profile_device_user *user)
{
    const struct profile_process *process = profile_process(profile, user->process);
    if (!process || !process->activity)
        return 0;
    for (size_t i = 0; i < process->activity->devices.count; i++) {
        const struct profile_device_activity *device = process->activity->devices.items[i];
        if (device->device == user->ordinal && device->time.span_ns > 0)
            return processes_in_row(process);
    }
    return 0;
}

static bool is_one_a_gpu(const struct profile *profile)
{
    for (size_t i = 0; i < profile->cuda.devices.count; i++) {
        const struct profile_device *device = profile->cuda.devices.items[i];
        int64_t count = 0;
        for (size_t j = 0; j < device->users.count; j++)
            count = profile_sum(count, lanes_of_user(profile, device->users.items[j]));
        if (count > 1)
            return false;
    }
    return true;
}

static int by_share(const void *a, const void *b)
{
    double left = busy_share(((const struct busy_lane *)a)->time);
    double right = busy_share(((const struct busy_lane *)b)->time);
    return (left > right) - (left < right);
}

struct busy_lanes lanes_of(const struct document *document)
{
    const struct profile *profile = document->profile;
    struct busy_lanes lanes = {0};
    for (size_t i = 0; i < profile->job.processes.count; i++) {
        const struct profile_process *process = profile->job.processes.items[i];
        if (activity_is_known(process->activity))
            add_process(document, &lanes, process);
    }
    lanes.by_share = sorted_copy(document->pool, &lanes.all, by_share);
    lanes.is_one_a_gpu = lanes.processes == (int64_t)lanes.rows && is_one_a_gpu(profile);
    return lanes;
}
