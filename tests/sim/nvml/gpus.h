/* The machine's GPUs and their tenants as the management tools see them: NVML and nvidia-smi. */
#ifndef SIM_NVML_GPUS_H
#define SIM_NVML_GPUS_H

#include "machine/machine.h"
#include "machine/vram.h"

enum {
    GPU_MAX_PROCESSES = MAX_DEVICES * VRAM_MAX_TENANTS,
    GPU_BUS_ID_BYTES = 32,
    GPU_CELSIUS = 41
};

#define GPU_DRIVER_VERSION "580.65.06"
#define GPU_BYTES_NOT_AVAILABLE (~0ULL)
#define GPU_NO_INSTANCE (~0U)

/*
 * A `unit` is a number that machine_uuid_text takes: one of the driver's devices, or from
 * MAX_DEVICES on a whole GPU in MIG mode.
 */
bool unit_is_sliced(int unit);
bool unit_is_slice(int unit);
bool unit_exists(int unit);

/* The driver's devices that it stands for. */
int unit_first_device(int unit);
int unit_device_count(int unit);

/* Of its whole GPU. */
unsigned unit_index(int unit);
const char *unit_bus_id(int unit, char text[GPU_BUS_ID_BYTES]);

unsigned gpu_count(void);

/* These give a unit, or -1. */
int gpu_by_index(unsigned long index);
int gpu_by_bus_id(const char *id);
int unit_by_uuid(const char *uuid);

/* These two have the layouts of nvmlMemory_t and nvmlProcessInfo_t. */
struct gpu_memory {
    unsigned long long total, free, used;
};

struct gpu_process {
    unsigned pid;
    unsigned long long bytes;
    unsigned gpu_instance, compute_instance;
};

struct gpu_memory unit_memory(int unit);

/* Under MPS every process is a client, which only the list of clients shows. */
unsigned unit_processes(int unit, bool wants_clients, struct gpu_process found[GPU_MAX_PROCESSES]);

/* 100 while a process has work queued, or else 0. */
unsigned unit_utilization(int unit);

/* False if the pid cannot be looked up, as in a container. */
bool process_name(unsigned pid, char *name, size_t room);

#endif
