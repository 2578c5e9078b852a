/* Records to a profile: add each record, then call finish_profile. */
#ifndef REPORT_MERGE_MERGE_H
#define REPORT_MERGE_MERGE_H

#include "report/merge/record.h"
#include "report/profile/profile.h"

/* Returns the id of the record's process. Afterwards the profile needs nothing of the record. */
int64_t merge_record(struct profile *profile, const struct record *record);

/* Computes what depends on all records, demangles and sorts. Called through finish_profile. */
void merge_finish(struct profile *profile, bool may_allocate);

#endif
