/*
 * A metric names a count, size or time by its path in the profile's JSON, such as
 * kernel[gemm*].host.p99. Paths are looked up in the shapes, so every field has one.
 */
#ifndef COMMAND_GATE_RULES_METRIC_H
#define COMMAND_GATE_RULES_METRIC_H

#include "command/gate/quantity.h"
#include "report/profile/profile.h"

enum { METRIC_MAX_STEPS = 12 };

struct metric_step {
    const struct field *field;
    const char *pattern; /* chooses among a list's items; NULL for all */
};

struct metric {
    const struct shape *root; /* what the first step is a field of */
    struct metric_step steps[METRIC_MAX_STEPS];
    size_t length;
    enum unit unit;
    bool names_its_unit; /* it was written with its "_ns" */
    bool is_counter;     /* of the program's own naming */
    /* For a bare name that is taken for a counter: what to say if there is none such. */
    const char *if_absent;
};

/* Looks `text` up in one shape. Returns NULL, or a sentence on what is wrong. */
const char *metric_parse_in(struct pool *pool, const char *text, const struct shape *root,
                            struct metric *metric);

enum metric_scope {
    METRIC_OF_JOB, /* in a run, or else in the profile around it */
    METRIC_OF_REGION,
};

/* The same for a rule, where a name that the shapes lack may be a counter's. */
const char *metric_parse(struct pool *pool, const char *text, enum metric_scope scope,
                         struct metric *metric);

#endif
