/* Turns a record's samples and stretches into device times with their errors. */
#ifndef REPORT_MERGE_CUDA_ESTIMATE_H
#define REPORT_MERGE_CUDA_ESTIMATE_H

#include "record/activity.h"
#include "report/merge/cuda/stratum.h"

/*
 * Sets each stratum's time, and the device times of `totals`. A timed launch counts as measured, a
 * placed one as its forecast, and any other as the samples' mean. Then they are held to what the
 * stretches measured, which is all zeroes in a record that has none.
 *
 * Returns how many launches have an estimate but were not seen to finish, if their time is notable.
 */
int64_t estimate_device_times(struct pool *scratch, const struct list *strata,
                              const struct record_cuda_stretches *stretches,
                              struct profile_totals *totals);

/* One device's figures, which add up: the span is busy time plus idle time. */
struct profile_busy_time estimate_busy_time(const struct record_cuda_activity *activity);

#endif
