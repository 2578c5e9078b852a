/* Reads a metric's value from a run. */
#ifndef COMMAND_GATE_RULES_READING_H
#define COMMAND_GATE_RULES_READING_H

#include "command/gate/rules/metric.h"

struct reading {
    double value;             /* NAN if nothing that it covers was measured */
    size_t unmeasured;        /* items that it covers, but that have no value */
    const char *unmatched;    /* the pattern that matched nothing, if any */
    const char *unmatched_in; /* and the list: "kernels" */
    bool is_level;            /* a peak or a percentile: it does not grow with the calls */
};

/* `item` is of the metric's root shape. Over several matches it is a sum, or the highest level. */
struct reading metric_read(struct pool *pool, const struct metric *metric, const void *item);

/* Over regions, with what other threads did meanwhile. */
struct reading metric_read_regions(struct pool *pool, const struct metric *metric,
                                   const struct list *regions);

bool region_is_mark(const struct profile_region *region);
bool region_has_gpu_work(const struct profile_region *region);

#endif
