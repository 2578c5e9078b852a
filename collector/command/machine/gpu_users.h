/* Which of the processes that NVML lists on a device are another job's. */
#ifndef COMMAND_MACHINE_GPU_USERS_H
#define COMMAND_MACHINE_GPU_USERS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"

/* What one look at the devices leaves for the next. All zeroes is a start. */
struct gpu_users {
    struct pool pool;
    struct index own;    /* the pids of the job's processes, as keys */
    struct index listed; /* the pids that the last look found */
    /* Filled during a look. */
    struct list found;        /* of unsigned: pids */
    size_t nameless_arrivals; /* not listed before, and not to be found in our pid namespace */
};

void gpu_users_add_own(struct gpu_users *users, int64_t pid);

/* Compute processes on the device but the job's own and MPS servers; null if NVML does not say. */
int64_t gpu_users_count_others(struct gpu_users *users, void *nvml, void *device);

/* Forgets each process that the look did not find, since its pid may be used again. */
void gpu_users_end_look(struct gpu_users *users);

#endif
