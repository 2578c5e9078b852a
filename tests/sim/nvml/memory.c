/* NVML's queries about a GPU's memory, and the processes that have it. */
#include <pthread.h>

#include "entry.h"
#include "machine/log.h"

struct memory_v2 {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

struct process_v1 {
    unsigned pid;
    unsigned long long bytes;
};

enum list { COMPUTE, MPS_CLIENTS, GRAPHICS };

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;

static void before_fork(void)
{
    pthread_mutex_lock(&log_lock);
}

static void after_fork(void)
{
    pthread_mutex_unlock(&log_lock);
}

static void after_fork_in_child(void)
{
    log_after_fork();
    after_fork();
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

static struct gpu_memory query(handle device)
{
    struct gpu_memory memory = unit_memory(unit_of(device));
    pthread_mutex_lock(&log_lock);
    log_line("vram_query of=nvml free_bytes=%llu", memory.free);
    pthread_mutex_unlock(&log_lock);
    return memory;
}

EXPORT int nvmlDeviceGetMemoryInfo(handle device, struct gpu_memory *memory)
{
    return GIVE(device, memory, query(device));
}

EXPORT int nvmlDeviceGetMemoryInfo_v2(handle device, struct memory_v2 *memory)
{
    if (CHECK(device, memory))
        return CHECK(device, memory);
    if (memory->version != STRUCT_VERSION(*memory, 2))
        return VERSION_MISMATCH;
    struct gpu_memory plain = query(device);
    *memory = (struct memory_v2){memory->version, plain.total, 0, plain.free, plain.used};
    return SUCCESS;
}

/* The part of the memory that is mapped for the host. None of it is in use. */
EXPORT int nvmlDeviceGetBAR1MemoryInfo(handle device, struct gpu_memory *memory)
{
    enum { BAR1_BYTES = 256 << 20 };
    return GIVE(device, memory, (struct gpu_memory){BAR1_BYTES, BAR1_BYTES, 0});
}

/* With too little room, `count` becomes the room that is needed. No process draws graphics. */
static int list_processes(const char *entry, handle device, enum list list, unsigned *count,
                          struct gpu_process *processes, struct process_v1 *old_processes)
{
    if (check_device(entry, device, count))
        return check_device(entry, device, count);
    unsigned room = *count;
    if (room && !processes && !old_processes)
        return INVALID_ARGUMENT;
    struct gpu_process found[GPU_MAX_PROCESSES];
    *count = list == GRAPHICS ? 0 : unit_processes(unit_of(device), list == MPS_CLIENTS, found);
    if (*count > room)
        return INSUFFICIENT_SIZE;
    for (unsigned i = 0; i < *count; i++) {
        if (processes)
            processes[i] = found[i];
        else
            old_processes[i] = (struct process_v1){found[i].pid, found[i].bytes};
    }
    return SUCCESS;
}

#define PROCESS_LIST(name, list)                                                                   \
    EXPORT int name(handle device, unsigned *count, struct process_v1 *processes)                  \
    {                                                                                              \
        return list_processes(__func__, device, list, count, NULL, processes);                     \
    }                                                                                              \
    EXPORT int name##_v2(handle device, unsigned *count, struct gpu_process *processes)            \
    {                                                                                              \
        return list_processes(__func__, device, list, count, processes, NULL);                     \
    }                                                                                              \
    EXPORT int name##_v3(handle device, unsigned *count, struct gpu_process *processes)            \
    {                                                                                              \
        return list_processes(__func__, device, list, count, processes, NULL);                     \
    }

PROCESS_LIST(nvmlDeviceGetComputeRunningProcesses, COMPUTE)
PROCESS_LIST(nvmlDeviceGetMPSComputeRunningProcesses, MPS_CLIENTS)
PROCESS_LIST(nvmlDeviceGetGraphicsRunningProcesses, GRAPHICS)

/* A name that is too long is cut short. */
EXPORT int nvmlSystemGetProcessName(unsigned pid, char *name, unsigned room)
{
    return check_call(__func__, room ? name : NULL)
               ?: process_name(pid, name, room) ? SUCCESS
                                                : NOT_FOUND;
}
