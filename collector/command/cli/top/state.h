/* How busy each process is now and has been, and for how long it has been idle. */
#ifndef COMMAND_CLI_TOP_STATE_H
#define COMMAND_CLI_TOP_STATE_H

#include "command/cli/top/scene.h"

/* Needs the process's GPUs and its slow kernel. `earlier` is itself at the last look, or NULL. */
void state_find(struct top_process *process, const struct top_process *earlier, double now_s);

/* Whether one of its kernels has become slow since then. */
bool has_slowed_since(const struct top_process *process, double since_s);

/* Its launches a second now; NAN if that is not known. */
double launch_rate(const struct top_process *process, const struct top_process *earlier);

#endif
