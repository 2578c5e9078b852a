/*
 * The hidden files beside the records, through which a family of processes talks. Each belongs to
 * one process, which removes it when it ends. That of a killed one is swept up by the user's next.
 */
#ifndef SHIM_SHARING_SCRIPTS_HIDDEN_FILES_H
#define SHIM_SHARING_SCRIPTS_HIDDEN_FILES_H

#include <sys/types.h>

#include "sharing/locks/actor.h"

/* Opens each such file, and says whose it is. */
struct file_owner {
    uint32_t magic;
    int32_t pid;
    uint64_t place;         /* the host and pid namespace */
    uint64_t start_jiffies; /* since pids are reused */
    uint64_t written_ns;
};

enum { FILE_OWNER_MAGIC = 0x4e6f7403 };

/* False if there is no such process. */
bool hidden_file_owner(struct actor *actor, pid_t pid, struct file_owner *owner);

bool hidden_file_exists(struct actor *actor, pid_t pid, const char *suffix);

/* Returns a descriptor, or a negative number. */
int hidden_file_open(struct actor *actor, pid_t pid, const char *suffix, int flags);

/* Removes one of this process's. */
void hidden_file_remove(struct actor *actor, const char *suffix);

/* Removes this user's files whose processes are gone. */
void hidden_files_sweep(struct actor *actor);

#endif
