/*
 * Call sites and live memory. Each record adds to the profile's backtraces, which are named all
 * at once when it is finished: that reads a library's symbols once, however many ranks loaded it.
 */
#ifndef REPORT_MERGE_SITES_SITES_H
#define REPORT_MERGE_SITES_SITES_H

#include "report/merge/region_tree.h"

/* Backtraces, and the memory that hangs on them. */
void merge_call_sites(struct profile *profile, const struct record *record,
                      const struct region_tree *tree, int64_t process);
void finish_call_sites(struct profile *profile, bool may_allocate);

#endif
