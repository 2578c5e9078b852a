/* Groups in Prometheus's text format. */
#ifndef COMMAND_METRICS_EXPOSITION_H
#define COMMAND_METRICS_EXPOSITION_H

#include "base/text.h"
#include "command/metrics/groups.h"

/* For so long after a loss, `incomplete` is 1. */
enum { INCOMPLETE_S = 3600 };

/* Start one as `struct exposition exposition = {.pool = pool}`. */
struct exposition {
    struct pool *pool;
    struct list rows[GROUP_KINDS];
    struct index by_labels;
};

/* Groups with the same labels are joined. With `at_zero`, its counters read 0. */
void exposition_add(struct exposition *exposition, const struct group *group, bool at_zero);

void exposition_write(struct exposition *exposition, int64_t now_s, struct text *out);

/* A gauge that stands alone. */
void exposition_write_gauge(const char *name, const char *help, const char *labels, int64_t value,
                            struct text *out);

#endif
