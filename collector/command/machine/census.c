#include "command/machine/census.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/secrets.h"
#include "base/starter.h"
#include "command/machine/nvml.h"
#include "command/machine/procfs.h"
#include "command/os/clock.h"
#include "command/os/files.h"
#include "command/os/printf.h"
#include "report/profile/memory_spans.h"

enum { PROC_TEXT_BYTES = 4096, MAX_DEPTH = 32 };

struct round {
    struct census *census;
    struct index earlier; /* the last census's `described` */
};

/* Such a one may be between two programs, and so between two records. */
static bool is_young_descendant(struct proc_state state)
{
    if (proc_age_ns(state.start_jiffies) > CENSUS_EXEC_NS)
        return false;
    for (unsigned depth = 0; depth < MAX_DEPTH && state.parent != getpid(); depth++)
        if (!proc_read(state.parent, &state))
            return false;
    return state.parent == getpid();
}

enum kinship { KIN_STRANGER, KIN_OWN, KIN_UNRELATED };

/*
 * A worker may be too new for the job to know it, but has mapped its record. In a container NVML
 * gives the host's pids, and one of those may be that of a process here with no GPU.
 */
static enum kinship kinship_of(struct census *census, pid_t pid)
{
    bool is_doubtful = !proc_sees_whole_host();
    FILE *maps = is_doubtful || census->own_folder
                     ? fopen(pool_printf(&census->pool, "/proc/%d/maps", pid), "re")
                     : NULL;
    if (!maps)
        return pid_exists(pid) ? KIN_STRANGER : KIN_OWN;
    char line[PATH_MAX];
    bool has_driver = false, has_record = false, has_any = false;
    while (!has_record && fgets(line, sizeof line, maps)) {
        has_any = true;
        has_driver |= strstr(line, "/libcuda.so") || strstr(line, "nvidia");
        has_record = census->own_folder && strstr(line, census->own_folder);
    }
    fclose(maps);
    /* One that is ending has no maps, and can no longer be told from a worker. */
    if (has_record || !has_any)
        return KIN_OWN;
    return has_driver || !is_doubtful ? KIN_STRANGER : KIN_UNRELATED;
}

static void describe(struct census *census, struct record_stranger *who)
{
    struct pool *pool = &census->pool;
    const char *folder = pool_printf(pool, "/proc/%d", who->pid);
    char text[PROC_TEXT_BYTES];
    const char *uid = read_start(pool_printf(pool, "%s/status", folder), text, sizeof text) > 0
                          ? strstr(text, "\nUid:")
                          : NULL;
    who->uid = uid ? strtoll(uid + strlen("\nUid:"), NULL, 10) : -1;
    long length =
        census->is_for_usage ? (long)starter_find(who->pid, read_start, text, sizeof text) : 0;
    if (length == 0)
        length = read_start(pool_printf(pool, "%s/cmdline", folder), text, sizeof text);
    size_t room = sizeof who->command - 1;
    if (length > 0 && census->keeps_full_commands) {
        memcpy(who->command, text, (size_t)length < room ? (size_t)length : room);
    } else if (length > 0) {
        struct path_probe *probe = pool_alloc(pool, sizeof *probe);
        probe->process = folder;
        secrets_hide(text, (size_t)length, probe, who->command, room);
    }
}

/* NULL if the pid is of no process here that could have the memory, or it `is_own`. */
static const struct record_stranger *identify(struct round *round, pid_t pid, bool *is_own)
{
    struct census *census = round->census;
    struct record_stranger *who = index_find(&census->described, (uint64_t)pid, NULL, NULL);
    if (who)
        return who;
    struct proc_state state = {0};
    if (!proc_read(pid, &state) && !(pid > 0 && !proc_fault() && pid_exists(pid)))
        return NULL;
    const struct record_stranger *known = index_find(&round->earlier, (uint64_t)pid, NULL, NULL);
    who = pool_alloc(&census->pool, sizeof *who);
    if (known && !census->is_for_usage && known->start_jiffies == state.start_jiffies) {
        *who = *known;
    } else {
        enum kinship kinship =
            census->own_folder && is_young_descendant(state) ? KIN_OWN : kinship_of(census, pid);
        *is_own = kinship == KIN_OWN;
        if (kinship != KIN_STRANGER)
            return NULL;
        *who = (struct record_stranger){pid, .start_jiffies = state.start_jiffies};
        describe(census, who);
    }
    index_add(&census->pool, &census->described, (uint64_t)pid, who);
    return who;
}

/* An MPS server's clients are listed too. They, not it, are who has the memory. */
static bool is_mps_server(struct census *census, unsigned pid)
{
    const char *program = nvml_program(&census->pool, census->nvml, pid);
    return program && strcmp(program, NVML_MPS_SERVER) == 0;
}

static void list_users(struct round *round, void *device, struct census_gpu *gpu)
{
    struct census *census = round->census;
    struct pool *pool = &census->pool;
    struct list processes = {0};
    struct index met = {0};
    *gpu = (struct census_gpu){gpu->uuid, gpu->number_key, gpu->number, CENSUS_LISTED,
                               .used_bytes = nvml_used_bytes(census->nvml, device)};
    gpu->read_ns = monotonic_ns();
    nvml_list_processes(pool, census->nvml, "MPSCompute", device, &processes);
    if (!nvml_list_processes(pool, census->nvml, "Compute", device, &processes) && !processes.count)
        gpu->verdict = CENSUS_REFUSED;
    if (!census->is_for_usage)
        nvml_list_processes(pool, census->nvml, "Graphics", device, &processes);
    for (size_t i = 0; i < processes.count; i++) {
        const struct nvml_process *process = processes.items[i];
        if (index_find(&met, process->pid, NULL, NULL))
            continue;
        index_add(pool, &met, process->pid, gpu);
        bool is_own = index_find(&census->own, process->pid, NULL, NULL);
        if (!is_own && is_mps_server(census, process->pid))
            continue;
        const struct record_stranger *who =
            is_own ? NULL : identify(round, (pid_t)process->pid, &is_own);
        if (!is_own && !who) {
            gpu->verdict = CENSUS_FOREIGN_PIDS;
        } else if (process->bytes > INT64_MAX) {
            gpu->verdict = gpu->verdict == CENSUS_LISTED ? CENSUS_REFUSED : gpu->verdict;
        } else {
            gpu->listed_bytes += process->bytes;
            struct census_user *user = pool_alloc(pool, sizeof *user);
            *user = (struct census_user){who, process->bytes};
            if (who && process->bytes)
                list_append(pool, &gpu->strangers, user);
        }
    }
}

static void add_gpu(struct round *round, void *device, uint32_t number, bool is_slice)
{
    struct census *census = round->census;
    struct census_gpu *gpu = pool_alloc(&census->pool, sizeof *gpu);
    gpu->uuid = device ? nvml_uuid(&census->pool, census->nvml, device) : NULL;
    gpu->number_key = is_slice ? 0 : gpu_number_key(number);
    gpu->number = number;
    if (!gpu->uuid)
        return;
    list_users(round, device, gpu);
    /* A pid may also be of a process that has just gone. */
    if (gpu->verdict == CENSUS_FOREIGN_PIDS)
        list_users(round, device, gpu);
    gpu->device = device;
    list_append(&census->pool, &census->gpus, gpu);
}

void census_take(struct census *census)
{
    struct round round = {census, census->described};
    struct pool earlier = census->pool;
    census->pool = (struct pool){0};
    census->described = (struct index){0};
    census->gpus = (struct list){0};
    bool is_there = true;
    if (!census->nvml)
        census->nvml = nvml_open(&is_there);
    uint64_t before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct list devices = census->nvml ? nvml_devices(&census->pool, census->nvml) : census->gpus;
    for (size_t i = 0; i < devices.count; i++) {
        struct list slices = nvml_slices(&census->pool, census->nvml, devices.items[i]);
        for (size_t at = 0; at < slices.count; at++)
            add_gpu(&round, slices.items[at], (uint32_t)i, true);
        if (!slices.count)
            add_gpu(&round, devices.items[i], (uint32_t)i, false);
    }
    census->failure = census->gpus.count ? CENSUS_NONE : is_there ? CENSUS_REFUSED : CENSUS_NO_NVML;
    pool_free(&earlier);
    census->cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
}

void census_end(struct census *census)
{
    if (census->nvml)
        nvml_close(census->nvml);
    pool_free(&census->pool);
    pool_free(&census->own_pool);
    *census = (struct census){0};
}
