/*
 * Decides whether a process that may be waiting has a record file (core/looks.h), for now or for
 * good: one that polls VRAM, or has opened a GPU lock's file and may be in a raw lock call.
 */
#ifndef SHIM_SHARING_LOCKS_POLLERS_H
#define SHIM_SHARING_LOCKS_POLLERS_H

#include "base/waits/evidence.h"
#include "sharing/locks/actor.h"

/* After each change of the thread's state, and as it enters a call. */
void pollers_update(struct actor *actor, enum waiter_call call);

/* Some polling has ended with this verdict. */
void pollers_judged(enum poll_verdict verdict);

/* Whether any polling so far has looked like a wait. */
bool pollers_have_seemed_to_wait(void);

void pollers_process_ends(struct actor *actor, enum record_end how);
void pollers_after_fork(void);

#endif
