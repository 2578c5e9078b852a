/* The state of this host and its GPUs, as it bears on a measurement. */
#ifndef COMMAND_MACHINE_HOST_H
#define COMMAND_MACHINE_HOST_H

#include "command/machine/gpu_users.h"
#include "report/profile/runs.h"

/* What cannot be read stays null. */
struct profile_host_state *host_state_before_run(struct pool *pool, struct gpu_users *users);
struct profile_host_state *host_state_after_run(struct pool *pool, struct gpu_users *users);

/* Appends a struct profile_gpu_state for each GPU; nothing where NVML is absent. */
void nvml_read_gpus(struct pool *pool, struct gpu_users *users, struct list *gpus);

/* The number that nvidia-smi shows for a GPU of this host, or for a slice's GPU; else null. */
int64_t nvml_index_of(const char *uuid, bool *is_slice);

/* Tells nvml_index_of the GPUs of a census, so that it never asks NVML itself. */
void nvml_note_indexes(const struct list *census_gpus);

#endif
