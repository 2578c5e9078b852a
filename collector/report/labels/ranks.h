/* Sets of ranks, as lists of struct profile_rank_range, and how they read. */
#ifndef REPORT_LABELS_RANKS_H
#define REPORT_LABELS_RANKS_H

#include "report/profile/processes.h"

/* Adds ranks that are above all those in `ranges`. */
void rank_ranges_add(struct pool *pool, struct list *ranges, int64_t first, int64_t last);

/* "rank 3", "ranks 0-2, 4"; NULL for none. A long list ends with how many more there are. */
const char *rank_ranges_label(struct pool *pool, const struct list *ranges);

#endif
