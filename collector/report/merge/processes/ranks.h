/* Groups the ranks of each launched job by their state, and finds the missing and the odd ones. */
#ifndef REPORT_MERGE_PROCESSES_RANKS_H
#define REPORT_MERGE_PROCESSES_RANKS_H

#include "report/profile/profile.h"

/* Replaces `profile->job.worlds`. */
void group_ranks(struct profile *profile);

#endif
