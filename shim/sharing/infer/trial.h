/*
 * A trial decides whether a lock of LOCK_CLASS_UNDECIDED is a GPU lock: it is if it is held briefly
 * with a VRAM query and no GPU work inside. That is known only at the release, so the thread's
 * events from its first try on are buffered, and passed to inference afterwards. Pure.
 */
#ifndef SHIM_SHARING_INFER_TRIAL_H
#define SHIM_SHARING_INFER_TRIAL_H

#include "sharing/infer/infer.h"

enum { TRIAL_MAX_EVENTS = 48 };

/* All zeroes is no trial. */
struct trial {
    struct lock_file *lock;
    uint32_t hold; /* the hold's id; 0 until the lock is taken */
    bool queried;
    uint64_t held_since_ns;
    uint64_t gpu_calls;
    unsigned count;
    struct sharing_event events[TRIAL_MAX_EVENTS];
};

/* Buffers an event. False if the trial has failed or is full: the caller must then end it. */
bool trial_keep(struct trial *trial, const struct sharing_event *event);

bool trial_succeeds(const struct trial *trial, const struct sharing_event *release);

/* Ends the trial and infers from its events: all for a GPU lock, else only queries and sleeps. */
void trial_replay(struct trial *trial, struct inference *inference, bool is_gpu_lock);

#endif
