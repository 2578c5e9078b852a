/* A group's labels, as Prometheus reads them. */
#ifndef COMMAND_METRICS_LABELS_H
#define COMMAND_METRICS_LABELS_H

#include "command/metrics/groups.h"

/* `key="value"`, for any bytes, cut to a length that suits a label. */
const char *metric_label(struct pool *pool, const char *key, const char *value);

/* All of them, with commas between. A `suffix` other than 0 marks the name. It may demangle. */
const char *metric_labels(struct pool *pool, const struct metric_name *name, enum group_level level,
                          uint64_t suffix);

#endif
