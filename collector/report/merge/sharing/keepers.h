/*
 * Joins each hold to what children did with it (record/keepers.h). It stays one hold: its length
 * is corrected, and the time after its taker let go is a span of the process that kept it.
 */
#ifndef REPORT_MERGE_SHARING_KEEPERS_H
#define REPORT_MERGE_SHARING_KEEPERS_H

#include "report/merge/sharing/sharing.h"

void keepers_merge(struct sharing_merge *merge);

/* Empties the locks' `keepers`. */
void keepers_join(struct profile *profile, struct pool *scratch);

#endif
