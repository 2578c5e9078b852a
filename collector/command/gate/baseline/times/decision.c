/* What a trial's estimate comes to, given the load on the host and what was not measured. */
#include <math.h>

#include "command/gate/baseline/times/crowding.h"
#include "command/gate/baseline/times/trial.h"
#include "command/os/printf.h"
#include "report/labels/units.h"

enum { FEWEST_RUNS_TO_FAIL = 3, MOST_RUNS_FORESEEN = 1000 };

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

/* Whether it tells how long the job took. With a window, it must then be judged. */
static bool is_whole_time(enum role role)
{
    return role == ROLE_WALL || role == ROLE_WINDOW || role == ROLE_IDLE;
}

static enum status undecided(const struct timing *timing, const struct time_trial *trial,
                             const char **why)
{
    enum role role = trial->change->watched->role;
    const struct estimate *estimate = &trial->estimate;
    bool looks_slower = estimate->change > trial->matters && estimate->low > 0;
    if (estimate->high < trial->negligible) {
        *why = "it is too small a part of the job to matter";
        return looks_slower ? STATUS_NOT_JUDGED : STATUS_PASS;
    }
    if (estimate->high < trial->harmless && !looks_slower) {
        *why = "at most, it is small beside the GPU's idle time";
        return STATUS_NOT_JUDGED;
    }
    if (role == ROLE_COUNT || role == ROLE_DEVICE)
        return STATUS_INCONCLUSIVE;
    bool is_busy = host_was_busy(&timing->sides[OLD]) || host_was_busy(&timing->sides[NEW]);
    if (is_busy)
        *why = "others competed for the CPUs";
    bool is_excused = is_busy && timing->device_was_tried && !looks_slower && !timing->has_window;
    return is_whole_time(role) && !is_excused ? STATUS_INCONCLUSIVE : STATUS_NOT_JUDGED;
}

/* Whether it is a host time, and the two sides may have run under different CPU loads. */
static bool depends_on_load(const struct timing *timing, enum role role)
{
    return (is_whole_time(role) || role == ROLE_HOST) && !timing->options->interleaved &&
           !timing->options->ignore_tenants;
}

static bool may_blame_host(const struct timing *timing, enum role role)
{
    return depends_on_load(timing, role) && host_got_busier(timing->sides);
}

/* A busy host's load shifts between two series, and by more than its samples show. */
static bool may_be_a_shift_in_load(const struct timing *timing, const struct time_trial *trial)
{
    const struct side *new = &timing->sides[NEW];
    return depends_on_load(timing, trial->change->watched->role) && host_was_busy(new) &&
           trial->estimate.low < log(host_worst_slowdown(new)) &&
           sample_min(trial->kept[NEW]) <= sample_max(trial->kept[OLD]);
}

static enum status by_estimate(const struct timing *timing, const struct time_trial *trial,
                               const char **why)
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
        bool is_excused = !is_too_much && timing->device_was_tried && !timing->has_window;
        return is_whole_time(role) && !is_excused ? STATUS_INCONCLUSIVE : STATUS_NOT_JUDGED;
    }
    if (estimate->low > trial->matters && estimate->p_value <= timing->significant) {
        *why = rise_may_be_luck(timing->options->interleaved, trial->kept, trial->matters);
        if (!*why && !may_be_a_shift_in_load(timing, trial))
            return STATUS_REGRESSION;
    }
    return undecided(timing, trial, why);
}

static void find_remedy(const struct timing *timing, const struct time_trial *trial,
                        struct decision *decision)
{
    struct pool *pool = timing->pool;
    const struct estimate *estimate = &trial->estimate;
    double level = FALSE_ALARM_LEVEL / (double)timing->trials.count;
    bool looks_harmless = estimate->change < trial->matters;
    if (!looks_harmless && (may_blame_host(timing, trial->change->watched->role) ||
                            may_be_a_shift_in_load(timing, trial))) {
        decision->remedy =
            "more runs may not settle it, but `gpuprof compare` gives both sides one load";
        return;
    }
    size_t needed = estimate_runs_needed(
        estimate, looks_harmless ? trial->harmless : trial->matters, level, MOST_RUNS_FORESEEN);
    if (needed == 0) {
        decision->remedy = pool_printf(
            pool, "it would take over %d more runs to settle, so try another --threshold",
            MOST_RUNS_FORESEEN);
        return;
    }
    /* Below MANY_RUNS rise_may_be_luck is stricter, so ask for at least that many. */
    if (!looks_harmless && needed < MANY_RUNS)
        needed = MANY_RUNS;
    decision->more_runs = (int64_t)(needed - estimate->runs);
    decision->remedy =
        pool_printf(pool, "about %s of each side would settle it%s",
                    format_counted(pool, decision->more_runs, "more run", "more runs"),
                    trial->is_imprecise ? ", since each run's own error is wide" : "");
}

/*
 * A part of a time is never a pass. It can show a rise, unless more of it was measured than before.
 * Most programs exit with a launch or two in flight, so a few do not hold up the whole verdict.
 */
static void hold_to_coverage(const struct timing *timing, const struct time_trial *trial,
                             struct decision *decision)
{
    const char *lack = coverage_lack(timing->pool, trial->coverage);
    if (!lack)
        return;
    double old = trial->coverage[OLD].untimed_share, new = trial->coverage[NEW].untimed_share;
    double threshold = timing->options->threshold;
    bool lacks_much = fmax(old, new) > threshold;
    if (trial->change->watched->role == ROLE_IDLE && !lacks_much)
        return;
    bool is_whole = trial->change == subject_change(timing->job, "device");
    enum status status = decision->status;
    if (status == STATUS_REGRESSION && old - new > (is_whole ? 0 : threshold / 2))
        status = STATUS_INCONCLUSIVE;
    else if (status > STATUS_INCONCLUSIVE)
        status = is_whole && lacks_much ? STATUS_INCONCLUSIVE : STATUS_NOT_JUDGED;
    if (status != decision->status)
        *decision = (struct decision){status, .more_runs = PROFILE_NULL};
    decision->why = pool_printf(timing->pool, "that is only a part, since %s", lack);
}

struct decision trial_decide(const struct timing *timing, const struct time_trial *trial)
{
    struct decision decision = {.more_runs = PROFILE_NULL};
    decision.status = by_estimate(timing, trial, &decision.why);
    if (decision.status == STATUS_INCONCLUSIVE ||
        (decision.status == STATUS_NOT_JUDGED && !decision.why))
        find_remedy(timing, trial, &decision);
    hold_to_coverage(timing, trial, &decision);
    return decision;
}
