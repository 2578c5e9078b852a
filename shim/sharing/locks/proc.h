/* What the kernel can tell about descriptors, threads and other processes. */
#ifndef SHIM_SHARING_LOCKS_PROC_H
#define SHIM_SHARING_LOCKS_PROC_H

#include <sys/types.h>

#include "base/lock_line.h"
#include "base/stat_line.h"
#include "sharing/locks/actor.h"

/* The path of one of this process's descriptors, in the actor's scratch space; or NULL. */
const char *proc_fd_path(struct actor *actor, int fd);

/* The first lock held through descriptor `fd` of process `pid`; 0 means this process. */
bool proc_fd_lock(struct actor *actor, pid_t pid, int fd, struct lock_line *line);

struct thread_usage proc_thread_usage(void);
uint64_t proc_thread_switches(void);

bool proc_stat(struct actor *actor, pid_t pid, struct stat_line *stat);

#endif
