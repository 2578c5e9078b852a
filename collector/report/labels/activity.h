/* How busy time and idle gaps read in every view. */
#ifndef REPORT_LABELS_ACTIVITY_H
#define REPORT_LABELS_ACTIVITY_H

#include "report/profile/profile.h"

/* From 0 to 1; 0 for an empty span. */
double busy_share(const struct profile_busy_time *time);

/* "7%", "0.3%". */
const char *busy_percent(struct pool *pool, const struct profile_busy_time *time);

/* "7% (±1)": the error is in points, and rounded up. */
const char *busy_label(struct pool *pool, const struct profile_busy_time *time);

/* Whether the error is wide, and mostly because events disturb short kernels. */
bool busy_is_disturbed(const struct profile_busy_time *time);

/* Whether there is a span to take a share of. `activity` may be NULL. */
bool activity_is_known(const struct profile_activity *activity);

bool gap_has_cause(const struct profile_gap *gap, const char *cause);
bool gap_ends_in_copy(const struct profile_gap *gap);

/* "host away", "after a sync" or "slow launches". */
const char *gap_cause_label(const struct profile_gap *gap);

/* "a kernel", "a copy". */
const char *gap_next_label(struct pool *pool, const struct profile_gap *gap);

#endif
