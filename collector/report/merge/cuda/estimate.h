/* Estimates the device time of all launches of one kernel at one size from the few timed ones. */
#ifndef REPORT_MERGE_CUDA_ESTIMATE_H
#define REPORT_MERGE_CUDA_ESTIMATE_H

#include "record/activity.h"
#include "report/profile/cuda.h"

/* Pools the samples of two threads. */
void samples_add(struct record_samples *into, const struct record_samples *from);

/*
 * Timed launches count as measured. Each untimed one counts as the samples' mean, in which a sample
 * is weighted by the launches that it stands for. The error is Student's 95% interval for the
 * untimed part or, with a single sample, that whole part. `method` is left NULL.
 */
struct profile_device_time estimate_device_time(const struct record_samples *samples,
                                                int64_t launches);

/* One device's figures, which add up: the span is busy time plus idle time. */
struct profile_busy_time estimate_busy_time(const struct record_cuda_activity *activity);

#endif
