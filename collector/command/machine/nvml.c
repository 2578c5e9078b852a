/*
 * Reads the GPUs' state from NVML. It comes with the driver, so it is loaded at run time, and the
 * build needs no NVML header.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <strings.h>

#include "command/machine/host.h"

enum {
    NVML_SUCCESS = 0,
    NVML_CLOCK_SM = 1,
    NVML_CLOCK_MEM = 2,
    NVML_TEMPERATURE_GPU = 0,
    NVML_TEXT_BYTES = 96,
    MAX_GPUS = 128,
};

/* By index, from the last time that NVML was asked: starting it can take seconds. */
static char uuids[MAX_GPUS][NVML_TEXT_BYTES + 1];
static bool was_asked;

struct nvml_memory {
    unsigned long long total, free, used;
};

static int64_t reading(void *library, const char *name, void *device, int which)
{
    int (*read)(void *, int, unsigned *) = dlsym(library, name);
    unsigned value;
    return read && read(device, which, &value) == NVML_SUCCESS ? (int64_t)value : PROFILE_NULL;
}

static const char *label(struct pool *pool, void *library, const char *name, void *device)
{
    int (*read)(void *, char *, unsigned) = dlsym(library, name);
    char text[NVML_TEXT_BYTES + 1] = "";
    return read && read(device, text, NVML_TEXT_BYTES) == NVML_SUCCESS ? pool_text(pool, text)
                                                                       : NULL;
}

static int64_t used_bytes(void *library, void *device)
{
    int (*read)(void *, struct nvml_memory *) = dlsym(library, "nvmlDeviceGetMemoryInfo");
    struct nvml_memory memory;
    return read && read(device, &memory) == NVML_SUCCESS ? profile_number(memory.used)
                                                         : PROFILE_NULL;
}

/* NVML lists whole GPUs only. In MIG mode a job's device is a slice, with a UUID of its own. */
static void read_slices(struct pool *pool, void *library, void *device, struct gpu_users *users,
                        struct list *slices)
{
    int (*get_count)(void *, unsigned *) = dlsym(library, "nvmlDeviceGetMaxMigDeviceCount");
    int (*get_slice)(void *, unsigned, void **) =
        dlsym(library, "nvmlDeviceGetMigDeviceHandleByIndex");
    unsigned count;
    if (!get_count || !get_slice || get_count(device, &count) != NVML_SUCCESS)
        return;
    for (unsigned i = 0; i < count; i++) {
        void *handle;
        if (get_slice(device, i, &handle) != NVML_SUCCESS)
            continue;
        struct profile_slice_state *slice = shape_new(pool, &slice_state_shape);
        slice->uuid = label(pool, library, "nvmlDeviceGetUUID", handle);
        slice->other_processes = gpu_users_count_others(users, library, handle);
        list_append(pool, slices, slice);
    }
}

static void read_state(struct pool *pool, void *library, void *device, struct gpu_users *users,
                       struct profile_gpu_state *gpu)
{
    gpu->name = label(pool, library, "nvmlDeviceGetName", device);
    gpu->sm_clock_mhz = reading(library, "nvmlDeviceGetClockInfo", device, NVML_CLOCK_SM);
    gpu->memory_clock_mhz = reading(library, "nvmlDeviceGetClockInfo", device, NVML_CLOCK_MEM);
    gpu->temperature_c = reading(library, "nvmlDeviceGetTemperature", device, NVML_TEMPERATURE_GPU);
    gpu->used_bytes = used_bytes(library, device);
    gpu->other_processes = gpu_users_count_others(users, library, device);
    read_slices(pool, library, device, users, &gpu->slices);
}

static void read_devices(struct pool *pool, void *library, struct list *gpus,
                         struct gpu_users *users)
{
    int (*get_count)(unsigned *) = dlsym(library, "nvmlDeviceGetCount_v2");
    int (*get_device)(unsigned, void **) = dlsym(library, "nvmlDeviceGetHandleByIndex_v2");
    unsigned count;
    if (!get_count || !get_device || get_count(&count) != NVML_SUCCESS)
        return;
    for (unsigned i = 0; i < count; i++) {
        void *device;
        if (get_device(i, &device) != NVML_SUCCESS)
            continue;
        struct profile_gpu_state *gpu = shape_new(pool, &gpu_state_shape);
        gpu->index = i;
        gpu->uuid = label(pool, library, "nvmlDeviceGetUUID", device);
        if (gpu->uuid && i < MAX_GPUS)
            snprintf(uuids[i], sizeof uuids[i], "%s", gpu->uuid);
        if (users)
            read_state(pool, library, device, users, gpu);
        list_append(pool, gpus, gpu);
    }
}

/* With no `users`, it reads only the UUIDs. */
static void ask(struct pool *pool, struct list *gpus, struct gpu_users *users)
{
    was_asked = true;
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!library)
        return;
    /* Shut down again at once: an open NVML would keep a reset command from resetting the GPU. */
    int (*init)(void) = dlsym(library, "nvmlInit_v2");
    int (*shut_down)(void) = dlsym(library, "nvmlShutdown");
    if (init && shut_down && init() == NVML_SUCCESS) {
        read_devices(pool, library, gpus, users);
        shut_down();
    }
    dlclose(library);
}

void nvml_read_gpus(struct pool *pool, struct gpu_users *users, struct list *gpus)
{
    ask(pool, gpus, users);
}

int64_t nvml_index_of(const char *uuid)
{
    if (!was_asked) {
        struct pool scratch = {0};
        ask(&scratch, &(struct list){0}, NULL);
        pool_free(&scratch);
    }
    for (int i = 0; i < MAX_GPUS; i++)
        if (*uuids[i] && strcasecmp(uuids[i], uuid) == 0)
            return i;
    return PROFILE_NULL;
}
