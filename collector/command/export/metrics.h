/* Prometheus's text format, with a bound on the series of each family. */
#ifndef COMMAND_EXPORT_METRICS_H
#define COMMAND_EXPORT_METRICS_H

#include "base/text.h"
#include "report/labels/name_sums.h"
#include "report/profile/duration.h"

/* Series beyond a family's largest ones are summed under this label value. */
#define METRICS_REST "(other)"
enum { METRICS_MOST_SERIES = 20, METRICS_LABEL_COLUMNS = 120 };

enum metric_unit { UNIT_COUNT, UNIT_NS };

/* A name that ends in _total is a counter; any other is a gauge. Nanoseconds become seconds. */
struct metric_family {
    const char *name;
    enum metric_unit unit;
    const char *help;
};

struct metrics {
    struct text *out;
    const char *common_labels;
    const char *open_family; /* the last one whose HELP and TYPE were written */
};

/* `key="value"`, for any bytes, cut to METRICS_LABEL_COLUMNS. */
const char *metrics_label(struct pool *pool, const char *key, const char *value);

/* `labels` may be NULL. A value that was not measured adds nothing. */
void metrics_add(struct metrics *metrics, struct metric_family family, const char *labels,
                 int64_t value);

/*
 * Adds a series for each of the METRICS_MOST_SERIES largest sums, whose names are their labels. The
 * others are summed into one series with `rest_labels`.
 */
void metrics_add_largest(struct metrics *metrics, struct metric_family family,
                         struct name_sums *sums, const char *rest_labels);

void metrics_add_histogram(struct metrics *metrics, struct metric_family family, const char *labels,
                           const struct profile_duration *duration);

#endif
