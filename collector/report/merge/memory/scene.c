#include "report/merge/memory/scene.h"

#include <string.h>

#include "base/hash.h"

enum { UUID_PREFIX = 4, UUID_BYTES = 96, MAX_SCRATCH_BYTES = 1 << 20 };

static bool is_host_of(const void *host, const void *process)
{
    return process_compare_clocks(((const struct host *)host)->first, process) == 0;
}

static struct host *host_of(struct scene *scene, const struct profile_process *process)
{
    const char *clock = process->boot_id ? process->boot_id : process->host;
    uint64_t hash = clock ? hash_text(0, clock) : 0;
    struct host *host = index_find(&scene->hosts_by_clock, hash, is_host_of, process);
    if (!host) {
        host = pool_alloc(scene->pool, sizeof *host);
        host->first = process;
        index_add(scene->pool, &scene->hosts_by_clock, hash, host);
        list_append(scene->pool, &scene->hosts, host);
    }
    return host;
}

struct process_facts *scene_facts(struct scene *scene, int64_t process)
{
    const struct profile_process *row = profile_process(scene->profile, process);
    struct process_facts *facts = index_find(&scene->facts, (uint64_t)process, NULL, NULL);
    if (row && !facts) {
        facts = pool_alloc(scene->pool, sizeof *facts);
        facts->host = host_of(scene, row);
        index_add(scene->pool, &scene->facts, (uint64_t)process, facts);
    }
    return facts;
}

/* The driver writes a MIG slice's UUID with "GPU-", and NVML with "MIG-". */
static uint32_t key_with_prefix(const char *prefix, const char *uuid)
{
    char text[UUID_BYTES] = "";
    memcpy(text, uuid, strnlen(uuid, sizeof text - 1));
    memcpy(text, prefix, UUID_PREFIX);
    return gpu_key(text);
}

struct gpu *scene_gpu(struct scene *scene, int64_t process, const char *uuid)
{
    struct process_facts *facts = uuid && *uuid ? scene_facts(scene, process) : NULL;
    if (!facts)
        return NULL;
    struct host *host = facts->host;
    uint32_t key = key_with_prefix("GPU-", uuid);
    struct gpu *gpu = index_find(&host->gpus_by_key, key, NULL, NULL);
    if (!gpu) {
        gpu = pool_alloc(scene->pool, sizeof *gpu);
        gpu->uuid = uuid;
        index_add(scene->pool, &host->gpus_by_key, key, gpu);
        index_add(scene->pool, &host->gpus_by_key, key_with_prefix("MIG-", uuid), gpu);
        list_append(scene->pool, &host->gpus, gpu);
    }
    return gpu;
}

static bool has_path(const void *ledger, const void *path)
{
    return strcmp(((const struct ledger *)ledger)->path, path) == 0;
}

struct ledger *scene_ledger(struct scene *scene, int64_t process, const char *path)
{
    struct process_facts *facts = path ? scene_facts(scene, process) : NULL;
    if (!facts)
        return NULL;
    struct ledger *ledger = index_find(&facts->host->ledgers, hash_text(0, path), has_path, path);
    if (!ledger) {
        ledger = pool_alloc(scene->pool, sizeof *ledger);
        ledger->path = path;
        index_add(scene->pool, &facts->host->ledgers, hash_text(0, path), ledger);
    }
    return ledger;
}

bool processes_are_one(const struct profile_process *a, const struct profile_process *b)
{
    if (a->start_jiffies == PROFILE_NULL || a->start_jiffies != b->start_jiffies ||
        process_compare_clocks(a, b) != 0)
        return false;
    bool is_seen_from_outside = a->start_ns == PROFILE_NULL || b->start_ns == PROFILE_NULL;
    return a->pid_namespace == b->pid_namespace ? a->pid == b->pid : is_seen_from_outside;
}

bool scene_is_self(const struct scene *scene, int64_t a, int64_t b)
{
    return a == b || processes_are_one(profile_process(scene->profile, a),
                                       profile_process(scene->profile, b));
}

static uint64_t pid_key(int64_t pid_namespace, int64_t pid)
{
    return hash_number(hash_number(1, (uint64_t)pid_namespace), (uint64_t)pid);
}

/* Of the rows with that pid, the last to start before `ns`. */
static const struct profile_process *
row_before(struct scene *scene, const struct profile_process *beside, int64_t pid, int64_t ns)
{
    const struct list *rows = index_find(&scene_facts(scene, beside->id)->host->rows_by_pid,
                                         pid_key(beside->pid_namespace, pid), NULL, NULL);
    const struct profile_process *found = NULL;
    for (size_t i = 0; rows && i < rows->count; i++) {
        const struct profile_process *row = rows->items[i];
        if (row->start_ns < ns && (!found || row->start_ns > found->start_ns))
            found = row;
    }
    return found;
}

/* The program that an exec replaced counts as a parent. */
const struct profile_process *scene_parent(struct scene *scene, const struct profile_process *child)
{
    const struct profile_process *image = row_before(scene, child, child->pid, child->start_ns);
    return image && processes_are_one(image, child)
               ? image
               : row_before(scene, child, child->parent_pid, child->start_ns);
}

bool gpus_include(const struct list *gpus, const struct gpu *gpu)
{
    for (size_t i = 0; i < gpus->count; i++)
        if (gpus->items[i] == gpu)
            return true;
    return false;
}

void gpus_add(struct pool *pool, struct list *gpus, struct gpu *gpu)
{
    if (gpu && !gpus_include(gpus, gpu))
        list_append(pool, gpus, gpu);
}

static void index_rows(struct scene *scene)
{
    for (size_t i = 0; i < scene->profile->job.processes.count; i++) {
        struct profile_process *row = scene->profile->job.processes.items[i];
        if (row->pid <= 0 || row->start_ns < 0)
            continue;
        struct index *by_pid = &scene_facts(scene, row->id)->host->rows_by_pid;
        struct list *rows = index_find(by_pid, pid_key(row->pid_namespace, row->pid), NULL, NULL);
        if (!rows) {
            rows = pool_alloc(scene->pool, sizeof *rows);
            index_add(scene->pool, by_pid, pid_key(row->pid_namespace, row->pid), rows);
        }
        list_append(scene->pool, rows, row);
    }
}

static void note_use(struct scene *scene, int64_t process, struct gpu *gpu, bool is_query)
{
    const struct profile_process *row = profile_process(scene->profile, process);
    for (unsigned depth = 0; row && depth <= MAX_ANCESTORS; depth++) {
        struct process_facts *facts = scene_facts(scene, row->id);
        gpus_add(scene->pool, is_query ? &facts->queried : &facts->used, gpu);
        row = scene_parent(scene, row);
    }
}

static void add_context(struct scene *scene, const struct profile_process *row, struct gpu *gpu)
{
    if (row->start_ns < 0 || row->last_ns < row->start_ns)
        return;
    note_use(scene, row->id, gpu, false);
    struct profile_memory_span *life = pool_alloc(scene->pool, sizeof *life);
    life->start_ns = row->start_ns;
    life->duration_ns = row->last_ns - row->start_ns;
    span_index_add(scene->pool, &gpu->contexts, life);
}

static void add_device(struct scene *scene, const struct profile_device *device)
{
    for (size_t i = 0; i < device->users.count; i++) {
        const struct profile_device_user *user = device->users.items[i];
        struct gpu *gpu = scene_gpu(scene, user->process, device->uuid);
        if (!gpu)
            continue;
        gpu->total_bytes = higher(gpu->total_bytes, lower(device->total_bytes, MEMORY_MAX_BYTES));
        struct host *host = scene_facts(scene, user->process)->host;
        host->has_other_gpus |= device->number > 0;
        uint32_t key = device->number >= 0 ? gpu_number_key((uint32_t)device->number) : 0;
        if (key && !index_find(&host->gpus_by_key, key, NULL, NULL))
            index_add(scene->pool, &host->gpus_by_key, key, gpu);
        add_context(scene, profile_process(scene->profile, user->process), gpu);
    }
}

/* Another run's process is no user of this profile's devices. */
static void add_neighbour(struct scene *scene, const struct profile_memory_history *history)
{
    const struct profile_process *row = profile_process(scene->profile, history->process);
    struct gpu *gpu = scene_gpu(scene, history->process, history->device_uuid);
    if (gpu && !row->profiled)
        add_context(scene, row, gpu);
}

static void add_sample(struct scene *scene, struct gpu *gpu, int64_t first_ns, int64_t last_ns,
                       int64_t used_bytes, bool is_unlisted)
{
    struct gauge_sample *sample = pool_alloc(scene->pool, sizeof *sample);
    *sample = (struct gauge_sample){
        first_ns, last_ns, used_bytes, PROFILE_NULL, is_unlisted ? last_ns : -1, is_unlisted};
    list_append(scene->pool, &gpu->samples, sample);
}

int64_t reading_instant_ns(const struct profile *profile,
                           const struct profile_vram_reading *reading)
{
    const struct profile_process *row = profile_process(profile, reading->process);
    if (!row || row->start_ns < 0 || row->start_epoch_ns < 0 || reading->epoch_ns < 0)
        return -1;
    int64_t ns = profile_sum(row->start_ns, reading->epoch_ns - row->start_epoch_ns);
    return times_are_sane(ns, 0) ? ns : -1;
}

static void add_reading(struct scene *scene, const struct profile_vram_reading *reading)
{
    struct gpu *gpu = scene_gpu(scene, reading->process, reading->device_uuid);
    int64_t ns = reading_instant_ns(scene->profile, reading);
    if (!gpu || ns < 0)
        return;
    gpu->is_wanted |= reading->out_of_memory;
    note_use(scene, reading->process, gpu, true);
    if (reading->free_bytes >= 0 && reading->free_bytes <= reading->total_bytes &&
        reading->total_bytes <= MEMORY_MAX_BYTES)
        add_sample(scene, gpu, ns, ns, reading->total_bytes - reading->free_bytes, false);
}

static void add_reservation(struct scene *scene, struct profile_memory_span *span, struct gpu *gpu)
{
    struct ledger *ledger = scene_ledger(scene, span->process, span->path);
    if (!ledger)
        return;
    span_index_add(scene->pool, &ledger->reservations, span);
    gpus_add(scene->pool, &ledger->gpus, gpu);
    const struct list *used = &scene_facts(scene, span->process)->used;
    for (size_t i = 0; !gpu && i < used->count; i++)
        gpus_add(scene->pool, &ledger->gpus, used->items[i]);
    if (span->bytes > 0) {
        ledger->known_bytes = profile_sum(ledger->known_bytes, span->bytes);
        ledger->known_count++;
    }
}

static void add_span(struct scene *scene, struct profile_memory_span *span)
{
    struct process_facts *facts = scene_facts(scene, span->process);
    if (!facts || !memory_span_is_sane(span))
        return;
    struct gpu *gpu = scene_gpu(scene, span->process, span->device_uuid);
    if (memory_span_is(span, MEMORY_CENSUS))
        list_append(scene->pool, &facts->censuses, span);
    else if (memory_span_is(span, MEMORY_RESERVED))
        add_reservation(scene, span, gpu);
    else if (gpu && memory_span_is_reading(span))
        add_sample(scene, gpu, span->start_ns, memory_span_end_ns(span), span->bytes,
                   memory_span_is(span, MEMORY_UNLISTED));
    else if (gpu && (memory_span_is(span, MEMORY_HELD) || memory_span_is(span, MEMORY_BLURRED)))
        span_index_add(scene->pool, &gpu->held, span);
    scene->is_blurred |= memory_span_is(span, MEMORY_BLURRED);
}

void scene_build(struct scene *scene)
{
    const struct profile *profile = scene->profile;
    index_rows(scene);
    for (size_t i = 0; i < profile->cuda.devices.count; i++)
        add_device(scene, profile->cuda.devices.items[i]);
    for (size_t i = 0; i < profile->timeline.memory_history.count; i++)
        add_neighbour(scene, profile->timeline.memory_history.items[i]);
    for (size_t i = 0; i < profile->cuda.vram_readings.count; i++)
        add_reading(scene, profile->cuda.vram_readings.items[i]);
    for (size_t i = 0; i < profile->sharing.memory_spans.count; i++)
        add_span(scene, profile->sharing.memory_spans.items[i]);
}

void scene_tidy(struct scene *scene)
{
    if (scene->scratch->total_bytes > MAX_SCRATCH_BYTES)
        pool_free(scene->scratch);
}
