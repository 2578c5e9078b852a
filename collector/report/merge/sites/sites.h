/*
 * Call sites and live memory. Each record adds raw backtraces to the profile. They are symbolised
 * together at the end, so a library's symbols are read once, however many ranks loaded it.
 */
#ifndef REPORT_MERGE_SITES_SITES_H
#define REPORT_MERGE_SITES_SITES_H

#include "report/merge/region_tree.h"

/* Adds the record's backtraces, and the device memory that each of them allocated. */
void merge_call_sites(struct profile *profile, const struct record *record,
                      const struct region_tree *tree, int64_t process);
void finish_call_sites(struct profile *profile, bool may_allocate);

#endif
