#include "command/gate/baseline/times/tenants.h"

#include <strings.h>

static bool uses(const struct profile_run *run, const struct profile_gpu_state *gpu)
{
    for (size_t i = 0; i < run->cuda.devices.count; i++) {
        const struct profile_device *device = run->cuda.devices.items[i];
        if (device->uuid && gpu->uuid && strcasecmp(device->uuid, gpu->uuid) == 0)
            return true;
    }
    return false;
}

static bool shows_a_tenant(const struct profile_run *run, const struct profile_host_state *host)
{
    bool knows_its_gpus = false;
    bool on_its_gpus = false;
    bool anywhere = false;
    for (size_t i = 0; host && i < host->gpus.count; i++) {
        const struct profile_gpu_state *gpu = host->gpus.items[i];
        knows_its_gpus |= uses(run, gpu);
        on_its_gpus |= uses(run, gpu) && gpu->other_processes > 0;
        anywhere |= gpu->other_processes > 0;
    }
    return knows_its_gpus ? on_its_gpus : anywhere;
}

bool run_shared_its_gpu(const struct profile_run *run)
{
    return shows_a_tenant(run, run->before) || shows_a_tenant(run, run->after);
}

bool run_waited_for_locks(const struct profile_run *run)
{
    const struct profile_phase *phases = run->sharing.phases.of;
    double waited_ns = profile_or_zero(phases[PHASE_LOCK_ACQ].duration.total_ns) +
                       profile_or_zero(phases[PHASE_WAIT_POLL].duration.total_ns);
    return waited_ns > profile_or_zero(run->wall_ns) / 100;
}
