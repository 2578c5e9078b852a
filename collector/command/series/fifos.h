/* Named pipes in a command. The program opens those itself, so they cannot be replayed. */
#ifndef COMMAND_SERIES_FIFOS_H
#define COMMAND_SERIES_FIFOS_H

#include "base/pool.h"

/*
 * The path of one that would give its input to the first run alone; or NULL. Not such are one that
 * the command or `reset` names again, and so can fill, and one that has a reader, which takes the
 * program's output. That is held open from now on, so that its reader stays for all runs.
 */
const char *fifo_read_once(struct pool *pool, char *const *command, const char *reset);

#endif
