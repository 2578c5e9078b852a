/* Pairs up the figures of the baseline and of the new runs, for `check`, `compare` and `diff`. */
#ifndef COMMAND_GATE_BASELINE_CHANGES_H
#define COMMAND_GATE_BASELINE_CHANGES_H

#include "command/gate/baseline/watched.h"
#include "command/gate/identity/names.h"
#include "command/gate/side.h"
#include "command/gate/stats.h"

/*
 * A subject is a thing that has figures: the job, or a kernel, graph, region or counter. A family
 * of kernels or regions whose members changed is one subject.
 */
struct subject {
    enum scope scope;
    const char *key;       /* matches it between the two sides */
    const char *label;     /* as a rule would name it, but not quoted */
    const char *kernel;    /* of a kernel: its name without return type and parameters */
    const char *demangled; /* and with them */
    const char *root;      /* of a region: the outermost name in its path */
    bool is_root;
    const struct profile_graph *graph; /* of a graph: its row in the first run that has it */
    bool present[SIDES];               /* in any run */
    struct change *changes; /* one for each figure that scope_specs lists for its scope */
    size_t change_count;

    bool *in_run[SIDES];             /* whether each run has it */
    struct kernel_identity identity; /* of a kernel */
    struct list path;                /* of a region: of const char *, never empty */
    bool is_per_call;                /* of a region: its counts are divided by its calls */
};

/* One figure of one subject, in every run of both sides, whether or not it differs. */
struct change {
    const struct subject *subject;
    const struct watched *watched;
    enum unit unit;
    /* A value for each run; NAN where not measured. An absent subject's counts are 0. */
    struct sample runs[SIDES];
    /* Only for a region's counts: as `runs`, without what other threads did meanwhile. */
    struct sample own[SIDES];
    bool is_level; /* a peak: that of several subjects is the largest, not the sum */
};

/* The subjects of both sides, of struct subject. The job comes first. */
struct list changes_between(struct pool *pool, const struct side sides[SIDES]);

/* The subject's change for the figure called `name`, such as "launches"; or NULL. */
struct change *subject_change(const struct subject *subject, const char *name);

/* As a rule would name it: "kernel[gemm].launches". */
const char *change_name(struct pool *pool, const struct change *change);

/* The same for JSON and JUnit, with a kernel's name: its label depends on the other kernels. */
const char *change_metric(struct pool *pool, const struct change *change);

/* The change's values on one side, without the runs that lack one. */
struct sample change_measured(struct pool *pool, const struct change *change, int side);

/* The median of change_measured, or NAN if it is empty. */
double change_median(struct pool *pool, const struct change *change, int side);

/* The new median of the figure called `name`, minus the old one. */
double subject_rise(struct pool *pool, const struct subject *subject, const char *name);

#endif
