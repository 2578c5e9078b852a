/*
 * A sign is an instant that a child writes straight into the waiter of the script that runs it
 * (struct record_children), so that the script's record is true while that child lasts. The script
 * says where its waiter is in a hidden file beside its notes.
 */
#ifndef SHIM_SHARING_SCRIPTS_SIGNS_H
#define SHIM_SHARING_SCRIPTS_SIGNS_H

#include <sys/types.h>

#include "sharing/locks/actor.h"

/* Lets children write to this thread's waiter. False if they can already, or cannot. */
bool signs_invite(struct actor *actor);
void signs_close(struct actor *actor);

void signs_sleep(struct actor *actor, pid_t script, uint64_t start_ns);

/* Tells the nearest ancestor that waits. Returns the inode of the lock that it awaits, or 0. */
uint64_t signs_try(struct actor *actor, uint64_t start_ns);
void signs_withdraw_try(struct actor *actor);

/* Tells every ancestor that has a waiter: this process has taken the GPU. */
void signs_work(struct actor *actor);

void signs_after_fork(void);

#endif
