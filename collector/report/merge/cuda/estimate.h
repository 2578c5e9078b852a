/* From the timed launches of one kernel at one size to the device time of all of them. */
#ifndef REPORT_MERGE_CUDA_ESTIMATE_H
#define REPORT_MERGE_CUDA_ESTIMATE_H

#include "report/profile/cuda.h"

/* Pools the samples of two threads. */
void samples_add(struct record_samples *into, const struct record_samples *from);

/*
 * Timed launches count as they were measured, and each of the others as the samples' mean, weighed
 * by their rates. The error is Student's 95% interval for that part; with one sample, all of it.
 * `method` is left NULL.
 */
struct profile_device_time estimate_device_time(const struct record_samples *samples,
                                                int64_t launches);

#endif
