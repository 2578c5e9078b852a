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

/* Whether two descriptors' lines can be those of one lock, on one open file. */
static inline bool proc_same_lock(const struct lock_line *a, const struct lock_line *b)
{
    return a->pid == b->pid && a->claim.family == b->claim.family &&
           a->claim.shared == b->claim.shared && claims_overlap(&a->claim, &b->claim);
}

/* Whether descriptor `fd` of process `pid` has the lock that `own` describes. */
bool proc_fd_shares(struct actor *actor, pid_t pid, int fd, const struct lock_line *own);

/* The descriptor on which it has that lock, or -1. */
int proc_find_shared(struct actor *actor, pid_t pid, const struct lock_line *own);

/* A walk over the numbers in a folder of /proc, in rising order. */
struct proc_walk {
    int folder;
    unsigned at;
    unsigned length;
    uint64_t entries[48];
};

/* The pids from `first` on, and perhaps lower ones. */
void proc_walk_pids(struct proc_walk *walk, pid_t first);
void proc_walk_fds(struct proc_walk *walk, pid_t pid);
/* -1 after the last. */
int proc_walk_next(struct proc_walk *walk);
void proc_walk_end(struct proc_walk *walk);

/* The pid that was given out last in this namespace, or 0 if that is not known. */
pid_t proc_last_pid(void);

struct thread_usage proc_thread_usage(void);
uint64_t proc_thread_switches(void);

bool proc_stat(struct actor *actor, pid_t pid, struct stat_line *stat);

#endif
