#include "report/labels/activity.h"

#include "report/labels/units.h"

static double part_of_span(int64_t ns, const struct profile_busy_time *time)
{
    if (ns <= 0 || time->span_ns <= 0)
        return 0;
    return ns < time->span_ns ? (double)ns / (double)time->span_ns : 1;
}

double busy_share(const struct profile_busy_time *time)
{
    return part_of_span(time->busy_ns, time);
}

static unsigned decimals_of(const struct profile_busy_time *time)
{
    return busy_share(time) < 0.0095;
}

const char *busy_percent(struct pool *pool, const struct profile_busy_time *time)
{
    return format_strings(pool, "%s%%",
                          format_real(pool, 100 * busy_share(time), decimals_of(time)));
}

const char *busy_label(struct pool *pool, const struct profile_busy_time *time)
{
    const char *error = "?";
    if (time->error_ns != PROFILE_NULL) {
        double steps_a_point = decimals_of(time) ? 10 : 1;
        int steps = (int)(100 * steps_a_point * part_of_span(time->error_ns, time) + 0.999);
        error = format_real(pool, (steps ? steps : 1) / steps_a_point, decimals_of(time));
    }
    return format_strings(pool, "%s (±%s)", busy_percent(pool, time), error);
}

bool busy_is_disturbed(const struct profile_busy_time *time)
{
    return part_of_span(time->disturbed_ns, time) >= 0.02 &&
           time->disturbed_ns >= time->error_ns / 2;
}

bool activity_is_known(const struct profile_activity *activity)
{
    return activity && activity->time.span_ns > 0;
}

bool gap_has_cause(const struct profile_gap *gap, const char *cause)
{
    return compare_texts(gap->cause, cause) == 0;
}

bool gap_ends_in_copy(const struct profile_gap *gap)
{
    return compare_texts(gap->next, "copy") == 0;
}

const char *gap_cause_label(const struct profile_gap *gap)
{
    return gap_has_cause(gap, CAUSE_HOST)     ? "host away"
           : gap_has_cause(gap, CAUSE_SYNC)   ? "after a sync"
           : gap_has_cause(gap, CAUSE_LAUNCH) ? "slow launches"
                                              : "other";
}

const char *gap_next_label(struct pool *pool, const struct profile_gap *gap)
{
    return format_strings(pool, "a %s", gap->next);
}
