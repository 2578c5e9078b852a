/* Judges times, and counts that vary from run to run. docs/ci-method.md describes the method. */
#include <math.h>

#include "command/gate/baseline/baseline.h"
#include "command/gate/baseline/times/crowding.h"
#include "command/gate/baseline/times/screening.h"
#include "command/os/printf.h"
#include "report/labels/units.h"

/* The chance of any false alarm among all the tests of one verdict: the family-wise error rate. */
#define FALSE_ALARM_LEVEL 0.005

/* Smaller rises are lost in the jitter of CUDA event timing, and of starting a process. */
#define LEAST_DEVICE_RISE_NS 10e3
#define LEAST_HOST_RISE_NS 5e6

enum { FEWEST_RUNS_TO_FAIL = 3, MANY_RUNS = 8, MOST_RUNS_FORESEEN = 1000 };

/* One change, with the runs that it is judged by. */
struct trial {
    const struct change *change;
    struct sample kept[SIDES];
    struct estimate estimate;
    double matters;    /* the smallest rise that matters, as log(new / old) */
    double negligible; /* likewise, a rise that is small beside the whole job; >= matters */
};

/* The trials of one verdict. They are corrected for multiple testing together. */
struct timing {
    struct verdict *verdict;
    struct pool *pool;
    const struct side *sides;
    const struct subject *job;
    const struct baseline_options *options;
    struct list trials;
    struct screening screening;
    bool device_was_tried;
    double device_error; /* of the job's whole device time */
    double significant;  /* the largest p-value that is significant, by Holm's method */
};

static double old_whole(const struct timing *timing, const char *name)
{
    const struct change *whole = subject_change(timing->job, name);
    return whole ? fmax(0, change_median(timing->pool, whole, OLD)) : 0;
}

static void set_margins(const struct timing *timing, struct trial *trial)
{
    const struct watched *watched = trial->change->watched;
    double threshold = timing->options->threshold;
    double old = fmax(1, sample_median(timing->pool, trial->kept[OLD]));
    double least = threshold * old;
    double negligible = 0;
    if (watched->role == ROLE_DEVICE) {
        least = fmax(least, LEAST_DEVICE_RISE_NS);
        negligible = threshold / 10 * old_whole(timing, "device");
    } else if (watched->role == ROLE_COUNT) {
        negligible = fmax(1, threshold / 10 * old_whole(timing, watched->name));
    } else {
        /* Time in calls matters by what it adds to the job. A region may be one test of many. */
        bool is_region = trial->change->subject->scope == SCOPE_REGION;
        negligible = threshold * old_whole(timing, "wall");
        least = fmax(fmax(least, LEAST_HOST_RISE_NS), is_region ? 0 : negligible);
    }
    trial->matters = log1p(least / old);
    trial->negligible = log1p(fmax(least, negligible) / old);
}

static void add_trial(struct timing *timing, const struct change *change)
{
    struct pool *pool = timing->pool;
    struct trial *trial = pool_alloc(pool, sizeof *trial);
    trial->change = change;
    if (!screening_admit(&timing->screening, change, trial->kept))
        return;
    unsigned flags = ESTIMATE_TRIMMED | (timing->options->interleaved ? ESTIMATE_PAIRED : 0);
    trial->estimate = estimate_change(pool, trial->kept[OLD], trial->kept[NEW], flags);
    set_margins(timing, trial);
    /*
     * Among many kernels, some vary little by luck. So with few runs, a kernel's p-value assumes at
     * least the standard error of the job's whole device time.
     */
    struct estimate *estimate = &trial->estimate;
    if (change == subject_change(timing->job, "device"))
        timing->device_error = estimate->error;
    if (change->watched->role == ROLE_DEVICE && estimate->runs < MANY_RUNS &&
        estimate->error < timing->device_error && estimate->change > 0)
        estimate->p_value =
            fmax(estimate->p_value,
                 student_tail(estimate->change / timing->device_error, estimate->freedom));
    timing->device_was_tried |= change->watched->role == ROLE_DEVICE;
    list_append(pool, &timing->trials, trial);
}

/*
 * Times are often bimodal, and a few runs that land in a different mode on each side look
 * significant to any t test. Returns NULL, or why this rise may be such an accident.
 */
static const char *rise_may_be_luck(bool paired, const struct sample kept[SIDES], double matters)
{
    size_t runs = kept[OLD].count < kept[NEW].count ? kept[OLD].count : kept[NEW].count;
    if (runs < FEWEST_RUNS_TO_FAIL)
        return "two runs may agree by luck";
    /* Noise only ever adds, so a real rise shows in the best run too. */
    if (log1p(sample_min(kept[NEW])) - log1p(sample_min(kept[OLD])) <= matters / 2)
        return "its best run is as good as before";
    bool overlap = !paired && sample_min(kept[NEW]) <= sample_max(kept[OLD]);
    for (size_t i = 0; paired && i < runs; i++)
        overlap |= kept[NEW].values[i] <= kept[OLD].values[i];
    return runs < MANY_RUNS && overlap ? "an old run is as bad as a new one" : NULL;
}

static enum status undecided(const struct timing *timing, const struct trial *trial,
                             const char **why)
{
    enum role role = trial->change->watched->role;
    const struct estimate *estimate = &trial->estimate;
    bool looks_slower = estimate->change > trial->matters && estimate->low > 0;
    if (estimate->high < trial->negligible) {
        *why = "it is too small a part of the job to matter";
        return looks_slower ? STATUS_NOT_JUDGED : STATUS_PASS;
    }
    if (role == ROLE_COUNT || role == ROLE_DEVICE)
        return STATUS_INCONCLUSIVE;
    bool is_busy = host_was_busy(&timing->sides[OLD]) || host_was_busy(&timing->sides[NEW]);
    if (is_busy)
        *why = "others competed for the CPUs";
    bool is_excused = is_busy && timing->device_was_tried && !looks_slower;
    return role == ROLE_WALL && !is_excused ? STATUS_INCONCLUSIVE : STATUS_NOT_JUDGED;
}

/* Whether it is a host time, and the two sides may have run under different CPU loads. */
static bool depends_on_load(const struct timing *timing, enum role role)
{
    return (role == ROLE_WALL || role == ROLE_HOST) && !timing->options->interleaved &&
           !timing->options->ignore_tenants;
}

static bool may_blame_host(const struct timing *timing, enum role role)
{
    return depends_on_load(timing, role) && host_got_busier(timing->sides);
}

/* A busy host's load shifts between two series, and by more than its samples show. */
static bool may_be_a_shift_in_load(const struct timing *timing, const struct trial *trial)
{
    const struct side *new = &timing->sides[NEW];
    return depends_on_load(timing, trial->change->watched->role) && host_was_busy(new) &&
           trial->estimate.low < log(host_worst_slowdown(new)) &&
           sample_min(trial->kept[NEW]) <= sample_max(trial->kept[OLD]);
}

static enum status decide(const struct timing *timing, const struct trial *trial, const char **why)
{
    const struct estimate *estimate = &trial->estimate;
    enum role role = trial->change->watched->role;
    if (estimate->high < trial->matters)
        return estimate->high < -trial->matters &&
                       estimate->p_value >= 1 - FALSE_ALARM_LEVEL / (double)timing->trials.count
                   ? STATUS_IMPROVED
                   : STATUS_PASS;
    if (may_blame_host(timing, role)) {
        bool is_too_much = estimate->low > log(host_worst_slowdown(&timing->sides[NEW]));
        *why = is_too_much ? "the host was busier than for the baseline, though hardly by that much"
                           : "the host was busier than for the baseline";
        return role == ROLE_WALL && (is_too_much || !timing->device_was_tried) ? STATUS_INCONCLUSIVE
                                                                               : STATUS_NOT_JUDGED;
    }
    if (estimate->low > trial->matters && estimate->p_value <= timing->significant) {
        *why = rise_may_be_luck(timing->options->interleaved, trial->kept, trial->matters);
        if (!*why && !may_be_a_shift_in_load(timing, trial))
            return STATUS_REGRESSION;
    }
    return undecided(timing, trial, why);
}

static const char *what_would_settle(const struct timing *timing, const struct trial *trial,
                                     struct finding *finding)
{
    const struct estimate *estimate = &trial->estimate;
    double level = FALSE_ALARM_LEVEL / (double)timing->trials.count;
    bool looks_harmless = estimate->change < trial->matters;
    if (!looks_harmless && (may_blame_host(timing, trial->change->watched->role) ||
                            may_be_a_shift_in_load(timing, trial)))
        return "more runs may not settle it, but `gpuprof compare` gives both sides one load";
    size_t needed = estimate_runs_needed(
        estimate, looks_harmless ? trial->negligible : trial->matters, level, MOST_RUNS_FORESEEN);
    if (needed == 0)
        return pool_printf(timing->pool,
                           "it would take over %d more runs to settle, so try another --threshold",
                           MOST_RUNS_FORESEEN);
    /* Below MANY_RUNS rise_may_be_luck is stricter, so ask for at least that many. */
    if (!looks_harmless && needed < MANY_RUNS)
        needed = MANY_RUNS;
    finding->more_runs = (int64_t)(needed - estimate->runs);
    return pool_printf(timing->pool, "about %s of each side would settle it",
                       format_counted(timing->pool, finding->more_runs, "more run", "more runs"));
}

static void add_finding(const struct timing *timing, const struct trial *trial)
{
    struct pool *pool = timing->pool;
    const char *why = NULL;
    enum status status = decide(timing, trial, &why);
    struct finding *finding = finding_for(timing->verdict, trial->change, status, METHOD_INTERVAL);
    /* Not the medians, which would disagree with the estimated change printed beside them. */
    finding->baseline = round(trial->estimate.old);
    finding->value = fmax(0, round(expm1(log1p(trial->estimate.old) + trial->estimate.change)));
    finding->change = expm1(trial->estimate.change);
    finding->change_low = expm1(trial->estimate.low);
    finding->change_high = fmin(expm1(trial->estimate.high), 1e9);
    finding->p_value = trial->estimate.p_value;
    finding->weight =
        status == STATUS_PASS ? finding->value : fabs(finding->value - finding->baseline);
    finding->text = pool_printf(
        pool, "%s went from %s to %s: %s, with a 95%% interval of %s to %s", finding->title,
        quantity_format(pool, finding->baseline, finding->unit),
        quantity_format(pool, finding->value, finding->unit), format_change(pool, finding->change),
        format_change(pool, finding->change_low), format_change(pool, finding->change_high));
    if (why)
        finding->text = pool_printf(pool, "%s; %s", finding->text, why);
    if (status == STATUS_INCONCLUSIVE || (status == STATUS_NOT_JUDGED && !why))
        finding->text =
            pool_printf(pool, "%s; %s", finding->text, what_would_settle(timing, trial, finding));
}

void timing_judge(struct verdict *verdict, const struct side sides[SIDES],
                  const struct subject *job, const struct list *changes,
                  const struct baseline_options *options)
{
    struct timing timing = {
        .verdict = verdict,
        .pool = verdict->pool,
        .sides = sides,
        .job = job,
        .options = options,
        .screening = {.verdict = verdict, .sides = sides, .job = job, .options = options},
    };
    for (size_t i = 0; i < changes->count; i++)
        add_trial(&timing, changes->items[i]);

    struct sample p_values = {pool_array(timing.pool, timing.trials.count, sizeof(double)),
                              timing.trials.count};
    for (size_t i = 0; i < p_values.count; i++)
        p_values.values[i] = ((struct trial *)timing.trials.items[i])->estimate.p_value;
    timing.significant = holm_cutoff(timing.pool, p_values, FALSE_ALARM_LEVEL);
    for (size_t i = 0; i < timing.trials.count; i++)
        add_finding(&timing, timing.trials.items[i]);
    screening_report(&timing.screening);
}
