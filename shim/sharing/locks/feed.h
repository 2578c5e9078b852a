/* Takes a thread's events to inference, by way of a trial if need be, and on to the record. */
#ifndef SHIM_SHARING_LOCKS_FEED_H
#define SHIM_SHARING_LOCKS_FEED_H

#include "sharing/locks/actor.h"

extern const struct infer_sink feed_sink;

/* Opens the record, and the thread buffer that tells of the end of the thread. May fail. */
bool feed_start_recording(struct actor *actor);

/* Fills in the rest of `event`, and infers from it. */
void feed_event(struct actor *actor, struct sharing_event *event);

/* The same for an attempt on, or the release of, a lock that is undecided. */
void feed_undecided(struct actor *actor, struct sharing_event *event);

/* Shows in the record that a call begins which may last; until the next event or CALL_NONE. */
void feed_announce(struct actor *actor, enum waiter_call call, struct lock_file *lock,
                   const struct record_claim *claim);

/* If a blocking call was announced and never returned, counts it as lost at `now_ns`. */
void feed_interrupted_call(struct actor *actor, uint64_t now_ns);

/* The thread may be starting a child, and hear of its query only after more GPU work. */
void feed_expect_child(struct actor *actor);

#endif
