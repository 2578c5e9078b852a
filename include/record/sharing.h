/*
 * The record's entries on sharing the GPU: phases, locks, holds and waits. docs/sharing.md defines
 * op, hold, try, ledger and GPU lock. Instants are CLOCK_MONOTONIC. Counters change atomically.
 */
#ifndef RECORD_SHARING_H
#define RECORD_SHARING_H

#include <stddef.h>

#include "record/locks.h"
#include "record/sightings.h"
#include "record/waits.h"

enum {
    RECORD_SHARING_TOTALS = RECORD_SHARING_BASE,
    RECORD_LOCK,
    RECORD_OTHER_LOCK,
    RECORD_SHARING_LOG,
    RECORD_HOLD,
    RECORD_WAITER,
    RECORD_SIGHTINGS,
    RECORD_MEMORY_SIGHTINGS,
};

/* In the order of the report's phase table, and of the C API's constants. */
enum sharing_phase {
    PHASE_LOCK_ACQ,
    PHASE_LEDGER_RD,
    PHASE_VRAM_QRY,
    PHASE_LEDGER_WR,
    PHASE_LOCK_REL,
    PHASE_WAIT_POLL,
    PHASE_COUNT,
};

struct record_sharing_totals {
    struct record_entry entry;
    int64_t ops;            /* can be negative: a script subtracts ops that a child counts */
    uint64_t spans;         /* spans ever logged, overwritten ones included */
    uint64_t abandoned_ops; /* waits that were given up; those still open are in record_waiter */
    uint64_t inferred[PHASE_COUNT];
    struct record_duration phases[PHASE_COUNT];
    uint64_t room_wait_ns; /* in every SPAN_ROOM ever logged */
    uint64_t vram_wait_ns; /* and every SPAN_VRAM */
};

enum span_kind {
    SPAN_NONE,
    SPAN_HOLD,
    SPAN_BLOCKED, /* a wait inside a lock call */
    SPAN_POLLED,  /* a wait made of repeated tries */
    /* Whole ops that were given up, by what they waited for. */
    SPAN_ABANDONED_LOCK,
    SPAN_ABANDONED_ROOM,
    /* Waits for memory. A thread's waits never overlap: one for a lock interrupts these. */
    SPAN_ROOM,
    SPAN_VRAM,
    SPAN_ABANDONED_VRAM,
};

/* A span is a hold, a wait or an abandoned op that has ended. */
struct record_span {
    uint32_t kind; /* enum span_kind; cleared first and stored last, with release order */
    int32_t tid;
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t tries;   /* for a hold, 1 if it rewrote the ledger and else 0 */
    uint64_t poll_ns; /* the longest time between two tries */
    union {
        struct record_claim claim;
        struct record_want want; /* for SPAN_ROOM and SPAN_VRAM */
    };
};

_Static_assert(sizeof(struct record_want) == sizeof(struct record_claim), "a span's size is fixed");
_Static_assert(offsetof(struct record_want, path) == offsetof(struct record_claim, path),
               "a span has its lock's name in one place");

enum { SHARING_LOG_PAGE_SPANS = 128, SHARING_LOG_PAGES = 256 };

/* A page of the log, which is a ring of spans: when it is full, the oldest are overwritten. */
struct record_sharing_log {
    struct record_entry entry;
    struct record_span spans[SHARING_LOG_PAGE_SPANS];
};

#endif
