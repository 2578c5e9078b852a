#include "command/gate/rules/settling.h"

#include <math.h>
#include <string.h>

#include "command/gate/rules/reading.h"
#include "command/os/printf.h"
#include "report/labels/name_sums.h"
#include "report/labels/units.h"

/* Not peaks or pinned memory, which the scheduler can move as far as a cache does. */
static const char *const figures[] = {
    "launches",        "graph_launches", "replayed_launches", "syncs",     "implicit_syncs",
    "pageable_copies", "allocs",         "alloc_bytes",       "h2d.bytes", "d2h.bytes",
};

/* A gap must be so many times the later runs' range, and at least a share of their values. */
#define RANGES_APART 3
#define SHARE_APART 0.02
/* Too few runs show little of their range, so only a leap counts. */
#define LEAP 1.5

size_t unsettled_lead(struct pool *pool, struct sample sample)
{
    const double *values = sample.values;
    double *least_before = pool_array(pool, sample.count + 1, sizeof(double));
    double *most_before = pool_array(pool, sample.count + 1, sizeof(double));
    least_before[0] = INFINITY;
    for (size_t i = 0; i < sample.count; i++) {
        least_before[i + 1] = fmin(least_before[i], values[i]);
        most_before[i + 1] = fmax(most_before[i], values[i]);
    }
    double least = INFINITY, most = 0;
    size_t too_long = 0;
    for (size_t lead = sample.count; lead-- > 1;) {
        least = fmin(least, values[lead]);
        most = fmax(most, values[lead]);
        bool is_enough = sample.count - lead >= SETTLED_RUNS;
        double gap =
            fmax(RANGES_APART * (most - least), most * (is_enough ? SHARE_APART : LEAP - 1));
        bool is_above = least_before[lead] > most + gap;
        if (is_above && !is_enough && !too_long)
            too_long = lead;
        /* A cache may be filled by the second run, with what the first one noted. */
        bool ends_in_leap = 2 * lead <= sample.count && values[lead - 1] > LEAP * most + gap;
        if (is_enough && (is_above || ends_in_leap || most_before[lead] < least - gap))
            return too_long ? too_long : lead;
    }
    return too_long;
}

bool keeps_moving(struct sample sample)
{
    const double *values = sample.values;
    size_t count = sample.count, moves = 0;
    if (count < SETTLED_RUNS || values[count - 1] == values[count - 2])
        return false;
    double direction = values[count - 1] > values[count - 2] ? 1 : -1;
    double shortest = INFINITY, longest = 0;
    for (size_t i = 1; i < count; i++) {
        double step = direction * (values[i] - values[i - 1]);
        shortest = fmin(shortest, step);
        longest = fmax(longest, step);
        moves += step > 0;
    }
    if (shortest < 0 || moves < 2)
        return false;
    /* Chance puts three runs in order one time in three, five one in 60, and six one in 360. */
    return sample_max(sample) > LEAP * sample_min(sample) || (moves >= 5 && shortest > 0) ||
           longest <= shortest * (count < 5 ? 1.1 : 3);
}

struct series_figure {
    const char *name;
    enum unit unit;
    struct sample values;
};

static struct series_figure figure_of(struct pool *pool, const char *name, const struct list *runs)
{
    struct metric metric;
    metric_parse_in(pool, name, &run_shape, &metric);
    struct sample values = {pool_array(pool, runs->count, sizeof(double)), runs->count};
    for (size_t i = 0; i < runs->count; i++)
        values.values[i] = fmax(metric_read(pool, &metric, runs->items[i]).value, 0);
    return (struct series_figure){name, metric.unit, values};
}

/* "launches went 600, 100, 100". */
static const char *course(struct pool *pool, const struct series_figure *figure)
{
    enum { SHOWN_AT_EACH_END = 4 };
    struct text text = {.pool = pool};
    for (size_t i = 0; i < figure->values.count; i++) {
        bool is_shown = i < SHOWN_AT_EACH_END || i + SHOWN_AT_EACH_END >= figure->values.count;
        if (is_shown || i == SHOWN_AT_EACH_END) {
            text_add(&text, i > 0 ? ", " : "");
            text_add(&text, is_shown ? quantity_format(pool, figure->values.values[i], figure->unit)
                                     : "...");
        }
    }
    return pool_printf(pool, "%s went %s", figure->name, text_string(&text));
}

/*
 * The first runs, if each launched a kernel that no later one did, as an autotuner's candidates
 * are. Where the last run has kernels of its own too, names just differ from run to run.
 */
static size_t lead_of_trials(struct pool *pool, const struct list *runs, const char **why)
{
    struct name_sums kernels = {.pool = pool};
    for (size_t r = 0; r < runs->count; r++) {
        struct profile_run *run = runs->items[r];
        for (size_t i = 0; i < run->cuda.kernels.count; i++) {
            const struct profile_kernel *kernel = run->cuda.kernels.items[i];
            /* The sum is 1 + 2 + ... only for the runs from the first on, with none between. */
            name_sums_file(&kernels, kernel->name, (int64_t)r + 1, run);
        }
    }
    size_t lead = 0;
    for (size_t i = 0; i < kernels.entries.count; i++) {
        const struct name_sum *kernel = kernels.entries.items[i];
        size_t count = kernel->items.count;
        if (count == 1 && (size_t)kernel->sum == runs->count)
            return 0;
        if ((size_t)kernel->sum == count * (count + 1) / 2 && count > lead &&
            count + SETTLED_RUNS <= runs->count)
            lead = count;
    }
    *why = "some kernels were never launched again";
    return lead;
}

static void settle_series(struct pool *pool, const struct list *runs, struct settled_runs *settled)
{
    enum { FIGURES = sizeof figures / sizeof *figures };
    struct series_figure series[FIGURES];
    const char *why = NULL;
    size_t lead = lead_of_trials(pool, runs, &why);
    for (size_t i = FIGURES; i-- > 0;) {
        series[i] = figure_of(pool, figures[i], runs);
        size_t own = unsettled_lead(pool, series[i].values);
        if (own > 0 && own >= lead) {
            lead = own;
            why = course(pool, &series[i]);
        }
    }
    int64_t first = ((const struct profile_run *)runs->items[0])->number;
    size_t warmups = first > 1 ? (size_t)first - 1 : 0;
    const char *remark = NULL;
    for (size_t i = 0; i < FIGURES && !remark; i++) {
        size_t from = lead + SETTLED_RUNS <= runs->count ? lead : 0;
        if (keeps_moving((struct sample){series[i].values.values + from, runs->count - from}))
            remark =
                pool_printf(pool,
                            "the runs had not settled by the last: %s. If that ends, profile "
                            "with --warmup %zu or more; else --reset what each run leaves behind",
                            course(pool, &series[i]), warmups + runs->count);
    }
    if (!remark && lead > 0 && lead + SETTLED_RUNS > runs->count)
        remark =
            pool_printf(pool, "too few runs had settled: %s. Profile with --warmup %zu --repeat 5",
                        why, warmups + lead);
    settled->is_refused |= remark != NULL;
    if (!remark && lead > 0)
        remark = pool_printf(pool,
                             "left out the first %s, which had not settled: %s. In CI too, profile "
                             "with --warmup %zu",
                             lead > 1 ? format_counted(pool, (int64_t)lead, "run", "runs") : "run",
                             why, warmups + lead);
    if (remark)
        list_append(pool, &settled->remarks, (void *)remark);
    for (size_t i = lead; i < runs->count; i++)
        list_append(pool, &settled->side.runs, runs->items[i]);
}

struct settled_runs runs_settled(struct pool *pool, const struct side *side)
{
    struct settled_runs settled = {.side.profiles = side->profiles};
    if (side->runs.count == side->profiles.count) {
        settle_series(pool, &side->runs, &settled);
        return settled;
    }
    for (size_t i = 0; i < side->profiles.count; i++) {
        struct side one = {0};
        side_add(pool, &one, side->profiles.items[i]);
        settle_series(pool, &one.runs, &settled);
    }
    return settled;
}
