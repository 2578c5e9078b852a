/*
 * The record's entries for what a process did over time: docs/history.md.
 *
 * A curve is a pair of running totals. Whenever it crosses a boundary of a tier's steps, the totals
 * at that boundary go into the tier's ring as a knot. Every knot is a point of the same curve, so
 * one that is lost, torn or overwritten costs detail, and never changes a sum.
 *
 * Instants are CLOCK_REALTIME as the record's clock gives it, so they never step back.
 */
#ifndef RECORD_HISTORY_H
#define RECORD_HISTORY_H

#include <string.h>

#include "record/format.h"

enum { RECORD_CURVE = RECORD_HISTORY_BASE, RECORD_KNOTS };

/* By what the two totals are. */
enum curve_kind {
    CURVE_CALLS,  /* launches, and syncs */
    CURVE_BUSY,   /* busy ns, and those of them under a GPU lock */
    CURVE_MEMORY, /* ns with a level, and the level in bytes times those ns */
    CURVE_WAITS,  /* ns */
    CURVE_BLIND,  /* as memory, with a level of 1 while work may run that is not measured */
    CURVE_KINDS,
};

enum { CURVE_TOTALS = 2, CURVE_TIERS = 5, CURVE_PAGE_KNOTS = 16, CURVE_MOST_KNOTS = 368 };

#define CURVE_SECOND_NS INT64_C(1000000000)

/* Time in which nothing happens takes no knots, so a ring covers at least so many steps. */
static const struct curve_tier {
    int64_t step_ns;
    uint32_t knots;
} curve_tiers[CURVE_TIERS] = {
    {CURVE_SECOND_NS, CURVE_MOST_KNOTS}, /* 6 minutes */
    {CURVE_SECOND_NS * 60, 128},         /* 2 hours */
    {CURVE_SECOND_NS * 900, 160},        /* 40 hours */
    {CURVE_SECOND_NS * 3600 * 6, 128},   /* 32 days */
    {CURVE_SECOND_NS * 86400 * 8, 64},   /* 17 months */
};

/* The cycle counter at one recent instant. */
struct record_anchor {
    uint64_t ticks;
    int64_t ns;
};

struct record_curve {
    struct record_entry entry;
    uint32_t id;      /* from 1 */
    uint32_t kind;    /* enum curve_kind */
    int32_t ordinal;  /* of its device; -1 if that is not known */
    uint32_t gpu_key; /* for waits: that of the one GPU which they wanted, or 0 */
    double totals[CURVE_TOTALS];
    int64_t first_ns; /* 0 while it is empty */
    int64_t last_ns;
    uint64_t level;      /* since last_ns; for calls, whether the process has a GPU lock */
    uint64_t peak;       /* since the finest tier's latest knot */
    uint64_t whole_peak; /* since first_ns */

    uint64_t origin_epoch_ns;    /* the header's, which a reader may correct */
    struct record_anchor anchor; /* for calls, a thread that polls the device keeps it fresh */

    /*
     * For calls. Quick launches reach a curve late. While `thread` is not 0, it is one more than
     * the index of a record_thread whose gpu_calls, less `other_calls`, are the launches by now.
     */
    uint64_t other_calls; /* modulo 2^64: a graph is one call, and many launches */
    uint32_t thread;
    uint32_t is_before_reset; /* 1 until a reset zeroes it, and leaves all else */
};

/* The curve stood at `totals` from one instant to the other. */
struct record_knot {
    int64_t from_ns;
    int64_t to_ns;
    double totals[CURVE_TOTALS];
    uint64_t peak;   /* since the tier's knot before */
    uint32_t number; /* in its tier, from 1; its place in the ring is that less 1 */
    uint32_t check;  /* knot_check */
};

/* A page of a tier's ring. */
struct record_knots {
    struct record_entry entry;
    uint32_t curve; /* its id */
    uint32_t tier;
    struct record_knot knots[CURVE_PAGE_KNOTS];
};

/* Tells a whole knot from one that was being written when it was read, or its process killed. */
static inline uint32_t knot_check(const struct record_knot *knot)
{
    uint64_t words[5], hash = knot->number;
    memcpy(words, knot, sizeof words);
    for (unsigned i = 0; i < 5; i++) {
        hash = (hash ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return (uint32_t)hash;
}

#endif
