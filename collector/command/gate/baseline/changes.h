/* Lines up two sides: each count, size and time of the job, a kernel, a graph or a region. */
#ifndef COMMAND_GATE_BASELINE_CHANGES_H
#define COMMAND_GATE_BASELINE_CHANGES_H

#include "command/gate/baseline/watched.h"
#include "command/gate/side.h"
#include "command/gate/stats.h"

/* The job, or one of its kernels, graphs or regions. */
struct subject {
    enum scope scope;
    const char *key;   /* what it is known by on both sides */
    const char *label; /* as a rule would name it, but not quoted */
    const char *root;  /* of a region: the outermost name in its path */
    bool is_root;
    bool present[SIDES];    /* in any run */
    struct change *changes; /* one for each that its scope watches */
    size_t change_count;
};

struct change {
    const struct subject *subject;
    const struct watched *watched;
    enum unit unit;
    /* A value for each run; NAN where not measured. An absent subject's counts are 0. */
    struct sample runs[SIDES];
    /* Of a region's counts alone: the same, without what other threads did meanwhile. */
    struct sample own[SIDES];
};

/* Of struct subject, the job first. */
struct list changes_between(struct pool *pool, const struct side sides[SIDES]);

/* The subject's change with this watched name, or NULL. */
struct change *subject_change(const struct subject *subject, const char *name);

/* As a rule would name it: "kernel[gemm].launches". */
const char *change_name(struct pool *pool, const struct change *change);

/* Without the runs that lack a value. */
struct sample change_measured(struct pool *pool, const struct change *change, int side);

/* The median of those, or NAN. */
double change_median(struct pool *pool, const struct change *change, int side);

/* From the old median of a watched figure to the new one. */
double subject_rise(struct pool *pool, const struct subject *subject, const char *name);

#endif
