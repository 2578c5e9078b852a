#include "command/gate/baseline/matching/figures.h"

#include <math.h>

#include "command/gate/baseline/matching/joining.h"

/* Half of the noise that is granted between two sides, beyond the spread of their runs. */
#define SLACK_OF_MANY_RUNS 0.015
#define SLACK_OF_ONE_RUN 0.12

static double launches_in(const struct subject *subject, int side, size_t run)
{
    const struct change *replays = subject_change(subject, "replayed_launches");
    return fmax(0, subject_change(subject, "launches")->runs[side].values[run]) +
           (replays ? fmax(0, replays->runs[side].values[run]) : 0);
}

/* Where some launches went untimed, the others stand in for them. NAN if none was timed. */
static double time_in(const struct subject *subject, int side, size_t run)
{
    double time = subject_change(subject, "device.total")->runs[side].values[run];
    double launches = subject_change(subject, "launches")->runs[side].values[run];
    double covered = subject_change(subject, "device.covered_launches")->runs[side].values[run];
    return covered > 0 && covered < launches ? time * launches / covered : time;
}

static struct figures *figures_new(struct pool *pool, struct subject *subject, double launches,
                                   struct sample times)
{
    struct figures *figures = pool_alloc(pool, sizeof *figures);
    *figures = (struct figures){subject, launches, .most_ns = INFINITY};
    if (times.count == 0)
        return figures;
    double slack = times.count > 1 ? SLACK_OF_MANY_RUNS : SLACK_OF_ONE_RUN;
    figures->time_ns = sample_median(pool, times);
    /* Noise only adds, so one slow run must not make a kernel look like every slower one. */
    double spread = figures->time_ns - sample_min(times);
    figures->least_ns = figures->time_ns - fmax(spread, slack * figures->time_ns);
    figures->most_ns = 2 * figures->time_ns - figures->least_ns;
    return figures;
}

struct figures *figures_of(struct pool *pool, struct subject *subject, int side)
{
    size_t runs = subject_runs(subject, side);
    struct sample launches = {pool_array(pool, runs, sizeof(double)), 0};
    struct sample times = {pool_array(pool, runs, sizeof(double)), 0};
    for (size_t run = 0; run < runs; run++) {
        if (!subject->in_run[side][run])
            continue;
        launches.values[launches.count++] = launches_in(subject, side, run);
        times.values[times.count] = time_in(subject, side, run);
        times.count += !isnan(times.values[times.count]);
    }
    return figures_new(pool, subject, launches.count ? sample_median(pool, launches) : 0, times);
}

struct figures *figures_in_run(struct pool *pool, struct subject *subject, int side, size_t run)
{
    double time = time_in(subject, side, run);
    return figures_new(pool, subject, launches_in(subject, side, run),
                       (struct sample){&time, !isnan(time)});
}

bool figures_agree(const struct figures *one, const struct figures *other)
{
    return one->launches == other->launches && one->least_ns <= other->most_ns &&
           other->least_ns <= one->most_ns;
}

int figures_order(const void *left, const void *right)
{
    const struct figures *a = left, *b = right;
    if (a->launches != b->launches)
        return a->launches < b->launches ? -1 : 1;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

/* The ranges of the rows, as logarithms of ratios, added up. */
static double spread_of(const struct list *columns, size_t count)
{
    double spread = 0;
    for (size_t row = 0; row < columns[0].count; row++) {
        double fewest = INFINITY, most = 0, shortest = INFINITY, longest = 0;
        for (size_t i = 0; i < count; i++) {
            const struct figures *figures = columns[i].items[row];
            fewest = fmin(fewest, figures->launches);
            most = fmax(most, figures->launches);
            shortest = figures->time_ns > 0 ? fmin(shortest, figures->time_ns) : shortest;
            longest = fmax(longest, figures->time_ns);
        }
        spread += log1p(most) - log1p(fewest) + (longest > 0 ? log(longest / shortest) : 0);
    }
    return spread;
}

bool figures_are_shuffled(struct pool *pool, struct list *columns, size_t count, double share)
{
    double by_name = spread_of(columns, count);
    for (size_t i = 0; i < count; i++)
        list_sort(pool, &columns[i], figures_order);
    return spread_of(columns, count) < share * by_name;
}
