/*
 * Detects locks that are taken or released where no hook sees it: by a raw system call, or in a
 * child that shares the descriptor, as with `flock 9`. The "lock:" line of the descriptor's
 * fdinfo gives them away.
 *
 * A thread that opens a likely lock file watches it: it checks the fdinfo at its next few hooked
 * calls. The gap is the time from when the file was last known unlocked to the check that finds it
 * locked, and stands for the attempt.
 */
#ifndef SHIM_SHARING_SCRIPTS_UNSEEN_H
#define SHIM_SHARING_SCRIPTS_UNSEEN_H

#include "sharing/locks/actor.h"

/* Starts watching the file. The watch ends when `checks` checks have found it unlocked. */
void unseen_watch(struct actor *actor, struct open_file *file, int checks);

/* The program uses the file at `now_ns`. If it is locked, the gap before that was the attempt. */
void unseen_check(struct actor *actor, struct open_file *file, uint64_t now_ns);

/*
 * Checks every file that the thread watches, since the call at `now_ns` may be under its lock; and
 * that no raw system call has closed a lock that it holds.
 */
void unseen_check_watched(struct actor *actor, uint64_t now_ns);

/* Restarts the gaps after a sleep, which must not count as part of an attempt. */
void unseen_skip_gap(struct actor *actor);

/* Whether a child could have locked or unlocked any descriptor. */
bool unseen_has_candidates(void);

/* After a child has ended: finds the locks that it took or released on shared descriptors. */
void unseen_check_all(struct actor *actor);

/* Records the lock on `fd`, if there is one, as this process's hold since `start_ns`. */
void unseen_adopt(struct actor *actor, int fd, uint64_t start_ns);

#endif
