/* Statistics of a set of measured times, with a histogram so that percentiles survive merging. */
#ifndef REPORT_PROFILE_DURATION_H
#define REPORT_PROFILE_DURATION_H

#include "record/duration.h"
#include "report/profile/shape.h"

/* The buckets of record/duration.h, from `first` on. In JSON, pairs of [floor_ns, count]. */
struct profile_histogram {
    int64_t *counts;
    uint16_t first;
    uint16_t length;
};

/* While `count` is 0, the minimum, the percentiles and the maximum are null. */
struct profile_duration {
    int64_t count;
    int64_t total_ns;
    int64_t min_ns;
    int64_t p50_ns;
    int64_t p99_ns;
    int64_t max_ns;
    struct profile_histogram histogram;
};

extern const struct shape duration_shape;

/* These add to a duration that shape_init has prepared. */
void duration_add(struct pool *pool, struct profile_duration *duration, int64_t ns);
void duration_add_record(struct pool *pool, struct profile_duration *duration,
                         const struct record_duration *recorded);

/* Corrects one of the times. An extreme that it was is then known only to within a bucket. */
void duration_replace(struct pool *pool, struct profile_duration *duration, int64_t old_ns,
                      int64_t new_ns);

/* The quantile at `share` (0 to 1), to within a bucket; PROFILE_NULL if there are no times. */
int64_t duration_percentile(const struct profile_duration *duration, double share);

void histogram_add(struct pool *pool, struct profile_histogram *histogram, unsigned bucket,
                   int64_t count);
void histogram_merge(struct pool *pool, struct profile_histogram *into,
                     const struct profile_histogram *from);

#endif
