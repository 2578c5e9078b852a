/*
 * Passes a thread's events to inference, through a trial (infer/trial.h) while their lock is
 * undecided, and keeps the thread's record_waiter up to date.
 */
#ifndef SHIM_SHARING_LOCKS_FEED_H
#define SHIM_SHARING_LOCKS_FEED_H

#include "sharing/locks/actor.h"

/* Directs the results of a new actor's inference to the record. */
void feed_connect(struct actor *actor);

/*
 * Creates the record, the thread's record_waiter, and the thread buffer through which the actor is
 * retired when the thread ends. False if it cannot.
 */
bool feed_start_recording(struct actor *actor);

/* Fills in the rest of `event`, and infers from it. */
void feed_event(struct actor *actor, struct sharing_event *event);

/* Counts VRAM queries and an op for each, ahead of an event that is EVENT_COUNTED. */
void feed_count_queries(struct actor *actor, uint64_t count, uint64_t total_ns);

/* As feed_event, for an attempt on or a release of a lock that is not known to be a GPU lock. */
void feed_undecided(struct actor *actor, struct sharing_event *event);

/*
 * Shows in the record that the thread enters a call that may block, so that a hang is visible. The
 * next event clears that, as does CALL_NONE.
 */
void feed_announce(struct actor *actor, enum waiter_call call, struct lock_file *lock,
                   const struct record_claim *claim);

/* Drops the op in progress, which the parent carries on. */
void feed_forget(struct actor *actor);

/* Whether the thread has polled VRAM, and nothing has shown yet whether that was a wait. */
bool feed_is_undecided(struct actor *actor);

/* The process's count of GPU calls. */
uint64_t feed_gpu_calls(void);

/* If a blocking call was announced and never returned, counts it as lost at `now_ns`. */
void feed_interrupted_call(struct actor *actor, uint64_t now_ns);

/* The thread starts or has reaped a child, whose GPU work may be what it polled for. */
void feed_own_child(struct actor *actor);

/*
 * The thread makes a pipe, perhaps to run nvidia-smi. Saves its use of the GPU so far, to stand for
 * that at the child's query if its note is read only after more GPU work (EVENT_LATE).
 */
void feed_expect_child(struct actor *actor);

#endif
