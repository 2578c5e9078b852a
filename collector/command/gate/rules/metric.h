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
    bool is_counter;     /* it is one of the program's own counters */
    /*
     * Set if an unknown name was assumed to be a counter: the error to give
     * if no counter has it.
     */
    const char *if_absent;
};

/* Looks `text` up in one shape. Returns NULL, or a sentence on what is wrong. */
const char *metric_parse_in(struct pool *pool, const char *text, const struct shape *root,
                            struct metric *metric);

enum metric_scope {
    METRIC_OF_JOB, /* in a run, or else in the profile around it */
    METRIC_OF_REGION,
};

/* As metric_parse_in, for a rule. A name that no shape has is taken for a program's counter. */
const char *metric_parse(struct pool *pool, const char *text, enum metric_scope scope,
                         struct metric *metric);

#endif
