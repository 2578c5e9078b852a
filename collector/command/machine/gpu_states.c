/* Reads the GPUs' state from NVML. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "command/machine/census.h"
#include "command/machine/host.h"
#include "command/machine/nvml.h"
#include "command/os/errand.h"

/* Starting NVML can take seconds. */
#define PATIENCE_NS INT64_C(10000000000)

enum {
    NVML_SUCCESS = 0,
    NVML_CLOCK_SM = 1,
    NVML_CLOCK_MEM = 2,
    NVML_TEMPERATURE_GPU = 0,
    UUID_BYTES = 97,
    MAX_KNOWN = 256,
};

/* The GPUs and MIG slices that NVML listed when it was last asked. */
static struct {
    char uuid[UUID_BYTES];
    int64_t index;
} known[MAX_KNOWN];
static size_t known_count;
static bool was_asked;

struct inquiry {
    struct pool pool;
    struct list gpus;
    struct gpu_users users;
    bool has_users;
};

static void note(const char *uuid, size_t index)
{
    if (!uuid || known_count == MAX_KNOWN)
        return;
    snprintf(known[known_count].uuid, UUID_BYTES, "%s", uuid);
    known[known_count++].index = (int64_t)index;
}

static int64_t reading(void *nvml, const char *name, void *device, int which)
{
    int (*read)(void *, int, unsigned *) = dlsym(nvml, name);
    unsigned value;
    return read && read(device, which, &value) == NVML_SUCCESS ? (int64_t)value : PROFILE_NULL;
}

static void read_state(struct pool *pool, void *nvml, void *device, struct gpu_users *users,
                       struct profile_gpu_state *gpu)
{
    gpu->name = nvml_name(pool, nvml, device);
    gpu->sm_clock_mhz = reading(nvml, "nvmlDeviceGetClockInfo", device, NVML_CLOCK_SM);
    gpu->memory_clock_mhz = reading(nvml, "nvmlDeviceGetClockInfo", device, NVML_CLOCK_MEM);
    gpu->temperature_c = reading(nvml, "nvmlDeviceGetTemperature", device, NVML_TEMPERATURE_GPU);
    gpu->used_bytes = nvml_used_bytes(nvml, device);
    gpu->other_processes = gpu_users_count_others(users, nvml, device);
    /* NVML lists whole GPUs only. In MIG mode a job's device is a slice, with a UUID of its own. */
    struct list slices = nvml_slices(pool, nvml, device);
    for (size_t i = 0; i < slices.count; i++) {
        struct profile_slice_state *slice = shape_new(pool, &slice_state_shape);
        slice->uuid = nvml_uuid(pool, nvml, slices.items[i]);
        slice->other_processes = gpu_users_count_others(users, nvml, slices.items[i]);
        list_append(pool, &gpu->slices, slice);
    }
}

/* With no `users`, it reads only the UUIDs. */
static void ask(struct pool *pool, struct list *gpus, struct gpu_users *users)
{
    bool is_there;
    void *nvml = nvml_open(&is_there);
    if (!nvml)
        return;
    struct list devices = nvml_devices(pool, nvml);
    known_count = 0;
    for (size_t i = 0; i < devices.count; i++) {
        if (!devices.items[i])
            continue;
        struct profile_gpu_state *gpu = shape_new(pool, &gpu_state_shape);
        gpu->index = (int64_t)i;
        gpu->uuid = nvml_uuid(pool, nvml, devices.items[i]);
        note(gpu->uuid, i);
        struct list slices = nvml_slices(pool, nvml, devices.items[i]);
        for (size_t at = 0; at < slices.count; at++)
            note(nvml_uuid(pool, nvml, slices.items[at]), i);
        if (users)
            read_state(pool, nvml, devices.items[i], users, gpu);
        list_append(pool, gpus, gpu);
    }
    /* At once: an open NVML would keep a reset command from resetting the GPU. */
    nvml_close(nvml);
}

static void *inquire(void *context)
{
    struct inquiry *inquiry = context;
    ask(&inquiry->pool, &inquiry->gpus, inquiry->has_users ? &inquiry->users : NULL);
    return NULL;
}

/* An errand that does not come back keeps the inquiry, and with it what `users` had. */
void nvml_read_gpus(struct pool *pool, struct gpu_users *users, struct list *gpus)
{
    was_asked = true;
    struct inquiry *inquiry = nvml_is_stuck ? NULL : calloc(1, sizeof *inquiry);
    if (!inquiry)
        return;
    if (users) {
        *inquiry = (struct inquiry){.users = *users, .has_users = true};
        *users = (struct gpu_users){0};
    }
    pthread_t errand;
    int64_t patience_ns = PATIENCE_NS;
    if (!errand_start(&errand, inquire, inquiry))
        inquire(inquiry);
    else if (!errand_await(errand, &patience_ns))
        nvml_is_stuck = true;
    if (nvml_is_stuck)
        return;
    if (users)
        *users = inquiry->users;
    for (size_t i = 0; i < inquiry->gpus.count; i++)
        list_append(pool, gpus, shape_copy(pool, &gpu_state_shape, inquiry->gpus.items[i]));
    pool_free(&inquiry->pool);
    free(inquiry);
}

int64_t nvml_index_of(const char *uuid, bool *is_slice)
{
    if (!was_asked) {
        struct pool scratch = {0};
        nvml_read_gpus(&scratch, NULL, &(struct list){0});
        pool_free(&scratch);
    }
    /* The driver writes a slice's UUID with "GPU-", and NVML with "MIG-". */
    size_t kind = strnlen(uuid, strlen("GPU-"));
    for (size_t i = 0; !nvml_is_stuck && i < known_count; i++) {
        if (strcasecmp(known[i].uuid + kind, uuid + kind) == 0) {
            *is_slice = strncmp(known[i].uuid, "MIG-", kind) == 0;
            return known[i].index;
        }
    }
    *is_slice = false;
    return PROFILE_NULL;
}

void nvml_note_indexes(const struct list *census_gpus)
{
    was_asked = true;
    known_count = census_gpus->count ? 0 : known_count;
    for (size_t i = 0; i < census_gpus->count; i++) {
        const struct census_gpu *gpu = census_gpus->items[i];
        note(gpu->uuid, gpu->number);
    }
}
