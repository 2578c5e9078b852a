/*
 * Passes a thread's events to inference, through a trial (infer/trial.h) while their lock is
 * undecided, and keeps the thread's record_waiter up to date.
 */
#ifndef SHIM_SHARING_LOCKS_FEED_H
#define SHIM_SHARING_LOCKS_FEED_H

#include "sharing/locks/actor.h"

extern const struct infer_sink feed_sink;

/*
 * Creates the record, the thread's record_waiter, and the thread buffer through which the actor is
 * retired when the thread ends. False if it cannot.
 */
bool feed_start_recording(struct actor *actor);

/* Fills in the rest of `event`, and infers from it. */
void feed_event(struct actor *actor, struct sharing_event *event);

/* The same for an attempt on, or the release of, a lock that is not known to be a GPU lock. */
void feed_undecided(struct actor *actor, struct sharing_event *event);

/*
 * Shows in the record that the thread enters a call that may block, so that a hang is visible. The
 * next event clears that, as does CALL_NONE.
 */
void feed_announce(struct actor *actor, enum waiter_call call, struct lock_file *lock,
                   const struct record_claim *claim);

/* If a blocking call was announced and never returned, counts it as lost at `now_ns`. */
void feed_interrupted_call(struct actor *actor, uint64_t now_ns);

/*
 * The thread makes a pipe, perhaps to run nvidia-smi. Saves the count of GPU calls, to stand for
 * the count at the child's query if its note is read only after more GPU work (EVENT_LATE).
 */
void feed_expect_child(struct actor *actor);

#endif
