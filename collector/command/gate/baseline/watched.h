/* The watched figures: those that are compared with a baseline by default, with no rule needed. */
#ifndef COMMAND_GATE_BASELINE_WATCHED_H
#define COMMAND_GATE_BASELINE_WATCHED_H

#include "command/gate/rules/metric.h"

/* What a figure belongs to. */
enum scope { SCOPE_JOB, SCOPE_KERNEL, SCOPE_GRAPH, SCOPE_REGION, SCOPE_COUNTER, SCOPE_COUNT };

/* How a figure is judged. */
enum role {
    ROLE_COUNT,  /* a count or size, of which more is worse */
    ROLE_DEVICE, /* time on the GPU */
    ROLE_WALL,   /* the job's wall time */
    ROLE_WINDOW, /* how long its window was open */
    ROLE_IDLE,   /* the GPU's idle time */
    ROLE_HOST,   /* host time in some calls, or in a region */
    ROLE_SHOWN,  /* for `diff` alone: it depends on other tenants, or more may be better */
    ROLE_AID,    /* neither judged nor shown: it helps to judge another */
};

struct watched {
    const char *name; /* a metric of the scope's shape; NULL ends a list */
    enum role role;
};

struct scope_spec {
    const char *name;
    const struct shape *shape;
    const struct watched *watched;
};

extern const struct scope_spec scope_specs[SCOPE_COUNT];

#endif
