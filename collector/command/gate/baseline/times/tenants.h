/* Signs that a run lost time to a tenant: another job on the same GPU. */
#ifndef COMMAND_GATE_BASELINE_TIMES_TENANTS_H
#define COMMAND_GATE_BASELINE_TIMES_TENANTS_H

#include "command/gate/side.h"

/* NVML showed another job on one of the run's GPUs or MIG slices, before it or after it. */
bool run_shared_its_gpu(const struct profile_run *run);

/* The time that it waited for another job's GPU lock or memory. */
double run_tenant_wait_ns(const struct profile_run *run);

#endif
