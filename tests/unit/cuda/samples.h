/* Samples of device time, as the shim would have added them up. */
#ifndef TESTS_CUDA_SAMPLES_H
#define TESTS_CUDA_SAMPLES_H

#include <math.h>
#include <stdlib.h>

#include "cuda/timing/stride.h"
#include "report/merge/cuda/estimate.h"

static inline void add(struct record_samples *samples, double ns, double weight)
{
    samples_add(samples, &(struct record_samples){.count = 1,
                                                  .total_ns = (uint64_t)ns,
                                                  .squares = ns * ns,
                                                  .weights = weight,
                                                  .weighted_ns = weight * ns,
                                                  .squared_weights = weight * weight});
}

struct sampled_run {
    double true_ns;
    double off_ns;   /* from the estimate to the truth */
    double error_ns; /* as the estimate states it */
};

/* Samples a kernel that takes from `least_ns` to `spread_ns` more, at a fixed or a wanted stride.
 */
static inline struct sampled_run sample_run(unsigned *seed, int launches, int least_ns,
                                            int spread_ns, bool adapts)
{
    struct record_samples samples = {0};
    double true_ns = 0;
    for (int launch = 1, last = 0, next = 1; launch <= launches; launch++) {
        double ns = least_ns + rand_r(seed) % spread_ns;
        true_ns += ns;
        if (launch < next)
            continue;
        add(&samples, ns, launch - last - 1);
        last = launch;
        int stride = adapts ? (int)stride_wanted(&samples, (uint64_t)launch) : BASE_STRIDE;
        next += launch < 8 ? 1 : (stride + 1) / 2 + rand_r(seed) % stride;
    }
    struct profile_device_time time = estimate_device_time(&samples, launches);
    return (struct sampled_run){true_ns, fabs((double)time.total_ns - true_ns),
                                (double)time.error_ns};
}

#endif
