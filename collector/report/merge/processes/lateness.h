/* Finds the ranks that hold the others up in each step. */
#ifndef REPORT_MERGE_PROCESSES_LATENESS_H
#define REPORT_MERGE_PROCESSES_LATENESS_H

#include "report/profile/processes.h"

/* `ranks` has a process for each, in the order of their numbers. NULL if none is late. */
struct profile_lateness *find_late_ranks(struct pool *pool, const struct list *ranks);

#endif
