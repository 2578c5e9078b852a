/* Signs that a run lost time to a tenant: another job on the same GPU. */
#ifndef COMMAND_GATE_BASELINE_TIMES_TENANTS_H
#define COMMAND_GATE_BASELINE_TIMES_TENANTS_H

#include "command/gate/side.h"

/* NVML showed another compute process on one of the run's GPUs, before it or after it. */
bool run_shared_its_gpu(const struct profile_run *run);

/* The run spent over 1% of its wall time waiting for GPU locks or for free VRAM. */
bool run_waited_for_locks(const struct profile_run *run);

#endif
