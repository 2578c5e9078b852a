/* The kernels that run now, with their time now against their usual time. */
#ifndef COMMAND_CLI_TOP_KERNELS_H
#define COMMAND_CLI_TOP_KERNELS_H

#include "command/cli/top/scene.h"
#include "report/labels/name_sums.h"
#include "report/merge/record.h"

/* Sets the process's `tallies` and `backlog_s`. `shift_s` moves the record's times to ours. */
void tallies_read(struct top_process *process, struct pool *pool, const struct record *record,
                  double shift_s);

/* Keeps the labels from look to look, since demangling is costly. All zeroes is a start. */
struct kernel_labels {
    struct pool pool;
    struct name_sums by_name; /* each with its struct profile_kernel */
};

/* Sets the scene's `kernels`, and each process's `slow`. `before` may be NULL. */
void kernels_find(struct top_scene *scene, const struct top_scene *before,
                  struct kernel_labels *labels);

#endif
