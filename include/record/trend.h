/*
 * The record's entry for whether a kernel has become slower: docs/top.md.
 *
 * A spell starts with a sample of over twice the usual time, and lasts while such samples outweigh
 * the others. Its score is about their number. The usual time stands still meanwhile.
 */
#ifndef RECORD_TREND_H
#define RECORD_TREND_H

#include <stdbool.h>

#include "record/format.h"

/* One for each tally of a kernel or graph that has a few samples. */
struct record_cuda_trend {
    struct record_entry entry;
    uint32_t tally; /* its id */
    uint32_t usual_samples;
    float usual_ns;
    float recent_ns; /* a moving mean of all samples */

    uint32_t spell_samples; /* 0 outside a spell */
    float spell_ns;         /* their mean */
    float score;
    float peak_score;

    /* What is known of its habits. */
    float usual_peak_score;
    uint32_t slowdowns; /* of late, that have passed */

    /* CLOCK_MONOTONIC in ms, modulo 2^32. */
    uint32_t usual_since_ms;
    uint32_t spell_since_ms;
    uint32_t habit_seen_ms;
    uint32_t latest_ms;
};

/* Whether the spell is well beyond any that the kernel has by habit. */
static inline bool trend_is_slow(const struct record_cuda_trend *trend, uint32_t now_ms)
{
    enum { SHORTEST_MS = 200 };
    float doubt = 2.5F + 24 / (float)(trend->usual_samples + 1);
    return trend->spell_samples > 0 && trend->peak_score >= 2 * trend->usual_peak_score + doubt &&
           trend->spell_ns >= 2.5F * trend->usual_ns &&
           (int32_t)(now_ms - trend->spell_since_ms) >= SHORTEST_MS;
}

#endif
