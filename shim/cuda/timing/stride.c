#include "cuda/timing/stride.h"

/* By published figures a pair of events takes about 5 µs: a quarter of a percent of this. */
enum { DEVICE_NS_PER_SAMPLE = 2 * 1000 * 1000 };

/* The target for the total's relative standard error: a 5% error is then over three sigma. */
static const double standard_error = 0.015;

/*
 * Each launch at stride s adds s * variance to the variance of the total. The run may end at any
 * launch, so that must grow no faster than (standard_error * launches * mean)^2 does.
 */
uint32_t stride_wanted(const struct record_samples *samples, uint64_t launches)
{
    if (samples->count < 2)
        return BASE_STRIDE;
    double count = (double)samples->count;
    double mean_ns = (double)samples->total_ns / count;
    double variance = (samples->squares - count * mean_ns * mean_ns) / (count - 1);
    double allowed = 2 * (double)launches * (standard_error * mean_ns) * (standard_error * mean_ns);
    uint32_t stride = BASE_STRIDE;
    while (stride > 1 && stride * variance > allowed &&
           stride * mean_ns >= 2 * DEVICE_NS_PER_SAMPLE)
        stride /= 2;
    return stride;
}
