/* How a device time reads, so that it never seems more exact or more complete than it is. */
#ifndef REPORT_TEXT_SECTIONS_DEVICE_TIME_H
#define REPORT_TEXT_SECTIONS_DEVICE_TIME_H

#include "report/text/document.h"

/* Whether a sum that includes these launches is inexact. `device` may be NULL. */
bool device_time_is_estimate(const struct profile_device_time *device, int64_t launches);

/* What stands before a device time. Without its runs in graphs, a kernel's is a lower bound. */
const char *device_time_mark(bool is_estimate, int64_t replayed_launches);

void table_device_ns(struct table *table, int64_t ns, const char *mark);

/* Three cells: the total, its error, and the time of one launch. */
void table_device_time(struct table *table, const struct profile_device_time *device,
                       int64_t launches, int64_t replayed_launches);

/* The total device time, with "~" before it if it is an estimate. */
const char *device_time_label(struct pool *pool, const struct profile_cuda *cuda);

#endif
