/* The phases and the ops of a profile. */
#ifndef REPORT_MERGE_SHARING_OPS_H
#define REPORT_MERGE_SHARING_OPS_H

#include "report/merge/sharing/sharing.h"

void sharing_merge_totals(struct sharing_merge *merge, const struct record_sharing_totals *totals);

/* `span` has the op's times, tries and last lock. */
struct profile_unfinished_op *sharing_add_unfinished(struct sharing_merge *merge,
                                                     const struct record_span *span,
                                                     const char *waiting_for);

/* Accounts for the waits that were still going on when the record ended. */
void sharing_merge_open_waits(struct sharing_merge *merge);

/* Before the waits have their holders: settles the ops that have a `doubt`. */
void sharing_join_ops(struct profile *profile);

/* Once the waits have their holders. */
void sharing_finish_ops(struct profile *profile, struct pool *scratch);

#endif
