#include "command/cli/top/trail.h"

#include <math.h>

#include "base/text.h"

struct trail trail_all(double value)
{
    struct trail trail;
    for (size_t i = 0; i < TRAIL_SECONDS; i++)
        trail.at[i] = value;
    return trail;
}

struct pace pace_between(const struct list *steps, double from_s, double to_s)
{
    /* A double holds a time of day to about a quarter of this. */
    const double slack_s = 1e-6;
    struct pace pace = {0};
    for (size_t i = steps->count; i-- > 0;) {
        const struct profile_history_step *step = steps->items[i];
        double start_s = seconds_of(step->start_epoch_ns), length_s = seconds_of(step->duration_ns);
        double shared_s = fmin(start_s + length_s, to_s) - fmax(start_s, from_s);
        if (start_s + length_s < from_s)
            break;
        if (shared_s < slack_s)
            continue;
        double weight = fmin(shared_s / length_s, 1) / (to_s - from_s);
        pace.busy += step->busy_ns == PROFILE_NULL ? NAN : seconds_of(step->busy_ns) * weight;
        pace.launches += (double)step->launches * weight;
    }
    return pace;
}

double latest_work_s(const struct list *steps)
{
    for (size_t i = steps->count; i-- > 0;) {
        const struct profile_history_step *step = steps->items[i];
        if (step->launches > 0 || step->syncs > 0 || step->busy_ns > 0)
            return seconds_of(step->start_epoch_ns) + seconds_of(step->duration_ns);
    }
    return 0;
}

const char *trail_drawn(struct pool *pool, const struct trail *trail, double top, size_t length,
                        size_t known)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    enum { HIGHEST = sizeof bars / sizeof *bars - 1 };
    struct text line = {.pool = pool};
    for (size_t i = length; i-- > 0;) {
        double value = trail->at[i];
        text_add(&line, i >= known     ? " "
                        : isnan(value) ? "·"
                        : value <= 0   ? "_"
                                       : bars[lround(fmin(value / top, 1) * HIGHEST)]);
    }
    return text_string(&line);
}
