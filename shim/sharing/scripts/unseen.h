/*
 * Locks that change hands where no hook sees it: by a raw system call, or in a child that shares
 * the descriptor, as with `flock 9`. The "lock:" line of the descriptor's fdinfo gives them away.
 */
#ifndef SHIM_SHARING_SCRIPTS_UNSEEN_H
#define SHIM_SHARING_SCRIPTS_UNSEEN_H

#include "sharing/locks/actor.h"

/* From now on, the thread's next few doings prompt a look at this file. */
void unseen_watch(struct actor *actor, struct open_file *file, int checks);

/* The program uses the file at `now_ns`. If it is locked, the gap before that was the attempt. */
void unseen_check(struct actor *actor, struct open_file *file, uint64_t now_ns);

/* The thread does something else at `now_ns`, perhaps under a lock on a file that it opened. */
void unseen_check_watched(struct actor *actor, uint64_t now_ns);

/* The thread has slept until now, which was no attempt. */
void unseen_skip_gap(struct actor *actor);

/* Whether a child could have locked or unlocked any descriptor. */
bool unseen_has_candidates(void);

/* A child has ended. */
void unseen_check_all(struct actor *actor);

/* Takes over the account of the lock on `fd`, if there is one, as held since `start_ns`. */
void unseen_adopt(struct actor *actor, int fd, uint64_t start_ns);

#endif
