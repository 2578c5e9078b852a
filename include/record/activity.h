/*
 * The record's entries for how a process kept its devices busy, and for the gaps in between.
 * docs/device-time.md describes the method.
 */
#ifndef RECORD_ACTIVITY_H
#define RECORD_ACTIVITY_H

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

/* What the host did in a gap. */
enum gap_cause {
    GAP_LAUNCH, /* it was submitting work, but too slowly */
    GAP_SYNC,   /* it had waited for the device, and then went on at once */
    GAP_HOST,   /* it was away for GAP_LONG_NS or more */
    GAP_CAUSES,
};

enum { GAP_LONG_NS = 200 * 1000 };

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
};

#endif
