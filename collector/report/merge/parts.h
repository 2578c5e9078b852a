/* What merge.c asks of each part of the profile. */
#ifndef REPORT_MERGE_PARTS_H
#define REPORT_MERGE_PARTS_H

#include "report/merge/record.h"
#include "report/profile/profile.h"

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
