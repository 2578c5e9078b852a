#include "command/machine/nvml.h"

#include <dlfcn.h>
#include <limits.h>

#include "base/path.h"
#include "command/os/files.h"
#include "command/os/printf.h"
#include "report/profile/shape.h"

enum {
    NVML_SUCCESS = 0,
    LIST_IS_LONGER = 7,
    NVML_TEXT_BYTES = 96,
    SPARE_ENTRIES = 32,
    MAX_ENTRIES = 1 << 16,
    /* The room allows for a driver that fills in longer entries. */
    ENTRY_BYTES = 24,
    FIRST_ENTRY_BYTES = 16,
    ROOM_FOR_AN_ENTRY = 32,
};

struct nvml_memory {
    unsigned long long total, free, used;
};

bool nvml_is_stuck;

void *nvml_open(bool *is_there)
{
    void *nvml = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    *is_there = nvml != NULL;
    if (!nvml)
        return NULL;
    int (*init)(void) = dlsym(nvml, "nvmlInit_v2");
    if (init && dlsym(nvml, "nvmlShutdown") && init() == NVML_SUCCESS)
        return nvml;
    dlclose(nvml);
    return NULL;
}

void nvml_close(void *nvml)
{
    int (*shut_down)(void) = dlsym(nvml, "nvmlShutdown");
    shut_down();
    dlclose(nvml);
}

struct list nvml_devices(struct pool *pool, void *nvml)
{
    int (*get_count)(unsigned *) = dlsym(nvml, "nvmlDeviceGetCount_v2");
    int (*get_device)(unsigned, void **) = dlsym(nvml, "nvmlDeviceGetHandleByIndex_v2");
    struct list devices = {0};
    unsigned count;
    if (!get_count || !get_device || get_count(&count) != NVML_SUCCESS)
        return devices;
    for (unsigned i = 0; i < count; i++) {
        void *device;
        list_append(pool, &devices, get_device(i, &device) == NVML_SUCCESS ? device : NULL);
    }
    return devices;
}

struct list nvml_slices(struct pool *pool, void *nvml, void *device)
{
    int (*get_count)(void *, unsigned *) = dlsym(nvml, "nvmlDeviceGetMaxMigDeviceCount");
    int (*get_slice)(void *, unsigned, void **) =
        dlsym(nvml, "nvmlDeviceGetMigDeviceHandleByIndex");
    struct list slices = {0};
    unsigned count;
    if (!device || !get_count || !get_slice || get_count(device, &count) != NVML_SUCCESS)
        return slices;
    for (unsigned i = 0; i < count; i++) {
        void *slice;
        if (get_slice(device, i, &slice) == NVML_SUCCESS)
            list_append(pool, &slices, slice);
    }
    return slices;
}

static const char *label(struct pool *pool, void *nvml, const char *name, void *device)
{
    int (*read)(void *, char *, unsigned) = dlsym(nvml, name);
    char text[NVML_TEXT_BYTES + 1] = "";
    return read && read(device, text, NVML_TEXT_BYTES) == NVML_SUCCESS ? pool_text(pool, text)
                                                                       : NULL;
}

const char *nvml_name(struct pool *pool, void *nvml, void *device)
{
    return label(pool, nvml, "nvmlDeviceGetName", device);
}

const char *nvml_uuid(struct pool *pool, void *nvml, void *device)
{
    return label(pool, nvml, "nvmlDeviceGetUUID", device);
}

int64_t nvml_used_bytes(void *nvml, void *device)
{
    int (*read)(void *, struct nvml_memory *) = dlsym(nvml, "nvmlDeviceGetMemoryInfo");
    struct nvml_memory memory;
    return read && read(device, &memory) == NVML_SUCCESS ? profile_number(memory.used)
                                                         : PROFILE_NULL;
}

/* Processes may start between two calls, hence the loop. */
static bool list_by(struct pool *pool, int (*list)(void *, unsigned *, void *), size_t entry_bytes,
                    void *device, struct list *processes)
{
    for (unsigned room = SPARE_ENTRIES; list && room < MAX_ENTRIES;) {
        char *entries = pool_array(pool, room, ROOM_FOR_AN_ENTRY);
        unsigned count = room;
        int status = list(device, &count, entries);
        for (unsigned i = 0; status == NVML_SUCCESS && i < count && i < room; i++)
            list_append(pool, processes, entries + i * entry_bytes);
        if (status != LIST_IS_LONGER)
            return status == NVML_SUCCESS;
        room = count > 2 * room ? count : 2 * room;
    }
    return false;
}

bool nvml_list_processes(struct pool *pool, void *nvml, const char *kind, void *device,
                         struct list *processes)
{
    /* _v2 comes first, since its entry is the same in every driver. */
    static const struct {
        const char *suffix;
        size_t entry_bytes;
    } versions[] = {{"_v2", ENTRY_BYTES}, {"_v3", ENTRY_BYTES}, {"", FIRST_ENTRY_BYTES}};
    for (size_t i = 0; i < sizeof versions / sizeof *versions; i++) {
        const char *name =
            pool_printf(pool, "nvmlDeviceGet%sRunningProcesses%s", kind, versions[i].suffix);
        if (list_by(pool, dlsym(nvml, name), versions[i].entry_bytes, device, processes))
            return true;
    }
    return false;
}

const char *nvml_program(struct pool *pool, void *nvml, unsigned pid)
{
    int (*get_name)(unsigned, char *, unsigned) = dlsym(nvml, "nvmlSystemGetProcessName");
    char name[PATH_MAX] = "";
    if (!get_name || get_name(pid, name, sizeof name - 1) != 0)
        if (read_start(pool_printf(pool, "/proc/%u/cmdline", pid), name, sizeof name) <= 0)
            return NULL;
    return *name ? pool_text(pool, path_base_name(name)) : NULL;
}
