/* Lists of stretches of time. */
#ifndef COMMAND_USAGE_STRETCHES_H
#define COMMAND_USAGE_STRETCHES_H

#include "base/list.h"

struct usage_stretch {
    int64_t start_epoch_ns;
    int64_t end_epoch_ns;
    double weight;
};

static inline int64_t overlap_ns(const struct usage_stretch *stretch, int64_t from_ns,
                                 int64_t until_ns)
{
    int64_t start_ns = stretch->start_epoch_ns > from_ns ? stretch->start_epoch_ns : from_ns;
    int64_t end_ns = stretch->end_epoch_ns < until_ns ? stretch->end_epoch_ns : until_ns;
    return end_ns > start_ns ? end_ns - start_ns : 0;
}

void stretches_add(struct pool *pool, struct list *stretches, int64_t start_epoch_ns,
                   int64_t end_epoch_ns, double weight);

/* Sorts them, and joins those that touch. Their weights are lost. */
void stretches_join(struct pool *pool, struct list *stretches);

/* At most `most` stretches, each for a run of these, which are in order. Weights add up. */
struct list stretches_thinned(struct pool *pool, const struct list *stretches, size_t most);

/* Their parts in a range, with as much of their weights. */
struct list stretches_within(struct pool *pool, const struct list *stretches, int64_t from_ns,
                             int64_t until_ns);

/* Of stretches in order and apart: the first that ends after an instant, and what they cover. */
size_t stretches_first_after(const struct list *stretches, int64_t epoch_ns);
int64_t stretches_overlap_ns(const struct list *stretches, int64_t from_ns, int64_t until_ns);

#endif
