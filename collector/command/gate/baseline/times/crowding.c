#include "command/gate/baseline/times/crowding.h"

#include <math.h>

/* Roughly what a thread waits after it loses its CPU to one other. */
#define TIME_SLICE_NS 3e6

/* In standard errors. The load is sampled at a few instants, whose spread is itself in doubt. */
#define BEYOND_CHANCE 3

/* Means over a side's runs. */
struct pressure {
    double others;       /* runnable threads that were not the job's */
    double others_a_cpu; /* `others` divided by the number of CPUs */
    double doubt_a_cpu;  /* its standard error */
    double lost_share;   /* of wall time, estimated from involuntary context switches */
};

static struct pressure pressure_on(const struct side *side)
{
    struct pressure mean = {0};
    double runs = (double)side->runs.count;
    double squares = 0;
    for (size_t i = 0; i < side->runs.count; i++) {
        const struct profile_run *run = side->runs.items[i];
        const struct profile_host_state *hosts[] = {run->before, run->after};
        double a_cpu = 0;
        for (size_t h = 0; h < 2; h++) {
            double others = hosts[h] ? profile_or_zero(hosts[h]->runnable_tasks) / 2 : 0;
            mean.others += others / runs;
            a_cpu += hosts[h] ? others / fmax(1, profile_or_zero(hosts[h]->cpus)) : 0;
        }
        mean.others_a_cpu += a_cpu / runs;
        squares += a_cpu * a_cpu;
        mean.lost_share += profile_or_zero(run->usage.involuntary_switches) * TIME_SLICE_NS /
                           fmax(1, profile_or_zero(run->wall_ns)) / runs;
    }
    double variance = (squares - runs * pow(mean.others_a_cpu, 2)) / fmax(1, runs - 1);
    /* One run's `after` is all but the next one's `before`, so only half of them count. */
    mean.doubt_a_cpu = sqrt(fmax(0, variance) / (runs / 2));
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
    double chance = BEYOND_CHANCE * hypot(old.doubt_a_cpu, new.doubt_a_cpu);
    return new.others_a_cpu >= old.others_a_cpu + fmax(0.25, chance) ||
           (is_crowded(new) && (!is_crowded(old) || new.lost_share > 1.5 * old.lost_share));
}

double host_worst_slowdown(const struct side *side)
{
    /* The slowdown under fair scheduling, doubled since the load was sampled only twice a run. */
    struct pressure pressure = pressure_on(side);
    return 2 * (1 + (is_crowded(pressure) ? pressure.others : pressure.others_a_cpu));
}
