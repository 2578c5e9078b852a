#include "command/machine/gpu_users.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command/machine/nvml.h"
#include "command/os/printf.h"
#include "report/profile/shape.h"

enum { EXCLUSIVE_PROCESS_MODE = 3 };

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
    nvml_list_processes(pool, nvml, "MPSCompute", device, &pids);
    size_t clients = pids.count;
    if (!nvml_list_processes(pool, nvml, "Compute", device, &pids) && clients == 0)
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
        const char *program = nvml_program(pool, nvml, pid);
        bool is_server = program && strcmp(program, NVML_MPS_SERVER) == 0;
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
