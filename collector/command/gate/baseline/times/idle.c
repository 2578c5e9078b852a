#include "command/gate/baseline/times/idle.h"

#include <math.h>

#include "command/os/printf.h"
#include "report/labels/python.h"

const struct change *idle_as_span(struct pool *pool, const struct change *idle)
{
    const struct change *busy = subject_change(idle->subject, "activity.busy");
    double old_busy = change_median(pool, busy, OLD);
    struct change *span = pool_alloc(pool, sizeof *span);
    *span = *idle;
    for (int side = OLD; side < SIDES; side++) {
        struct sample *runs = &span->runs[side];
        runs->values = pool_array(pool, runs->count, sizeof(double));
        for (size_t i = 0; i < runs->count; i++)
            runs->values[i] =
                idle->runs[side].values[i] + fmin(busy->runs[side].values[i], old_busy);
    }
    return span;
}

static const char *place_of(struct pool *pool, const struct profile_site *site)
{
    return site->python ? python_line_phrase(pool, site->python) : site->function;
}

const char *idle_new_gap(struct pool *pool, const struct side sides[SIDES],
                         const struct change *idle)
{
    double old = change_median(pool, idle, OLD), new = change_median(pool, idle, NEW);
    for (size_t i = 0; i < sides[NEW].runs.count; i++) {
        const struct profile_run *run = sides[NEW].runs.items[i];
        const struct profile_activity *activity = run->cuda.activity;
        if (!activity || activity->gaps.count == 0 || idle->runs[NEW].values[i] > new)
            continue;
        const struct profile_gap *gap = activity->gaps.items[0];
        if (profile_or_zero(gap->idle_ns) <= fmax(old, (new - old) / 2))
            continue;
        if (gap->during && place_of(pool, gap->during))
            return pool_printf(pool, "the host was at %s", place_of(pool, gap->during));
        if (place_of(pool, &gap->to))
            return pool_printf(pool, "the GPU waited for %s", place_of(pool, &gap->to));
    }
    return NULL;
}
