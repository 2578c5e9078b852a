/* NVML comes with the driver, so it is loaded at run time, and the build needs no NVML header. */
#ifndef COMMAND_MACHINE_NVML_H
#define COMMAND_MACHINE_NVML_H

#include "base/list.h"

/* The start of an entry of any version of NVML's lists of processes. */
struct nvml_process {
    unsigned pid;
    unsigned long long bytes; /* all ones if the driver does not know */
};

/* The library, initialised; else NULL, and `is_there` tells whether it could be loaded. */
void *nvml_open(bool *is_there);
void nvml_close(void *nvml);

/* The handles of the whole GPUs, by index; NULL for one that does not answer. */
struct list nvml_devices(struct pool *pool, void *nvml);

/* The handles of a GPU's MIG slices. */
struct list nvml_slices(struct pool *pool, void *nvml, void *device);

/* NULL and PROFILE_NULL where NVML does not say. */
const char *nvml_name(struct pool *pool, void *nvml, void *device);
const char *nvml_uuid(struct pool *pool, void *nvml, void *device);
int64_t nvml_used_bytes(void *nvml, void *device);

/* Appends struct nvml_process. `kind` is "Compute", "MPSCompute" or "Graphics". */
bool nvml_list_processes(struct pool *pool, void *nvml, const char *kind, void *device,
                         struct list *processes);

#define NVML_MPS_SERVER "nvidia-cuda-mps-server"

/* The base name. NULL in a container, where NVML gives the host's pids. */
const char *nvml_program(struct pool *pool, void *nvml, unsigned pid);

/* Some errand never came back from NVML, so any other call would hang too. For the main thread. */
extern bool nvml_is_stuck;

#endif
