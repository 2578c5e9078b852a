/* What may be shown of a command that is somebody else's. */
#ifndef COMMAND_RECORDS_COMMANDS_H
#define COMMAND_RECORDS_COMMANDS_H

#include "report/profile/profile.h"

/* Of const char *: the words as docs/secrets.md masks them, where no path exists. */
struct list command_masked(struct pool *pool, const struct list *command);

/*
 * The name by which its user knows the process's job: train.py, and not python or flock. It rests
 * on that process alone, so that it stays the same as others come and go. Never NULL.
 */
const char *command_job_name(struct pool *pool, const struct profile_process *process,
                             bool is_masked);

#endif
