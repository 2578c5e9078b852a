#include "report/merge/cuda/estimate.h"

#include "base/numbers.h"

static uint64_t sum(uint64_t a, uint64_t b)
{
    return (uint64_t)profile_sum(profile_number(a), profile_number(b));
}

void samples_add(struct record_samples *into, const struct record_samples *from)
{
    into->firsts += from->firsts;
    into->includes_loading |= from->includes_loading;
    into->firsts_ns = sum(into->firsts_ns, from->firsts_ns);
    into->count = sum(into->count, from->count);
    into->total_ns = sum(into->total_ns, from->total_ns);
    into->squares += from->squares;
    into->weights += from->weights;
    into->weighted_ns += from->weighted_ns;
    into->squared_weights += from->squared_weights;
}

/* What is negative or not a number comes from rounding or from a damaged record. */
static int64_t whole_ns(double ns)
{
    if (!(ns > 0))
        return 0;
    return ns < 0x1p62 ? (int64_t)(ns + 0.5) : INT64_MAX;
}

/* The 97.5th percentile of Student's t, to within 1%. */
static double student_t(double freedom)
{
    static const double exact[] = {12.706, 4.303, 3.182, 2.776};
    if (freedom <= 4)
        return exact[(int)freedom - 1];
    return 1.96 + 2.372 / freedom + 3.3 / (freedom * freedom);
}

static double error_of_rest(const struct record_samples *samples, double rest, double mean_ns)
{
    double count = (double)samples->count;
    if (count < 2)
        return rest * mean_ns;
    double total_ns = (double)samples->total_ns;
    double variance = (samples->squares - total_ns * total_ns / count) / (count - 1);
    /* Kish's effective sample size: unequal weights make samples worth less. */
    double weights = samples->weights + count;
    double effective = weights * weights / (samples->squared_weights + 2 * weights - count);
    return student_t(count - 1) * rest * square_root(variance * (1 / effective + 1 / rest));
}

struct profile_device_time estimate_device_time(const struct record_samples *samples,
                                                int64_t launches)
{
    struct profile_device_time time = {.total_ns = PROFILE_NULL, .error_ns = PROFILE_NULL};
    time.samples = (int64_t)sum(samples->firsts, samples->count);
    if (time.samples == 0)
        return time;
    time.includes_loading = samples->includes_loading != 0;
    time.total_ns = (int64_t)sum(samples->firsts_ns, samples->total_ns);
    time.error_ns = 0;
    time.covered_launches = time.samples < launches ? time.samples : launches;
    if (samples->count == 0 || time.samples >= launches)
        return time;

    double rest = (double)(launches - time.samples);
    double mean_ns = (samples->weighted_ns + (double)samples->total_ns) /
                     (samples->weights + (double)samples->count);
    time.total_ns = profile_sum(time.total_ns, whole_ns(rest * mean_ns));
    time.error_ns = whole_ns(error_of_rest(samples, rest, mean_ns));
    time.covered_launches = launches;
    return time;
}

struct profile_busy_time estimate_busy_time(const struct record_cuda_activity *activity)
{
    struct profile_busy_time time = {.span_ns = profile_number(activity->span_ns)};
    int64_t idle_ns = whole_ns((double)activity->idle_ns - activity->hidden.ns);
    time.idle_ns = idle_ns < time.span_ns ? idle_ns : time.span_ns;
    time.busy_ns = time.span_ns - time.idle_ns;
    time.error_ns =
        whole_ns(2 * square_root(activity->hidden.variance) + activity->hidden.doubt_ns);
    time.disturbed_ns = whole_ns(activity->disturbed_ns);
    time.collective_ns = profile_number(activity->collective_ns);
    return time;
}
