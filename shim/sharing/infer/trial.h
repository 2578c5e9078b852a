/*
 * A lock whose name says nothing is a GPU lock if it is held briefly with a VRAM query inside. That
 * is known only at its release, so the events since the first try are kept back until then. Pure.
 */
#ifndef SHIM_SHARING_INFER_TRIAL_H
#define SHIM_SHARING_INFER_TRIAL_H

#include "sharing/infer/infer.h"

enum { TRIAL_MAX_EVENTS = 48 };

/* All zeroes is no trial. */
struct trial {
    struct lock_file *lock;
    uint32_t hold; /* 0 while it has only failed tries */
    bool queried;
    uint64_t held_since_ns;
    uint64_t gpu_calls;
    unsigned count;
    struct sharing_event events[TRIAL_MAX_EVENTS];
};

/* Keeps an event back. False if the trial cannot go on: it has to be dropped. */
bool trial_keep(struct trial *trial, const struct sharing_event *event);

bool trial_succeeds(const struct trial *trial, const struct sharing_event *release);

/* Ends the trial and passes its events on: all of them, or just the queries and sleeps. */
void trial_replay(struct trial *trial, struct inference *inference, bool is_gpu_lock);

#endif
