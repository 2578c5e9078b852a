/* What a kernel or a graph did, as evidence of which one it is where names do not tell. */
#ifndef COMMAND_GATE_BASELINE_MATCHING_FIGURES_H
#define COMMAND_GATE_BASELINE_MATCHING_FIGURES_H

#include "command/gate/baseline/changes.h"

/* One side of a subject, or one run of it. */
struct figures {
    struct subject *subject;
    double launches;          /* direct and replayed: the median */
    double time_ns;           /* the median device time, or 0 if there is none */
    double least_ns, most_ns; /* how far noise alone may take that */
};

struct figures *figures_of(struct pool *pool, struct subject *subject, int side);
struct figures *figures_in_run(struct pool *pool, struct subject *subject, int side, size_t run);

/* Whether the two differ by no more than noise. */
bool figures_agree(const struct figures *one, const struct figures *other);

/* For list_sort: by launches, then by time. */
int figures_order(const void *left, const void *right);

/*
 * Whether the same figures go by different names in different columns. A column is a list of struct
 * figures, with the same subjects in each. They do if sorting each column leaves less than `share`
 * of the differences between them. It sorts them.
 */
bool figures_are_shuffled(struct pool *pool, struct list *columns, size_t count, double share);

#endif
