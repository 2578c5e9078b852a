#include "command/gate/baseline/times/screening.h"

#include <math.h>

#include "command/gate/baseline/times/coverage.h"
#include "command/gate/baseline/times/tenants.h"
#include "command/os/printf.h"

enum { RUNS_TO_SUGGEST = 5 };

static enum obstacle obstacle_in(const struct screening *screening, enum role role, int side,
                                 size_t index)
{
    const struct profile_run *run = screening->sides[side].runs.items[index];
    if (role == ROLE_COUNT || screening->options->ignore_tenants)
        return NO_OBSTACLE;
    if (run_shared_its_gpu(run))
        return GPU_SHARED;
    /* Phases are counted in the window alone, if there is one. */
    const struct profile_window *window = run->annotations.window;
    double counted_ns = profile_or_zero(window ? window->open_ns : run->wall_ns);
    return role != ROLE_DEVICE && run_tenant_wait_ns(run) > counted_ns / 100 ? LOCK_WAITS
                                                                             : NO_OBSTACLE;
}

static bool has_single_run(const struct screening *screening)
{
    return screening->sides[OLD].runs.count < 2 || screening->sides[NEW].runs.count < 2;
}

/* Keeps the runs that have a value and no obstacle. Paired runs are kept or dropped together. */
static enum obstacle keep_runs(const struct screening *screening, const struct change *change,
                               struct sample kept[SIDES])
{
    enum obstacle worst = TOO_FEW_RUNS;
    for (int side = OLD; side < SIDES; side++) {
        kept[side].values =
            pool_array(screening->verdict->pool, change->runs[side].count, sizeof(double));
        for (size_t i = 0; i < change->runs[side].count; i++) {
            int partner = screening->options->interleaved ? !side : side;
            enum obstacle obstacle = obstacle_in(screening, change->watched->role, side, i);
            if (obstacle != NO_OBSTACLE)
                worst = obstacle;
            else if (change->runs[side].values[i] >= 0 && change->runs[partner].values[i] >= 0 &&
                     obstacle_in(screening, change->watched->role, partner, i) == NO_OBSTACLE)
                kept[side].values[kept[side].count++] = change->runs[side].values[i];
        }
    }
    if (has_single_run(screening))
        return TOO_FEW_RUNS;
    return kept[OLD].count < 2 || kept[NEW].count < 2 ? worst : NO_OBSTACLE;
}

/* Reports a time that too many runs lack. One finding on the job's device time covers its parts. */
static void say_unmeasured(struct screening *screening, const struct change *change)
{
    struct pool *pool = screening->verdict->pool;
    const struct side *sides = screening->sides;
    enum role role = change->watched->role;
    bool is_whole = change == subject_change(screening->job, "device");
    if (role == ROLE_COUNT || role == ROLE_HOST || role == ROLE_WALL ||
        (screening->lacks_device_time && role != ROLE_WINDOW))
        return;
    struct coverage coverage[SIDES];
    size_t measured[SIDES];
    for (int side = OLD; side < SIDES; side++) {
        coverage[side] = coverage_of(pool, sides, change, side);
        measured[side] = change_measured(pool, change, side).count;
    }
    bool was_due = role == ROLE_DEVICE && coverage[OLD].untimed + coverage[NEW].untimed > 0;
    if (measured[OLD] + measured[NEW] == 0 && (!was_due || has_single_run(screening)))
        return;
    screening->lacks_device_time |= is_whole;
    bool blocks = is_whole && was_due && !has_single_run(screening) &&
                  !screening->options->allow_mismatch &&
                  !(timing_was_off(&sides[OLD]) && timing_was_off(&sides[NEW]));
    const char *lack = coverage_lack(pool, coverage);
    struct finding *finding =
        finding_for(screening->verdict, change, blocks ? STATUS_INCONCLUSIVE : STATUS_NOT_JUDGED,
                    METHOD_INTERVAL);
    finding->text =
        pool_printf(pool, "%s is missing from %s%s%s", is_whole ? "device time" : finding->title,
                    measured[OLD] == measured[NEW]  ? "both sides"
                    : measured[OLD] < measured[NEW] ? "the baseline"
                                                    : "the new profile",
                    lack ? ": " : "", lack ? lack : "");
}

/*
 * Whether device times cannot be compared, which it reports once, for the job. If only one side
 * lacks them, the two were not measured alike.
 */
static bool is_untimeable(const struct screening *screening, const struct change *change)
{
    enum role role = change->watched->role;
    if (role != ROLE_DEVICE && role != ROLE_IDLE)
        return false;
    bool old = side_has_untimeable_launches(&screening->sides[OLD]);
    bool new = side_has_untimeable_launches(&screening->sides[NEW]);
    bool blocks = old != new && !screening->options->allow_mismatch;
    if ((old || new) && change == subject_change(screening->job, "device"))
        finding_for(screening->verdict, change, blocks ? STATUS_INCONCLUSIVE : STATUS_NOT_JUDGED,
                    METHOD_INPUT)
            ->text = pool_printf(
            screening->verdict->pool, "device time is missing from %s: " UNTIMEABLE_BECAUSE "%s",
            old == new ? "both sides"
            : old      ? "the baseline"
                       : "the new profile",
            blocks ? "; make a new baseline, or pass --allow-mismatch to compare the rest" : "");
    return old || new;
}

/* One run on a side gives no interval. But a count far above all old ones must not pass. */
static void set_count_aside(const struct screening *screening, const struct change *change)
{
    struct pool *pool = screening->verdict->pool;
    struct sample old = change_measured(pool, change, OLD);
    double most = sample_max(old);
    double new = sample_max(change_measured(pool, change, NEW));
    bool stands_out =
        new - most > fmax(most - sample_min(old), screening->options->threshold * most);
    struct finding *finding =
        finding_for(screening->verdict, change,
                    stands_out ? STATUS_INCONCLUSIVE : STATUS_NOT_JUDGED, METHOD_INTERVAL);
    finding->more_runs = RUNS_TO_SUGGEST - 1;
    finding->text =
        pool_printf(pool,
                    "%s is up to %s, against at most %s in the baseline; it varies from run to "
                    "run, so it takes several runs on both sides",
                    finding->title, quantity_format(pool, new, change->unit),
                    quantity_format(pool, most, change->unit));
}

/* Whether the time rose in every new run by more than that run's waiting explains. */
static bool rose_beyond_waits(const struct screening *screening, const struct change *change,
                              double allowed)
{
    const struct sample *runs = &change->runs[NEW];
    for (size_t i = 0; i < runs->count; i++)
        if (!(runs->values[i] - run_tenant_wait_ns(screening->sides[NEW].runs.items[i]) > allowed))
            return false;
    return true;
}

static void set_time_aside(struct screening *screening, const struct change *change,
                           enum obstacle obstacle, double old, double new)
{
    enum role role = change->watched->role;
    double allowed = old * (1 + screening->options->threshold);
    screening->set_aside[obstacle] = true;
    if (new <= allowed || change->subject != screening->job || role == ROLE_HOST ||
        role == ROLE_IDLE)
        return;
    bool blocks = role != ROLE_WALL &&
                  (obstacle == GPU_SHARED ||
                   (obstacle == LOCK_WAITS && rose_beyond_waits(screening, change, allowed)));
    if (!screening->risen[obstacle] || (blocks && !screening->blocks[obstacle]))
        screening->risen[obstacle] = change;
    screening->blocks[obstacle] |= blocks;
}

bool screening_admit(struct screening *screening, const struct change *change,
                     struct sample kept[SIDES])
{
    if (is_untimeable(screening, change))
        return false;
    double old = change_median(screening->verdict->pool, change, OLD);
    double new = change_median(screening->verdict->pool, change, NEW);
    if (old == 0 && new == 0 && change->unit == UNIT_NS)
        return false;
    enum obstacle obstacle = keep_runs(screening, change, kept);
    if (obstacle == NO_OBSTACLE)
        return true;
    if (isnan(old) || isnan(new) ||
        (change->unit == UNIT_NS && obstacle == TOO_FEW_RUNS && !has_single_run(screening))) {
        say_unmeasured(screening, change);
        return false;
    }
    if (change->unit == UNIT_NS)
        set_time_aside(screening, change, obstacle, old, new);
    else
        set_count_aside(screening, change);
    return false;
}

static const char *rise_in_words(struct pool *pool, const struct change *change)
{
    if (!change)
        return "";
    return pool_printf(pool, " (%s went from %s to %s)", change->watched->name,
                       quantity_format(pool, change_median(pool, change, OLD), UNIT_NS),
                       quantity_format(pool, change_median(pool, change, NEW), UNIT_NS));
}

void screening_report(const struct screening *screening)
{
    static const char *const reasons[OBSTACLE_COUNT] = {
        [TOO_FEW_RUNS] = "a single run says nothing sure about time; use gpuprof run --repeat on "
                         "both sides",
        [GPU_SHARED] = "another tenant was on the GPU; --ignore-tenants judges them anyway",
        [LOCK_WAITS] = "the job waited for another tenant's GPU lock or memory; a rule such as "
                       "'waits.total <= 50 ms' gates that wait",
    };
    for (int obstacle = TOO_FEW_RUNS; obstacle < OBSTACLE_COUNT; obstacle++) {
        if (!screening->set_aside[obstacle])
            continue;
        bool blocks = screening->blocks[obstacle];
        struct finding *finding =
            verdict_add(screening->verdict, blocks ? STATUS_INCONCLUSIVE : STATUS_NOT_JUDGED,
                        METHOD_INTERVAL, obstacle == LOCK_WAITS ? "host times" : "times");
        finding->weight = INFINITY;
        finding->unit = UNIT_NS;
        finding->more_runs = obstacle == TOO_FEW_RUNS ? RUNS_TO_SUGGEST - 1 : PROFILE_NULL;
        finding->text = pool_printf(
            screening->verdict->pool, "%s%s%s: %s", finding->title,
            blocks ? " are longer, but not judged" : "",
            rise_in_words(screening->verdict->pool, screening->risen[obstacle]), reasons[obstacle]);
    }
}
