/* The scene's GPUs, from the records and from NVML, and the processes that only NVML shows. */
#ifndef COMMAND_CLI_TOP_GPUS_H
#define COMMAND_CLI_TOP_GPUS_H

#include "command/cli/top/driver.h"
#include "command/cli/top/scene.h"

/* `answer` and `before` may be NULL. `own_pids`, of pid_t, have records. */
void gpus_find(struct top_scene *scene, const struct top_scene *before,
               const struct driver_answer *answer, const struct list *own_pids);

/* Once each process has its state. */
void gpus_add_up(struct top_scene *scene, const struct top_scene *before);

#endif
