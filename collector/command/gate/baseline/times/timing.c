/* Judges times, and counts that vary from run to run. docs/ci-method.md describes the method. */
#include <math.h>

#include "command/gate/baseline/times/idle.h"
#include "command/gate/baseline/times/trial.h"
#include "command/os/printf.h"

/* Smaller rises are lost in the jitter of CUDA event timing, and of starting a process. */
#define LEAST_DEVICE_RISE_NS 10e3
#define LEAST_HOST_RISE_NS 5e6

static double old_whole(const struct timing *timing, const char *name)
{
    const struct change *whole = subject_change(timing->job, name);
    return whole ? fmax(0, change_median(timing->pool, whole, OLD)) : 0;
}

static void set_margins(const struct timing *timing, struct time_trial *trial)
{
    const struct watched *watched = trial->change->watched;
    double threshold = timing->options->threshold;
    double old = fmax(1, sample_median(timing->pool, trial->kept[OLD]));
    double least = threshold * old;
    double negligible = 0;
    double harmless = 0;
    if (watched->role == ROLE_DEVICE) {
        least = fmax(least, LEAST_DEVICE_RISE_NS);
        negligible = threshold / 10 * old_whole(timing, "device");
        harmless = threshold * old_whole(timing, "activity.idle");
    } else if (watched->role == ROLE_COUNT) {
        negligible = fmax(1, threshold / 10 * old_whole(timing, watched->name));
    } else if (watched->role == ROLE_WINDOW || watched->role == ROLE_IDLE) {
        least = fmax(least, LEAST_HOST_RISE_NS);
    } else {
        /* Time in calls matters by what it adds to the job. A region may be one test of many. */
        bool is_region = trial->change->subject->scope == SCOPE_REGION;
        negligible = threshold * old_whole(timing, timing->has_window ? "window.open" : "wall");
        least = fmax(fmax(least, LEAST_HOST_RISE_NS), is_region ? 0 : negligible);
    }
    trial->matters = log1p(least / old);
    trial->negligible = log1p(fmax(least, negligible) / old);
    trial->harmless = fmax(trial->negligible, log1p(harmless / old));
}

/* Runs that agree may share an error, so they are no surer than their measurements say. */
static void carry_error(struct pool *pool, struct time_trial *trial)
{
    double error = 0;
    for (int side = OLD; side < SIDES; side++)
        error = hypot(error, measuring_error(pool, trial->change, side, trial->kept[side].count));
    error /= 1 + trial->estimate.old;
    trial->is_imprecise = error > trial->estimate.error;
    estimate_allow_for(&trial->estimate, error);
}

static void add_trial(struct timing *timing, const struct change *change)
{
    struct pool *pool = timing->pool;
    struct time_trial *trial = pool_alloc(pool, sizeof *trial);
    trial->change = change;
    const struct change *judged =
        change->watched->role == ROLE_IDLE ? idle_as_span(pool, change) : change;
    if (!screening_admit(&timing->screening, judged, trial->kept))
        return;
    for (int side = OLD; side < SIDES; side++)
        trial->coverage[side] = coverage_of(pool, timing->sides, change, side);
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
    carry_error(pool, trial);
    timing->device_was_tried |= change->watched->role == ROLE_DEVICE;
    list_append(pool, &timing->trials, trial);
}

static const char *change_in_words(struct pool *pool, const struct time_trial *trial,
                                   const struct finding *finding)
{
    const char *change = format_change(pool, finding->change);
    return pool_printf(pool, "%s went from %s to %s: %s%s, with a 95%% interval of %s to %s",
                       finding->title, quantity_format(pool, finding->baseline, finding->unit),
                       quantity_format(pool, finding->value, finding->unit), change,
                       trial->change->watched->role == ROLE_IDLE ? " of the GPU's span" : "",
                       format_change(pool, finding->change_low),
                       format_change(pool, finding->change_high));
}

static void add_clause(struct pool *pool, struct finding *finding, const char *clause)
{
    if (clause)
        finding->text = pool_printf(pool, "%s; %s", finding->text, clause);
}

static void add_finding(const struct timing *timing, const struct time_trial *trial)
{
    struct pool *pool = timing->pool;
    const struct estimate *estimate = &trial->estimate;
    enum role role = trial->change->watched->role;
    struct decision decision = trial_decide(timing, trial);
    if (role == ROLE_WALL && timing->has_window) {
        if (decision.status != STATUS_REGRESSION)
            return;
        decision = (struct decision){STATUS_NOT_JUDGED, "the window's time is judged instead",
                                     .more_runs = PROFILE_NULL};
    }
    struct finding *finding =
        finding_for(timing->verdict, trial->change, decision.status, METHOD_INTERVAL);
    if (role != ROLE_IDLE) {
        /* Not the medians, which would disagree with the estimated change printed beside them. */
        finding->baseline = round(estimate->old);
        finding->value = fmax(0, round(expm1(log1p(estimate->old) + estimate->change)));
    }
    finding->change = expm1(estimate->change);
    finding->change_low = expm1(estimate->low);
    finding->change_high = fmin(expm1(estimate->high), 1e9);
    finding->p_value = estimate->p_value;
    finding->more_runs = decision.more_runs;
    finding->weight =
        decision.status == STATUS_PASS ? finding->value : fabs(finding->value - finding->baseline);
    finding->text = change_in_words(pool, trial, finding);
    if (role == ROLE_IDLE && decision.status == STATUS_REGRESSION)
        add_clause(pool, finding, idle_new_gap(pool, timing->sides, trial->change));
    add_clause(pool, finding, decision.why);
    add_clause(pool, finding, decision.remedy);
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
    const struct change *window = subject_change(job, "window.open");
    timing.has_window =
        change_median(timing.pool, window, OLD) > 0 && change_median(timing.pool, window, NEW) > 0;
    for (size_t i = 0; i < changes->count; i++)
        add_trial(&timing, changes->items[i]);

    struct sample p_values = {pool_array(timing.pool, timing.trials.count, sizeof(double)),
                              timing.trials.count};
    for (size_t i = 0; i < p_values.count; i++)
        p_values.values[i] = ((struct time_trial *)timing.trials.items[i])->estimate.p_value;
    timing.significant = holm_cutoff(timing.pool, p_values, FALSE_ALARM_LEVEL);
    for (size_t i = 0; i < timing.trials.count; i++)
        add_finding(&timing, timing.trials.items[i]);
    screening_report(&timing.screening);
}
