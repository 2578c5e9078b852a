#include "gpus.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* No real process has it. */
enum { MPS_SERVER_PID = 1 << 22 };

bool unit_is_sliced(int unit)
{
    return unit >= MAX_DEVICES;
}

bool unit_is_slice(int unit)
{
    return machine()->slices && !unit_is_sliced(unit);
}

bool unit_exists(int unit)
{
    return unit >= 0 && unit < 2 * MAX_DEVICES && unit_device_count(unit) > 0 &&
           unit_first_device(unit) < machine()->devices;
}

int unit_first_device(int unit)
{
    return unit % MAX_DEVICES * unit_device_count(unit);
}

int unit_device_count(int unit)
{
    return unit_is_sliced(unit) ? machine()->slices : 1;
}

unsigned unit_index(int unit)
{
    return (unsigned)(unit_first_device(unit) / (machine()->slices ?: 1));
}

/* The id is domain:bus:device.function, and the buses count from 1. */
const char *unit_bus_id(int unit, char text[GPU_BUS_ID_BYTES])
{
    snprintf(text, GPU_BUS_ID_BYTES, "00000000:%02X:00.0", unit_index(unit) + 1);
    return text;
}

unsigned gpu_count(void)
{
    return (unsigned)(machine()->devices / (machine()->slices ?: 1));
}

int gpu_by_index(unsigned long index)
{
    return index < gpu_count() ? (int)index + (machine()->slices ? MAX_DEVICES : 0) : -1;
}

int gpu_by_bus_id(const char *id)
{
    const char *colon = strchr(id, ':');
    return colon ? gpu_by_index(strtoul(colon + 1, NULL, 16) - 1) : -1;
}

int unit_by_uuid(const char *uuid)
{
    char text[MACHINE_UUID_BYTES];
    for (int unit = 0; unit < 2 * MAX_DEVICES; unit++)
        if (unit_exists(unit) && !strcmp(uuid, machine_uuid_text(unit, text)))
            return unit;
    return -1;
}

struct gpu_memory unit_memory(int unit)
{
    uint64_t total = machine()->vram_bytes * (uint64_t)unit_device_count(unit), used = 0;
    for (int part = 0; part < unit_device_count(unit); part++)
        used += vram_used(unit_first_device(unit) + part);
    return (struct gpu_memory){total, used < total ? total - used : 0, used};
}

unsigned unit_processes(int unit, bool wants_clients, struct gpu_process found[GPU_MAX_PROCESSES])
{
    unsigned count = 0;
    int slices = machine()->slices;
    for (int part = 0; part < unit_device_count(unit); part++) {
        int device = unit_first_device(unit) + part;
        struct vram_tenant tenants[VRAM_MAX_TENANTS] = {{.pid = MPS_SERVER_PID, .bytes = 30 << 20}};
        unsigned listed = wants_clients == machine()->has_mps ? vram_tenants(device, tenants)
                                                              : machine()->has_mps;
        for (unsigned i = 0; i < listed; i++)
            found[count++] = (struct gpu_process){
                .pid = (unsigned)(tenants[i].pid + machine()->pid_offset),
                .bytes =
                    machine()->hides_process_bytes ? GPU_BYTES_NOT_AVAILABLE : tenants[i].bytes,
                .gpu_instance = slices ? (unsigned)(device % slices) : GPU_NO_INSTANCE,
                .compute_instance = slices ? 0 : GPU_NO_INSTANCE,
            };
    }
    return count;
}

unsigned unit_utilization(int unit)
{
    return vram_has_work(unit) ? 100 : 0;
}

/* It bypasses libc, for the reason that machine_map_file does. */
bool process_name(unsigned pid, char *name, size_t room)
{
    if (machine()->pid_offset || !room)
        return false;
    if (pid == MPS_SERVER_PID)
        return snprintf(name, room, "/usr/bin/nvidia-cuda-mps-server") > 0;
    char path[32];
    snprintf(path, sizeof path, "/proc/%u/cmdline", pid);
    long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    memset(name, 0, room);
    long length = syscall(SYS_read, file, name, room - 1);
    syscall(SYS_close, file);
    return length > 0;
}
