/* Signs that a run lost time to a tenant: another job on the same GPU or CPUs. */
#ifndef COMMAND_GATE_BASELINE_TENANTS_H
#define COMMAND_GATE_BASELINE_TENANTS_H

#include "command/gate/side.h"

/* NVML showed another compute process on one of the run's GPUs, before it or after it. */
bool run_shared_its_gpu(const struct profile_run *run);

/* The run spent over 1% of its wall time waiting for GPU locks or for free VRAM. */
bool run_waited_for_locks(const struct profile_run *run);

/* Others competed for the CPUs. */
bool host_was_busy(const struct side *side);

/* Others competed for the CPUs markedly more in the new runs than in the old. */
bool host_got_busier(const struct side sides[SIDES]);

/* The largest factor by which others on the CPUs may have stretched the side's host times. */
double host_worst_slowdown(const struct side *side);

#endif
