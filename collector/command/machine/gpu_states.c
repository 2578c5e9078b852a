/* Reads the GPUs' state from NVML. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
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
    MAX_GPUS = 128,
};

/* By index, from the last time that NVML was asked. */
static char uuids[MAX_GPUS][UUID_BYTES];
static bool was_asked;

struct inquiry {
    struct pool pool;
    struct list gpus;
    struct gpu_users users;
    bool has_users;
};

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
    for (size_t i = 0; i < devices.count; i++) {
        if (!devices.items[i])
            continue;
        struct profile_gpu_state *gpu = shape_new(pool, &gpu_state_shape);
        gpu->index = (int64_t)i;
        gpu->uuid = nvml_uuid(pool, nvml, devices.items[i]);
        if (gpu->uuid && i < MAX_GPUS)
            snprintf(uuids[i], sizeof uuids[i], "%s", gpu->uuid);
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

int64_t nvml_index_of(const char *uuid)
{
    if (!was_asked) {
        struct pool scratch = {0};
        nvml_read_gpus(&scratch, NULL, &(struct list){0});
        pool_free(&scratch);
    }
    for (int i = 0; i < MAX_GPUS && !nvml_is_stuck; i++)
        if (*uuids[i] && strcasecmp(uuids[i], uuid) == 0)
            return i;
    return PROFILE_NULL;
}

void nvml_note_indexes(const struct list *census_gpus)
{
    was_asked = true;
    for (size_t i = 0; i < census_gpus->count; i++) {
        const struct census_gpu *gpu = census_gpus->items[i];
        if (gpu->number_key && gpu->number < MAX_GPUS)
            snprintf(uuids[gpu->number], sizeof *uuids, "%s", gpu->uuid);
    }
}
