/* A simulated libnvidia-ml.so.1: the queries about devices, their memory and their tenants. */
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "machine/log.h"
#include "machine/machine.h"
#include "machine/vram.h"

/* NVML's header is no part of the build, so its documented ABI is restated here. */
enum {
    SUCCESS = 0,
    UNINITIALIZED = 1,
    INVALID_ARGUMENT = 2,
    NOT_SUPPORTED = 3,
    NOT_FOUND = 6,
    INSUFFICIENT_SIZE = 7,
    VERSION_MISMATCH = 25,
};

/* No real process has it. */
enum { MPS_SERVER_PID = 1 << 22 };

struct memory {
    unsigned long long total, free, used;
};

struct memory_v2 {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

struct process {
    unsigned pid;
    unsigned long long bytes;
    unsigned gpu_instance, compute_instance;
};

struct process_v1 {
    unsigned pid;
    unsigned long long bytes;
};

struct utilization {
    unsigned gpu, memory;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int users;
/* A handle is the address of an element: a device's, or from MAX_DEVICES on a GPU's in MIG mode. */
static char devices[2 * MAX_DEVICES];

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, log_after_fork);
}

static bool is_sliced(const char *device)
{
    return device >= devices + MAX_DEVICES;
}

static int parts_of(const char *device)
{
    return is_sliced(device) ? machine()->slices : 1;
}

/* The first of the driver's devices that the handle stands for. */
static int first_of(const char *device)
{
    return (int)(device - devices) % MAX_DEVICES * parts_of(device);
}

static unsigned gpu_count(void)
{
    return (unsigned)(machine()->devices / (machine()->slices ?: 1));
}

static int check(const char *device, const void *answer)
{
    if (!users)
        return UNINITIALIZED;
    bool known = (uintptr_t)device - (uintptr_t)devices < sizeof devices && parts_of(device) > 0 &&
                 first_of(device) < machine()->devices;
    return known && answer ? SUCCESS : INVALID_ARGUMENT;
}

static int give(const char *device, unsigned *answer, unsigned value)
{
    return check(device, answer) ?: (*answer = value, SUCCESS);
}

static int give_text(const char *device, char *answer, unsigned room, const char *text)
{
    if (check(device, answer))
        return check(device, answer);
    return (unsigned)snprintf(answer, room, "%s", text) < room ? SUCCESS : INSUFFICIENT_SIZE;
}

EXPORT int nvmlInit_v2(void)
{
    users++;
    return SUCCESS;
}

EXPORT int nvmlInit(void)
{
    return nvmlInit_v2();
}

EXPORT int nvmlInitWithFlags(unsigned flags)
{
    (void)flags;
    return nvmlInit_v2();
}

EXPORT int nvmlShutdown(void)
{
    if (!users)
        return UNINITIALIZED;
    users--;
    return SUCCESS;
}

EXPORT const char *nvmlErrorString(int result)
{
    return result ? "Simulated error" : "Success";
}

EXPORT int nvmlSystemGetDriverVersion(char *version, unsigned room)
{
    return give_text(devices, version, room, "580.0-simulated");
}

EXPORT int nvmlSystemGetCudaDriverVersion_v2(int *version)
{
    return version ? (*version = machine()->version ?: 13000, SUCCESS) : INVALID_ARGUMENT;
}

EXPORT int nvmlDeviceGetCount_v2(unsigned *count)
{
    return users ? (*count = gpu_count(), SUCCESS) : UNINITIALIZED;
}

EXPORT int nvmlDeviceGetHandleByIndex_v2(unsigned index, char **device)
{
    if (index >= MAX_DEVICES)
        return INVALID_ARGUMENT;
    char *gpu = &devices[machine()->slices ? MAX_DEVICES + index : index];
    return check(gpu, device) ?: (*device = gpu, SUCCESS);
}

EXPORT int nvmlDeviceGetMaxMigDeviceCount(const char *device, unsigned *count)
{
    enum { MOST_SLICES = 8 };
    return give(device, count, is_sliced(device) ? MOST_SLICES : 0);
}

EXPORT int nvmlDeviceGetMigDeviceHandleByIndex(const char *device, unsigned index, char **slice)
{
    if (check(device, slice))
        return check(device, slice);
    if (!is_sliced(device) || index >= (unsigned)parts_of(device))
        return NOT_FOUND;
    *slice = &devices[first_of(device) + (int)index];
    return SUCCESS;
}

/* The id is domain:bus:device.function, and the buses count from 1. */
EXPORT int nvmlDeviceGetHandleByPciBusId_v2(const char *id, char **device)
{
    const char *colon = id ? strchr(id, ':') : NULL;
    if (!colon)
        return INVALID_ARGUMENT;
    unsigned long index = strtoul(colon + 1, NULL, 16) - 1;
    return index < gpu_count() ? nvmlDeviceGetHandleByIndex_v2((unsigned)index, device) : NOT_FOUND;
}

EXPORT int nvmlDeviceGetIndex(const char *device, unsigned *index)
{
    return give(device, index, (unsigned)(device - devices) % MAX_DEVICES);
}

EXPORT int nvmlDeviceGetName(const char *device, char *name, unsigned room)
{
    return give_text(device, name, room, machine()->device_name);
}

EXPORT int nvmlDeviceGetUUID(const char *device, char *uuid, unsigned room)
{
    char text[MACHINE_UUID_BYTES];
    return give_text(device, uuid, room, machine_uuid_text((int)(device - devices), text));
}

EXPORT int nvmlDeviceGetMemoryInfo(const char *device, struct memory *memory)
{
    if (check(device, memory))
        return check(device, memory);
    pthread_mutex_lock(&lock);
    uint64_t total = machine()->vram_bytes * (uint64_t)parts_of(device), used = 0;
    for (int part = 0; part < parts_of(device); part++)
        used += vram_used(first_of(device) + part);
    *memory = (struct memory){total, used < total ? total - used : 0, used};
    log_line("vram_query of=nvml free_bytes=%llu", memory->free);
    pthread_mutex_unlock(&lock);
    return SUCCESS;
}

EXPORT int nvmlDeviceGetMemoryInfo_v2(const char *device, struct memory_v2 *memory)
{
    if (check(device, memory))
        return check(device, memory);
    if (memory->version != (sizeof *memory | 2 << 24))
        return VERSION_MISMATCH;
    struct memory plain = {0};
    int result = nvmlDeviceGetMemoryInfo(device, &plain);
    *memory = (struct memory_v2){memory->version, plain.total, 0, plain.free, plain.used};
    return result;
}

/* Under MPS every process is a client, which only the list of clients shows. */
static int list_processes(const char *device, bool wants_clients, unsigned *count,
                          struct process *processes)
{
    if (check(device, count))
        return check(device, count);
    unsigned room = *count;
    *count = 0;
    for (int each = first_of(device); each < first_of(device) + parts_of(device); each++) {
        struct vram_tenant tenants[VRAM_MAX_TENANTS] = {{MPS_SERVER_PID, 30 << 20}};
        unsigned found = machine()->has_mps;
        pthread_mutex_lock(&lock);
        if (wants_clients == machine()->has_mps)
            found = vram_tenants(each, tenants);
        pthread_mutex_unlock(&lock);
        unsigned instance = machine()->slices ? (unsigned)(each % machine()->slices) : ~0U;
        for (unsigned i = 0; i < found; i++, ++*count)
            if (*count < room)
                processes[*count] =
                    (struct process){(unsigned)(tenants[i].pid + machine()->pid_offset),
                                     tenants[i].bytes, instance, machine()->slices ? 0 : ~0U};
    }
    return *count > room ? INSUFFICIENT_SIZE : SUCCESS;
}

EXPORT int nvmlDeviceGetMPSComputeRunningProcesses_v3(const char *device, unsigned *count,
                                                      struct process *processes)
{
    return list_processes(device, true, count, processes);
}

EXPORT int nvmlSystemGetProcessName(unsigned pid, char *name, unsigned room)
{
    if (machine()->pid_offset)
        return NOT_FOUND;
    return give_text(devices, name, room,
                     pid == MPS_SERVER_PID ? "/usr/bin/nvidia-cuda-mps-server" : "program");
}

EXPORT int nvmlDeviceGetComputeRunningProcesses_v3(const char *device, unsigned *count,
                                                   struct process *processes)
{
    return list_processes(device, false, count, processes);
}

EXPORT int nvmlDeviceGetComputeRunningProcesses_v2(const char *device, unsigned *count,
                                                   struct process *processes)
{
    return nvmlDeviceGetComputeRunningProcesses_v3(device, count, processes);
}

EXPORT int nvmlDeviceGetComputeRunningProcesses(const char *device, unsigned *count,
                                                struct process_v1 *processes)
{
    struct process found[VRAM_MAX_TENANTS];
    int result = nvmlDeviceGetComputeRunningProcesses_v3(device, count, found);
    for (unsigned i = 0; result == SUCCESS && i < *count; i++)
        processes[i] = (struct process_v1){found[i].pid, found[i].bytes};
    return result;
}

EXPORT int nvmlDeviceGetClockInfo(const char *device, int clock, unsigned *mhz)
{
    enum { MEMORY_CLOCK = 2 };
    return give(device, mhz, clock == MEMORY_CLOCK ? 1215 : 1410);
}

EXPORT int nvmlDeviceGetTemperature(const char *device, int sensor, unsigned *celsius)
{
    return sensor ? INVALID_ARGUMENT : give(device, celsius, 41);
}

EXPORT int nvmlDeviceGetUtilizationRates(const char *device, struct utilization *rates)
{
    return check(device, rates) ?: (*rates = (struct utilization){0}, SUCCESS);
}

/* The devices have no NVLink. PyTorch insists on finding these all the same. */

EXPORT int nvmlDeviceGetNvLinkRemoteDeviceType(const char *device, unsigned link, void *type)
{
    (void)link;
    return check(device, type) ?: NOT_SUPPORTED;
}

EXPORT int nvmlDeviceGetNvLinkRemotePciInfo_v2(const char *device, unsigned link, void *address)
{
    (void)link;
    return check(device, address) ?: NOT_SUPPORTED;
}

EXPORT int nvmlDeviceGetGpuFabricInfoV(const char *device, void *fabric)
{
    return check(device, fabric) ?: NOT_SUPPORTED;
}
