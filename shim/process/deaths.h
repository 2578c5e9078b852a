/*
 * Notes which signal killed a child. Only the parent learns that, so the parent writes it into the
 * child's record file. A report can then tell a crash from a worker that its job stopped.
 */
#ifndef SHIM_PROCESS_DEATHS_H
#define SHIM_PROCESS_DEATHS_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

/*
 * For the hooks of wait and its kin, with what the call gave. `status` and `info` may be NULL.
 * Each returns whether there was a death to note.
 */
bool deaths_note_status(pid_t child, const int *status);
bool deaths_note_info(const siginfo_t *info);

#endif
