/*
 * A helper such as flock, timeout or `sh -c` tells the reader nothing by its own name. This finds
 * the job that it runs, or else the script that it serves.
 */
#ifndef REPORT_LABELS_HELPERS_H
#define REPORT_LABELS_HELPERS_H

#include "report/labels/name_sums.h"
#include "report/profile/profile.h"

/* Who started whom, as far as the profile has both. */
struct process_tree {
    struct name_sums by_pid;
    struct name_sums by_parent;
};

struct process_tree process_tree(struct pool *pool, const struct profile *profile);

bool process_is_helper(const struct profile_process *process);

/* Of const char *. The process's own command, unless it is a helper whose job is known. */
struct list job_command(const struct process_tree *tree, const struct profile_process *process);

#endif
