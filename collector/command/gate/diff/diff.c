#include "command/gate/diff/diff.h"

#include <math.h>

#include "command/gate/baseline/baseline.h"
#include "command/gate/sites/sites.h"
#include "report/labels/activity.h"

#define BUSY_TIME(member) offsetof(struct profile_busy_time, member)

static int by_rank(const void *a, const void *b)
{
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

static bool ran_in_graphs(struct pool *pool, const struct subject *subject, int side)
{
    return subject->scope == SCOPE_KERNEL &&
           change_median(pool, subject_change(subject, "replayed_launches"), side) > 0;
}

static void add_difference(struct pool *pool, struct diff *diff, const struct change *change)
{
    double old = change_median(pool, change, OLD);
    double new = change_median(pool, change, NEW);
    enum role role = change->watched->role; /* idle time has a table of its own */
    if (isnan(old) || isnan(new) || old == new || role == ROLE_AID || role == ROLE_IDLE)
        return;
    bool is_time = change->unit == UNIT_NS;
    struct difference *difference = pool_alloc(pool, sizeof *difference);
    *difference = (struct difference){
        .rank = fabs(new - old) / (is_time ? 1 : fmax(fabs(old), fabs(new)) + 1),
        .metric = change_metric(pool, change),
        .title = change_name(pool, change),
        .kernel = change->subject->kernel,
        .unit = change->unit,
        .unit_name = unit_name(change->unit),
        .old = old,
        .new = new,
        .change = old > 0 ? new / old - 1 : NAN,
        .error = NAN,
    };
    for (int side = OLD; side < SIDES && change->watched->role == ROLE_DEVICE; side++)
        difference->in_graphs[side] = ran_in_graphs(pool, change->subject, side);
    list_append(pool, is_time ? &diff->times : &diff->counts, difference);
}

/* Of a member of struct profile_busy_time, over the runs that have it; NAN if none does. */
static double activity_median(struct pool *pool, const struct side *side, size_t offset)
{
    struct sample sample = {pool_array(pool, side->runs.count, sizeof(double)), 0};
    for (size_t i = 0; i < side->runs.count; i++) {
        const struct profile_run *run = side->runs.items[i];
        if (!activity_is_known(run->cuda.activity))
            continue;
        int64_t ns = *(const int64_t *)((const char *)&run->cuda.activity->time + offset);
        if (ns != PROFILE_NULL)
            sample.values[sample.count++] = (double)ns;
    }
    return sample.count > 0 ? sample_median(pool, sample) : NAN;
}

static void add_activity(struct pool *pool, struct diff *diff, const struct side sides[SIDES])
{
    static const struct {
        const char *metric;
        size_t offset;
    } figures[] = {{"activity.busy", BUSY_TIME(busy_ns)}, {"activity.idle", BUSY_TIME(idle_ns)}};
    double error = hypot(activity_median(pool, &sides[OLD], BUSY_TIME(error_ns)),
                         activity_median(pool, &sides[NEW], BUSY_TIME(error_ns)));
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++) {
        double old = activity_median(pool, &sides[OLD], figures[i].offset);
        double new = activity_median(pool, &sides[NEW], figures[i].offset);
        if (isnan(old) != isnan(new)) {
            list_append(pool, &diff->notes,
                        isnan(old) ? "Busy and idle time were not measured in the old runs."
                                   : "Busy and idle time were not measured in the new runs.");
            return;
        }
        if (isnan(old) || old == new)
            continue;
        struct difference *difference = pool_alloc(pool, sizeof *difference);
        *difference = (struct difference){
            .metric = figures[i].metric,
            .title = figures[i].metric,
            .unit = UNIT_NS,
            .unit_name = unit_name(UNIT_NS),
            .old = old,
            .new = new,
            .change = old > 0 ? new / old - 1 : NAN,
            .error = error,
        };
        list_append(pool, &diff->activity, difference);
    }
}

static double median_of(struct pool *pool, const struct subject *subject, const char *name)
{
    const struct change *change = subject_change(subject, name);
    return change ? change_median(pool, change, subject->present[NEW] ? NEW : OLD) : 0;
}

static void add_arrival(struct pool *pool, struct diff *diff, const struct subject *subject)
{
    struct arrival *arrival = pool_alloc(pool, sizeof *arrival);
    *arrival = (struct arrival){
        .kind = scope_specs[subject->scope].name,
        .name = subject->kernel ? subject->kernel : subject->label,
        .label = subject->label,
        .status = status_name(subject->present[NEW] ? STATUS_NEW : STATUS_GONE),
        .launches = median_of(pool, subject, "launches") +
                    fmax(0, median_of(pool, subject, "replayed_launches")),
        .time_ns =
            median_of(pool, subject, subject->scope == SCOPE_REGION ? "total" : "device.total"),
        .in_graphs = ran_in_graphs(pool, subject, subject->present[NEW] ? NEW : OLD),
    };
    arrival->rank = fmax(0, fmax(arrival->time_ns, arrival->launches));
    list_append(pool, &diff->arrivals, arrival);
}

static bool has_partial_times(const struct diff *diff)
{
    bool found = false;
    for (size_t i = 0; i < diff->times.count; i++) {
        const struct difference *difference = diff->times.items[i];
        found |= difference->in_graphs[OLD] || difference->in_graphs[NEW];
    }
    for (size_t i = 0; i < diff->arrivals.count; i++) {
        const struct arrival *arrival = diff->arrivals.items[i];
        found |= arrival->in_graphs && !isnan(arrival->time_ns);
    }
    return found;
}

struct diff *diff_between(struct pool *pool, const struct side sides[SIDES])
{
    struct diff *diff = pool_alloc(pool, sizeof *diff);
    *diff = (struct diff){"gpuprof-diff", 1, (int64_t)sides[OLD].runs.count,
                          (int64_t)sides[NEW].runs.count, .notes = sides_mismatches(pool, sides)};
    diff->sites = sites_between(pool, sides[OLD].profiles.items[0], sides[NEW].profiles.items[0]);
    add_activity(pool, diff, sides);
    struct list subjects = changes_between(pool, sides);
    for (size_t i = 0; i < subjects.count; i++) {
        const struct subject *subject = subjects.items[i];
        if (subject->present[OLD] != subject->present[NEW] && subject->scope != SCOPE_COUNTER)
            add_arrival(pool, diff, subject);
        else
            for (size_t c = 0; c < subject->change_count; c++)
                add_difference(pool, diff, &subject->changes[c]);
    }
    if (has_partial_times(diff))
        list_append(pool, &diff->notes,
                    "A kernel's device time (≥) leaves out its runs in graphs, which are timed "
                    "as a whole.");
    list_sort(pool, &diff->times, by_rank);
    list_sort(pool, &diff->counts, by_rank);
    list_sort(pool, &diff->arrivals, by_rank);
    return diff;
}
