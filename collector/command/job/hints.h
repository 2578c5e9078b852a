/* Hints for launchers that drop LD_PRELOAD (docker, ssh, mpirun): the flags that pass it on. */
#ifndef COMMAND_JOB_HINTS_H
#define COMMAND_JOB_HINTS_H

#include "command/job/setup.h"

/* Lines to show, of const char *. None where the command needs nothing, or has it already. */
struct list launcher_hints(struct pool *pool, char *const *command, const struct setup *setup);

/* Whether the command starts processes on other hosts. */
bool launcher_is_remote(struct pool *pool, char *const *command);

#endif
