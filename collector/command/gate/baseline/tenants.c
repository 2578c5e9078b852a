#include "command/gate/baseline/tenants.h"

#include <math.h>
#include <strings.h>

/* Roughly what a thread waits after it loses its CPU to one other. */
#define TIME_SLICE_NS 3e6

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

static double or_zero(int64_t number)
{
    return number > 0 ? (double)number : 0;
}

bool run_waited_for_locks(const struct profile_run *run)
{
    const struct profile_phase *phases = run->sharing.phases.of;
    double waited_ns = or_zero(phases[PHASE_LOCK_ACQ].duration.total_ns) +
                       or_zero(phases[PHASE_WAIT_POLL].duration.total_ns);
    return waited_ns > or_zero(run->wall_ns) / 100;
}

/* Means over a side's runs. */
struct pressure {
    double others;       /* runnable threads that were not the job's */
    double others_a_cpu; /* `others` divided by the number of CPUs */
    double lost_share;   /* of wall time, estimated from involuntary context switches */
};

static struct pressure pressure_on(const struct side *side)
{
    struct pressure mean = {0};
    double runs = (double)side->runs.count;
    for (size_t i = 0; i < side->runs.count; i++) {
        const struct profile_run *run = side->runs.items[i];
        const struct profile_host_state *hosts[] = {run->before, run->after};
        for (size_t h = 0; h < 2; h++) {
            double others = hosts[h] ? or_zero(hosts[h]->runnable_tasks) / (2 * runs) : 0;
            mean.others += others;
            mean.others_a_cpu += hosts[h] ? others / fmax(1, or_zero(hosts[h]->cpus)) : 0;
        }
        mean.lost_share += or_zero(run->usage.involuntary_switches) * TIME_SLICE_NS /
                           fmax(1, or_zero(run->wall_ns)) / runs;
    }
    return mean;
}

/* On a large host, a container may be crowded on its few CPUs while most others stand idle. */
static bool is_crowded(struct pressure pressure)
{
    return pressure.others >= 0.75 && pressure.lost_share > 0.05;
}

bool host_was_busy(const struct side *side)
{
    struct pressure pressure = pressure_on(side);
    return pressure.others_a_cpu >= 0.4 || is_crowded(pressure);
}

bool host_got_busier(const struct side sides[SIDES])
{
    struct pressure old = pressure_on(&sides[OLD]);
    struct pressure new = pressure_on(&sides[NEW]);
    return new.others_a_cpu >= old.others_a_cpu + 0.25 ||
           (is_crowded(new) && (!is_crowded(old) || new.lost_share > 1.5 * old.lost_share));
}

double host_worst_slowdown(const struct side *side)
{
    /* The slowdown under fair scheduling, doubled since the load was sampled only twice a run. */
    struct pressure pressure = pressure_on(side);
    return 2 * (1 + (is_crowded(pressure) ? pressure.others : pressure.others_a_cpu));
}
