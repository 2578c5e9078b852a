/* Groups a job's ranks by their state, and finds the odd ones. */
#ifndef REPORT_MERGE_PROCESSES_RANK_GROUPS_H
#define REPORT_MERGE_PROCESSES_RANK_GROUPS_H

#include "report/profile/processes.h"

static inline int64_t process_launches(const struct profile_process *process)
{
    return process->launches > 0 ? process->launches : 0;
}

/* Sets the world's `groups` and `odd_label`. Each of `processes` represents one rank. */
void add_rank_groups(struct pool *pool, struct profile_world *world, const struct list *processes);

#endif
