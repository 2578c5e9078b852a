/* Reads a metric's value from a run. */
#ifndef COMMAND_GATE_RULES_READING_H
#define COMMAND_GATE_RULES_READING_H

#include "command/gate/rules/metric.h"

struct reading {
    double value;             /* NAN if nothing that it covers was measured */
    size_t unmeasured;        /* items that it covers, but that have no value */
    const char *unmatched;    /* the pattern that matched nothing, if any */
    const char *unmatched_in; /* the list that it was tried on: "kernels" */
    bool is_level;            /* a peak or a percentile: it does not grow with the calls */
};

/*
 * `item` has the metric's root shape. Several matches are summed, unless the metric `is_level`:
 * then it is their maximum or minimum, or the percentile of their merged histograms.
 */
struct reading metric_read(struct pool *pool, const struct metric *metric, const void *item);

/* As metric_read, over `regions`. Work includes what other threads did while they were open. */
struct reading metric_read_regions(struct pool *pool, const struct metric *metric,
                                   const struct list *regions);

bool region_is_mark(const struct profile_region *region);
bool region_has_gpu_work(const struct profile_region *region);

#endif
