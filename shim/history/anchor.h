/*
 * Instants as curves have them. The cycle counter's rate is good for a short time only, so it is
 * counted from an anchor: a recent reading of both clocks. All of this needs an open record.
 */
#ifndef SHIM_HISTORY_ANCHOR_H
#define SHIM_HISTORY_ANCHOR_H

#include "core/clock.h"
#include "record/history.h"

enum { ANCHOR_LIFE_NS = 100 * 1000 * 1000 };

/* For an instant on CLOCK_MONOTONIC. */
int64_t history_instant_ns(uint64_t ns);

/* Takes a new reading, unless the anchor is still good at `now_ticks`. */
void anchor_renew(struct record_anchor *anchor, uint64_t now_ticks);

/* An earlier instant than the anchor's is taken for that. */
static inline int64_t anchor_instant_ns(const struct record_anchor *anchor, uint64_t ticks)
{
    return anchor->ns + (int64_t)clock_elapsed_ns(anchor->ticks, ticks);
}

#endif
