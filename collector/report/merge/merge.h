/* Records to a profile: add each record, then finish. */
#ifndef REPORT_MERGE_MERGE_H
#define REPORT_MERGE_MERGE_H

#include "report/merge/record.h"
#include "report/profile/profile.h"

/* Returns the id of the record's process. Afterwards the profile needs nothing of the record. */
int64_t merge_record(struct profile *profile, const struct record *record);

/*
 * Works out all that spans records, demangles, sorts and advises. May be run again, as it is on a
 * profile that was read from JSON and merged with another. `may_allocate` is false in a signal
 * handler.
 */
void merge_finish(struct profile *profile, bool may_allocate);

/* Each part of the profile reads its own entries, in this order. */
int64_t merge_process(struct profile *profile, const struct record *record);
void merge_cuda(struct profile *profile, const struct record *record, int64_t process);
void merge_sharing(struct profile *profile, const struct record *record, int64_t process);
void merge_regions(struct profile *profile, const struct record *record, int64_t process);
void merge_trace(struct profile *profile, const struct record *record, int64_t process);

/* Each part finishes, in this order. */
void finish_cuda(struct profile *profile, bool may_allocate);
void finish_sharing(struct profile *profile);
void finish_regions(struct profile *profile, bool may_allocate);
void finish_trace(struct profile *profile);
void finish_processes(struct profile *profile);

#endif
