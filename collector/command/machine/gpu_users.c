#include "command/machine/gpu_users.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "command/os/files.h"
#include "command/os/printf.h"
#include "report/profile/shape.h"

enum {
    LIST_FITS = 0,
    LIST_IS_LONGER = 7,
    EXCLUSIVE_PROCESS_MODE = 3,
    SPARE_ENTRIES = 32,
    MAX_ENTRIES = 1 << 16,
    /* Each entry starts with its pid. The room allows for a driver that fills in longer ones. */
    ENTRY_BYTES = 24,
    FIRST_ENTRY_BYTES = 16,
    ROOM_FOR_AN_ENTRY = 32,
};

static bool has_pid(const struct index *pids, unsigned pid)
{
    return index_find(pids, pid, NULL, NULL);
}

static void add_pid(struct pool *pool, struct index *pids, unsigned pid)
{
    if (!has_pid(pids, pid))
        index_add(pool, pids, pid, pool);
}

void gpu_users_add_own(struct gpu_users *users, int64_t pid)
{
    add_pid(&users->pool, &users->own, (unsigned)pid);
}

/* Appends pointers to pids. Processes may start between two calls, hence the loop. */
static bool list_by(struct pool *pool, int (*list)(void *, unsigned *, void *), size_t entry_bytes,
                    void *device, struct list *pids)
{
    for (unsigned room = SPARE_ENTRIES; list && room < MAX_ENTRIES;) {
        char *entries = pool_array(pool, room, ROOM_FOR_AN_ENTRY);
        unsigned count = room;
        int status = list(device, &count, entries);
        for (unsigned i = 0; status == LIST_FITS && i < count && i < room; i++)
            list_append(pool, pids, entries + i * entry_bytes);
        if (status != LIST_IS_LONGER)
            return status == LIST_FITS;
        room = count > 2 * room ? count : 2 * room;
    }
    return false;
}

static bool list_pids(struct pool *pool, void *nvml, const char *kind, void *device,
                      struct list *pids)
{
    /* _v2 comes first, since its entry is the same in every driver. */
    static const struct {
        const char *suffix;
        size_t entry_bytes;
    } versions[] = {{"_v2", ENTRY_BYTES}, {"_v3", ENTRY_BYTES}, {"", FIRST_ENTRY_BYTES}};
    for (size_t i = 0; i < sizeof versions / sizeof *versions; i++) {
        const char *name =
            pool_printf(pool, "nvmlDeviceGet%sRunningProcesses%s", kind, versions[i].suffix);
        if (list_by(pool, dlsym(nvml, name), versions[i].entry_bytes, device, pids))
            return true;
    }
    return false;
}

/* NULL in a container, where NVML gives the host's pids. */
static const char *program_of(struct pool *pool, void *nvml, unsigned pid)
{
    int (*get_name)(unsigned, char *, unsigned) = dlsym(nvml, "nvmlSystemGetProcessName");
    char name[PATH_MAX] = "";
    if (!get_name || get_name(pid, name, sizeof name - 1) != 0)
        if (read_start(pool_printf(pool, "/proc/%u/cmdline", pid), name, sizeof name) <= 0)
            return NULL;
    return *name ? pool_text(pool, path_base_name(name)) : NULL;
}

/*
 * Whether the job reaches the device through an MPS server: it is told where the daemon listens, or
 * the device admits one process only, so that the job could not have run beside any other.
 */
static bool is_behind_mps(struct pool *pool, void *nvml, void *device)
{
    const char *folder = getenv("CUDA_MPS_PIPE_DIRECTORY") ?: "/tmp/nvidia-mps";
    int (*get_mode)(void *, int *) = dlsym(nvml, "nvmlDeviceGetComputeMode");
    int mode;
    return access(pool_printf(pool, "%s/control", folder), F_OK) == 0 ||
           (get_mode && get_mode(device, &mode) == 0 && mode == EXCLUSIVE_PROCESS_MODE);
}

int64_t gpu_users_count_others(struct gpu_users *users, void *nvml, void *device)
{
    struct pool *pool = &users->pool;
    struct list pids = {0};
    list_pids(pool, nvml, "MPSCompute", device, &pids);
    size_t clients = pids.count;
    if (!list_pids(pool, nvml, "Compute", device, &pids) && clients == 0)
        return PROFILE_NULL;

    struct index met = {0};
    int64_t others = 0;
    size_t nameless_arrivals = 0;
    bool has_server = false, may_hide_server = false;
    for (size_t i = 0; i < pids.count; i++) {
        unsigned pid = *(const unsigned *)pids.items[i];
        if (has_pid(&met, pid))
            continue;
        add_pid(pool, &met, pid);
        list_append(pool, &users->found, pids.items[i]);
        if (has_pid(&users->own, pid))
            continue;
        const char *program = program_of(pool, nvml, pid);
        bool is_server = program && strcmp(program, "nvidia-cuda-mps-server") == 0;
        has_server |= is_server;
        may_hide_server |= !program && i >= clients;
        others += !is_server;
        nameless_arrivals += !program && !has_pid(&users->listed, pid);
    }
    if (!has_server && may_hide_server && (clients > 0 || is_behind_mps(pool, nvml, device)))
        others--;
    users->nameless_arrivals += others > 0 ? nameless_arrivals : 0;
    return others;
}

void gpu_users_end_look(struct gpu_users *users)
{
    struct gpu_users next = {0};
    for (size_t i = 0; i < users->found.count; i++) {
        unsigned pid = *(const unsigned *)users->found.items[i];
        add_pid(&next.pool, &next.listed, pid);
        if (has_pid(&users->own, pid))
            add_pid(&next.pool, &next.own, pid);
    }
    pool_free(&users->pool);
    *users = next;
}
