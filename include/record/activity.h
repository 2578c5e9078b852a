/*
 * The record's entries for how a process kept its devices busy, and for the gaps in between.
 * docs/device-time.md describes the method.
 */
#ifndef RECORD_ACTIVITY_H
#define RECORD_ACTIVITY_H

#include <stdbool.h>

#include "record/cuda.h"

/* One process's use of one device, over all its streams. */
struct record_cuda_activity {
    struct record_entry entry;
    int32_t ordinal;
    uint32_t unused;
    uint64_t span_ns;
    uint64_t idle_ns;              /* as the timeline places it: the sum of the device's gaps */
    struct record_estimate hidden; /* busy time that samples show to lie within idle_ns */
    double disturbed_ns;           /* the part of hidden.doubt_ns that is due to short kernels */
    uint64_t collective_ns;        /* the time of NCCL's kernels, added up */
};

/* Idle time behind untimed launches, in which one of them may have run long. */
struct record_slack {
    double ns;
    uint64_t stretches; /* that have any */
    uint64_t samples;   /* of any work */
};

/*
 * The busy time that may have escaped all samples and all ends of stretches. Each end is a probe,
 * so with 95% confidence that is under three stretches' slack. It is less where such stretches are
 * few beside the samples, none of which ran long.
 */
static inline double record_unseen_ns(const struct record_slack *slack)
{
    uint64_t probes = slack->stretches > slack->samples ? slack->stretches : slack->samples;
    return probes ? 3 * slack->ns / (double)probes : 0;
}

/*
 * A stretch is a stream's timeline between two events. This holds what the process's stretches
 * measured and no single tally could be given.
 */
struct record_cuda_stretches {
    struct record_entry entry;
    struct record_estimate mixed; /* measured less forecast, where several tallies had launches */
    double surprise_ns;           /* the part of it that has suspects, without regard to sign */
    struct record_slack slack;
    /* Submissions that were lost from a log, and the bounds on their time. */
    uint64_t lost;
    uint64_t unbounded_losses;
    double lost_least_ns;
    double lost_most_ns;
};

/* What the host did in a gap. */
enum gap_cause {
    GAP_LAUNCH, /* it was submitting work, but too slowly */
    GAP_SYNC,   /* it had waited for the device, and then went on at once */
    GAP_HOST,   /* it was away for GAP_LONG_NS or more */
    GAP_CAUSES,
};

/* A pause of a thread is at least the first, and brief if it is under the second. */
enum { GAP_LONG_NS = 200 * 1000, BRIEF_PAUSE_NS = 1000 * 1000 };

/* A wait that follows a pause and returns at once is part of the pause: it held nothing up. */
static inline bool wait_is_in_pause(double away_ns, double wait_ns)
{
    return away_ns >= GAP_LONG_NS && wait_ns < GAP_LONG_NS / 2.0;
}

/* Such waits cut a pause into parts. It is said to start at the call before its longest. */
struct pause_parts {
    double cut_ns; /* from the start of the pause to the latest such wait */
    double longest_ns;
    uint32_t longest_stack;
};

/* A part that began at `stack` has ended, `away_ns` into the pause. Returns the pause's start. */
static inline uint32_t pause_part_ends(struct pause_parts *parts, uint32_t stack, double away_ns)
{
    if (away_ns - parts->cut_ns >= parts->longest_ns) {
        parts->longest_ns = away_ns - parts->cut_ns;
        parts->longest_stack = stack;
    }
    parts->cut_ns = away_ns;
    return parts->longest_stack;
}

/* The idle time of one device between two call sites. */
struct record_cuda_gap {
    struct record_entry entry;
    int32_t ordinal;
    uint32_t from_stack; /* a record_stack's id: the last submission or wait; 0 if not known */
    uint32_t to_stack;   /* the submission that ended the gap; 0 if not known */
    uint16_t cause;      /* enum gap_cause */
    uint16_t next;       /* enum tally_kind of that submission */
    uint64_t count;
    uint64_t idle_ns;
    uint64_t longest_ns;
};

#endif
