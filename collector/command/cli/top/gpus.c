#include "command/cli/top/gpus.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/hash.h"
#include "base/numbers.h"
#include "command/os/printf.h"
#include "report/labels/waits.h"
#include "report/merge/parts.h"

/* A slice's UUID opens with MIG- in NVML, and with GPU- in a record. */
static bool is_same_gpu(const char *a, const char *b)
{
    return a && b &&
           strcasecmp(a + strnlen(a, strlen("GPU-")), b + strnlen(b, strlen("GPU-"))) == 0;
}

static struct top_gpu *gpu_of(const struct top_scene *scene, const char *uuid)
{
    for (size_t i = 0; scene && i < scene->gpus.count; i++) {
        struct top_gpu *gpu = scene->gpus.items[i];
        if (is_same_gpu(gpu->device->uuid, uuid))
            return gpu;
    }
    return NULL;
}

static const struct gauges *gauges_of(const struct driver_answer *answer, const char *uuid)
{
    for (size_t i = 0; answer && i < answer->gauges.count; i++) {
        const struct gauges *gauges = answer->gauges.items[i];
        if (is_same_gpu(gauges->census->uuid, uuid))
            return gauges;
    }
    return NULL;
}

static void add_device(struct profile *profile, const struct gauges *gauges)
{
    struct list *devices = &profile->cuda.devices;
    struct profile_device *device = NULL;
    for (size_t i = 0; i < devices->count; i++)
        if (is_same_gpu(((struct profile_device *)devices->items[i])->uuid, gauges->census->uuid))
            device = devices->items[i];
    if (!device) {
        list_append(profile->pool, devices, device = shape_new(profile->pool, &device_shape));
        device->uuid = pool_text(profile->pool, gauges->census->uuid);
    }
    device->number = gauges->number;
    device->name = gauges->name ? pool_text(profile->pool, gauges->name) : device->name;
    device->total_bytes = higher(device->total_bytes, gauges->total_bytes);
}

static size_t seconds_since(const struct top_scene *before, const struct top_scene *scene)
{
    double seconds = before ? floor(scene->now_s) - floor(before->now_s) : 0;
    return (size_t)fmin(fmax(seconds, 0), TRAIL_SECONDS);
}

/* A reading stands for the seconds since the last look, if those are few. */
static struct trail moved_on(const struct top_gpu *earlier, size_t shift, double value)
{
    enum { MOST_SECONDS_OF_A_READING = 3 };
    struct trail trail = trail_all(NAN);
    for (size_t i = 0; earlier && i < TRAIL_SECONDS; i++)
        trail.at[i] = i >= shift                           ? earlier->utilisation.at[i - shift]
                      : shift <= MOST_SECONDS_OF_A_READING ? value
                                                           : NAN;
    trail.at[0] = value;
    return trail;
}

static struct top_gpu *new_gpu(struct top_scene *scene, const struct top_scene *before,
                               size_t index, const struct gauges *gauges)
{
    const struct profile_device *device = scene->profile->cuda.devices.items[index];
    struct top_gpu *gpu = pool_alloc(scene->pool, sizeof *gpu);
    *gpu = (struct top_gpu){device, scene->gpu_names.labels[index], .used_bytes = PROFILE_NULL,
                            .temperature_c = PROFILE_NULL, .power_mw = PROFILE_NULL};
    for (size_t i = 0; i < device->users.count; i++) {
        const struct profile_device_user *user = device->users.items[i];
        const struct profile_process *row = profile_process(scene->profile, user->process);
        if (row && top_is_running(row)) {
            gpu->host = row->host;
            gpu->users++;
            gpu->recorded_bytes = profile_sum(gpu->recorded_bytes, user->live_bytes);
        }
    }
    if (gauges) {
        gpu->used_bytes = gauges->census->used_bytes;
        gpu->temperature_c = gauges->temperature_c;
        gpu->power_mw = gauges->power_mw;
        gpu->is_nvml_seeing = gpu->used_bytes > 0;
    }
    gpu->utilisation =
        moved_on(gpu_of(before, device->uuid), seconds_since(before, scene),
                 gauges && gauges->busy_percent >= 0 ? (double)gauges->busy_percent / 100 : NAN);
    return gpu;
}

static struct top_process *add_stranger(struct top_scene *scene, struct top_gpu *gpu, int64_t pid,
                                        int64_t bytes)
{
    struct top_process *process = pool_alloc(scene->pool, sizeof *process);
    *process = (struct top_process){hash_text((uint64_t)pid, gpu->device->uuid),
                                    shape_new(scene->pool, &process_shape), .gpus = gpu->label};
    struct top_use *use = pool_alloc(scene->pool, sizeof *use);
    use->gpu = gpu;
    list_append(scene->pool, &process->uses, use);
    process->row->id = PROFILE_NULL;
    process->row->pid = pid;
    process->row->live_bytes = bytes;
    list_append(scene->pool, &scene->strangers, process);
    gpu->users++;
    gpu->has_strangers = true;
    return process;
}

static bool is_among(const struct list *pids, pid_t pid)
{
    for (size_t i = 0; i < pids->count; i++)
        if (*(const pid_t *)pids->items[i] == pid)
            return true;
    return false;
}

static void add_strangers(struct top_scene *scene, struct top_gpu *gpu,
                          const struct census_gpu *census, const struct list *own_pids)
{
    int64_t known_bytes = gpu->recorded_bytes;
    for (size_t i = 0; i < census->strangers.count; i++) {
        const struct census_user *user = census->strangers.items[i];
        if (is_among(own_pids, user->who->pid))
            continue;
        struct profile_process *row =
            add_stranger(scene, gpu, user->who->pid, profile_number(user->bytes))->row;
        row->uid = user->who->uid >= 0 ? user->who->uid : PROFILE_NULL;
        row->command = noted_command(scene->pool, user->who->command, sizeof user->who->command);
        known_bytes = profile_sum(known_bytes, row->live_bytes);
    }
    known_bytes = higher(known_bytes, profile_number(census->listed_bytes));
    if (census->verdict != CENSUS_LISTED && gpu->used_bytes > known_bytes)
        add_stranger(scene, gpu, PROFILE_NULL, gpu->used_bytes - known_bytes);
}

static void link_uses(const struct top_scene *scene, const struct list *processes)
{
    for (size_t i = 0; i < processes->count; i++) {
        struct top_process *process = processes->items[i];
        for (size_t at = 0; at < process->uses.count; at++) {
            struct top_use *use = process->uses.items[at];
            use->gpu = gpu_of(scene, use->uuid);
        }
        const struct top_gpu *first = gpu_of(scene, process->row->device_uuid);
        process->gpus = !process->end_s
                            ? gpus_of_process(scene->pool, &scene->gpu_names, process->row->id)
                        : first ? first->label
                                : process->last_gpus;
    }
}

static int by_host_and_label(const void *left, const void *right)
{
    const struct top_gpu *a = left, *b = right;
    int order = (a->used_bytes == PROFILE_NULL) - (b->used_bytes == PROFILE_NULL);
    order = order || a->used_bytes != PROFILE_NULL ? order : compare_texts(a->host, b->host);
    return order ? order : strverscmp(a->label, b->label);
}

void gpus_find(struct top_scene *scene, const struct top_scene *before,
               const struct driver_answer *answer, const struct list *own_pids)
{
    const struct list *devices = &scene->profile->cuda.devices;
    for (size_t i = 0; answer && i < answer->gauges.count; i++)
        add_device(scene->profile, answer->gauges.items[i]);
    scene->gpu_names = gpu_names(scene->pool, scene->profile);
    for (size_t i = 0; i < devices->count; i++) {
        const struct gauges *gauges =
            gauges_of(answer, ((const struct profile_device *)devices->items[i])->uuid);
        struct top_gpu *gpu = new_gpu(scene, before, i, gauges);
        if (gauges)
            add_strangers(scene, gpu, gauges->census, own_pids);
        if (gauges || gpu->users)
            list_append(scene->pool, &scene->gpus, gpu);
    }
    list_sort(scene->pool, &scene->gpus, by_host_and_label);
    link_uses(scene, &scene->living);
    link_uses(scene, &scene->ended);
}

/* A lock names no GPU, so its waiter is put with the one that it has used, or its holder has. */
static struct top_gpu *awaited_gpu(const struct top_scene *scene, const struct top_process *process)
{
    const struct profile_process *holder = profile_process(scene->profile, process->wait->holder);
    struct top_gpu *gpu =
        gpu_of(scene, op_wait_of(scene->profile, process->wait).awaited.device_uuid);
    gpu = gpu ? gpu : gpu_of(scene, process->row->device_uuid);
    gpu = gpu || !holder ? gpu : gpu_of(scene, holder->device_uuid);
    return gpu || scene->gpus.count != 1 ? gpu : scene->gpus.items[0];
}

static int longest_wait_first(const void *a, const void *b)
{
    return larger_first(((const struct top_process *)a)->wait->total_ns,
                        ((const struct top_process *)b)->wait->total_ns);
}

static void add_uses_of(const struct top_gpu *gpu, const struct list *processes, struct trail *sums,
                        bool *lacks)
{
    for (size_t i = 0; i < processes->count; i++) {
        const struct list *uses = &((const struct top_process *)processes->items[i])->uses;
        for (size_t at = 0; at < uses->count; at++) {
            const struct top_use *use = uses->items[at];
            for (size_t second = 0; use->gpu == gpu && second < TRAIL_SECONDS; second++) {
                lacks[second] |= isnan(use->busy.at[second]);
                sums->at[second] += isnan(use->busy.at[second]) ? 0 : use->busy.at[second];
            }
        }
    }
}

/* The records tell best, and further back. NVML stands in where they may leave work out. */
static void add_up_busy(const struct top_scene *scene, struct top_gpu *gpu)
{
    bool lacks[TRAIL_SECONDS] = {0};
    add_uses_of(gpu, &scene->living, &gpu->busy, lacks);
    add_uses_of(gpu, &scene->ended, &gpu->busy, lacks);
    for (size_t i = 0; i < TRAIL_SECONDS; i++) {
        double *busy = &gpu->busy.at[i], seen = gpu->utilisation.at[i];
        bool is_partial = lacks[i] || gpu->has_strangers;
        if (!isnan(seen) && (is_partial ? gpu->is_nvml_seeing : *busy == 0 && !gpu->users)) {
            *busy = fmax(*busy, seen);
            is_partial = false;
        }
        *busy = is_partial && *busy == 0 ? NAN : fmin(*busy, 1);
        gpu->is_busy_partial |= i == 0 && is_partial;
    }
}

/* `gpuprof watch` removes the records of the ended, and their work stays on the screen. */
static void keep_past_work(struct top_gpu *gpu, const struct top_gpu *earlier, size_t shift)
{
    enum { SETTLED_S = 2 };
    for (size_t i = shift + SETTLED_S; earlier && i < TRAIL_SECONDS; i++)
        if (earlier->busy.at[i - shift] > 0)
            gpu->busy.at[i] = fmax(gpu->busy.at[i], earlier->busy.at[i - shift]);
}

void gpus_add_up(struct top_scene *scene, const struct top_scene *before)
{
    for (size_t i = 0; i < scene->living.count; i++) {
        struct top_process *process = scene->living.items[i];
        struct top_gpu *gpu = process->wait ? awaited_gpu(scene, process) : NULL;
        if (gpu)
            list_append(scene->pool, &gpu->waiters, process);
    }
    for (size_t i = 0; i < scene->gpus.count; i++) {
        struct top_gpu *gpu = scene->gpus.items[i];
        list_sort(scene->pool, &gpu->waiters, longest_wait_first);
        add_up_busy(scene, gpu);
        keep_past_work(gpu, gpu_of(before, gpu->device->uuid), seconds_since(before, scene));
    }
}
