#include "command/gate/baseline/times/tenants.h"

#include <strings.h>

/* The driver gives a MIG slice's UUID bare, and a profile writes "GPU-" where NVML has "MIG-". */
static const char *without_kind(const char *uuid)
{
    bool has_kind = strncasecmp(uuid, "GPU-", 4) == 0 || strncasecmp(uuid, "MIG-", 4) == 0;
    return has_kind ? uuid + 4 : uuid;
}

static bool uses(const struct profile_run *run, const char *uuid)
{
    for (size_t i = 0; uuid && i < run->cuda.devices.count; i++) {
        const struct profile_device *device = run->cuda.devices.items[i];
        if (device->uuid && strcasecmp(without_kind(device->uuid), without_kind(uuid)) == 0)
            return true;
    }
    return false;
}

static bool shows_a_tenant(const struct profile_run *run, const struct profile_host_state *host)
{
    for (size_t i = 0; host && i < host->gpus.count; i++) {
        const struct profile_gpu_state *gpu = host->gpus.items[i];
        for (size_t s = 0; s < gpu->slices.count; s++) {
            const struct profile_slice_state *slice = gpu->slices.items[s];
            if (slice->other_processes > 0 && uses(run, slice->uuid))
                return true;
        }
        bool is_the_jobs = gpu->uuid ? uses(run, gpu->uuid) : host->gpus.count == 1;
        if (is_the_jobs && gpu->slices.count == 0 && gpu->other_processes > 0)
            return true;
    }
    return false;
}

bool run_shared_its_gpu(const struct profile_run *run)
{
    return shows_a_tenant(run, run->before) || shows_a_tenant(run, run->after);
}

/* For a run that does not say whom it waited for. */
static double waited_for_anyone_ns(const struct profile_sharing *sharing)
{
    bool was_contended = sharing->locks.count == 0;
    for (size_t i = 0; i < sharing->locks.count; i++)
        was_contended |= ((const struct profile_lock *)sharing->locks.items[i])->waits > 0;
    const struct profile_phase *phases = sharing->phases.of;
    return profile_or_zero(phases[PHASE_WAIT_POLL].duration.total_ns) +
           (was_contended ? profile_or_zero(phases[PHASE_LOCK_ACQ].duration.total_ns) : 0);
}

double run_tenant_wait_ns(const struct profile_run *run)
{
    return run->tenant_wait_ns == PROFILE_NULL ? waited_for_anyone_ns(&run->sharing)
                                               : (double)run->tenant_wait_ns;
}
