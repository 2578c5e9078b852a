#include "command/gate/baseline/times/coverage.h"

#include <math.h>
#include <strings.h>

#include "command/os/printf.h"
#include "report/labels/units.h"

/* A time that does not say how many launches it covers stands for all. */
static double uncovered(double launches, bool has_time, double covered)
{
    return !has_time ? fmax(0, launches) : covered > 0 ? fmax(0, launches - covered) : 0;
}

static double untimed_among(int64_t launches, const struct profile_device_time *device)
{
    return uncovered(profile_or_zero(launches), device && device->total_ns != PROFILE_NULL,
                     device ? profile_or_zero(device->covered_launches) : 0);
}

static bool is_off(const struct profile_kernel *kernel)
{
    return kernel->device.method && strcasecmp(kernel->device.method, "off") == 0;
}

bool timing_was_off(const struct side *side)
{
    const struct list *kernels = &((const struct profile_run *)side->runs.items[0])->cuda.kernels;
    for (size_t i = 0; i < kernels->count; i++)
        if (is_off(kernels->items[i]))
            return true;
    return false;
}

/* A launch with no sample is still in the job's unattributed time, if a wait came after it. */
static double untimed_in(const struct profile_cuda *cuda, double unawaited)
{
    double turned_off = 0, unsampled = 0;
    for (size_t i = 0; i < cuda->kernels.count; i++) {
        const struct profile_kernel *kernel = cuda->kernels.items[i];
        *(is_off(kernel) ? &turned_off : &unsampled) +=
            untimed_among(kernel->launches, &kernel->device);
    }
    for (size_t i = 0; i < cuda->graphs.count; i++) {
        const struct profile_graph *graph = cuda->graphs.items[i];
        unsampled += untimed_among(graph->launches, graph->device);
    }
    if (cuda->totals.unattributed_ns > 0)
        unsampled = fmin(unsampled, unawaited);
    return fmax(turned_off + unsampled, profile_or_zero(cuda->totals.untimeable_launches));
}

static double value_in(const struct subject *subject, const char *name, int side, size_t run)
{
    return subject_change(subject, name)->runs[side].values[run];
}

static double median_or_zero(struct pool *pool, const struct subject *subject, const char *name,
                             int side)
{
    return fmax(0, change_median(pool, subject_change(subject, name), side));
}

static double untimed_of(const struct change *change, int side, size_t run)
{
    const struct subject *subject = change->subject;
    return uncovered(value_in(subject, "launches", side, run),
                     !isnan(change->runs[side].values[run]),
                     value_in(subject, "device.covered_launches", side, run));
}

struct coverage coverage_of(struct pool *pool, const struct side sides[SIDES],
                            const struct change *change, int side)
{
    if (change->watched->role != ROLE_DEVICE && change->watched->role != ROLE_IDLE)
        return (struct coverage){0};
    size_t runs = change->runs[side].count;
    struct sample untimed = {pool_array(pool, runs, sizeof(double)), runs};
    bool is_job = change->subject->scope == SCOPE_JOB;
    double unawaited = is_job ? side_unawaited_launches(&sides[side]) : 0;
    for (size_t run = 0; run < runs; run++) {
        const struct profile_run *whole = sides[side].runs.items[run];
        untimed.values[run] =
            is_job ? untimed_in(&whole->cuda, unawaited) : untimed_of(change, side, run);
    }
    struct coverage coverage = {.untimed = sample_median(pool, untimed)};
    double launches = median_or_zero(pool, change->subject, "launches", side);
    if (is_job)
        launches += median_or_zero(pool, change->subject, "graph_launches", side);
    coverage.untimed_share = coverage.untimed / fmax(1, launches);
    if (change->subject->scope == SCOPE_KERNEL)
        coverage.in_graphs = median_or_zero(pool, change->subject, "replayed_launches", side);
    return coverage;
}

const char *coverage_lack(struct pool *pool, const struct coverage coverage[SIDES])
{
    for (int side = NEW; side >= OLD; side--) {
        double count = coverage[side].untimed ? coverage[side].untimed : coverage[side].in_graphs;
        if (count > 0)
            return pool_printf(
                pool, "%s %s in the %s",
                format_counted(pool, (int64_t)fmin(ceil(count), 0x1p62), "launch", "launches"),
                coverage[side].untimed ? "went untimed"
                                       : "ran inside graphs, which are compared whole,",
                side == NEW ? "new profile" : "baseline");
    }
    return NULL;
}

double measuring_error(struct pool *pool, const struct change *change, int side, size_t runs)
{
    enum role role = change->watched->role;
    if (role != ROLE_DEVICE && role != ROLE_IDLE)
        return 0;
    const char *name = role == ROLE_IDLE                     ? "activity.error"
                       : change->subject->scope == SCOPE_JOB ? "device_error"
                                                             : "device.error";
    double half_width = change_median(pool, subject_change(change->subject, name), side);
    return fmax(0, half_width) / STATS_NORMAL_REACH / sqrt((double)runs);
}
