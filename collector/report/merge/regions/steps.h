/* Gives a process the figures of its own step, which the job's regions only have as sums. */
#ifndef REPORT_MERGE_REGIONS_STEPS_H
#define REPORT_MERGE_REGIONS_STEPS_H

#include "report/merge/region_tree.h"

/* The tree's figures must be complete. */
void merge_step(struct profile *profile, const struct record *record,
                const struct region_tree *tree, struct profile_process *process);

#endif
