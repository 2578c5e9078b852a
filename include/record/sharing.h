/*
 * The record's entries on sharing the GPU: phases, locks, holds and waits. docs/sharing.md defines
 * op, hold, try, ledger and GPU lock. Instants are CLOCK_MONOTONIC. Counters change atomically.
 */
#ifndef RECORD_SHARING_H
#define RECORD_SHARING_H

#include <stddef.h>

#include "record/locks.h"
#include "record/sightings.h"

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
};

enum { WANT_MAX_GPUS = 8 };

/* What a wait for memory is about. */
struct record_want {
    uint32_t gpus[WANT_MAX_GPUS]; /* gpu_key of each GPU that it asked about; none if not known */
    uint32_t path;                /* name id of the lock that it tried under; 0 for none */
    uint32_t unused;
};

/* Stands for a GPU in every process. `uuid` is its text, as in "GPU-8f6c...". Never 0. */
static inline uint32_t gpu_key(const char *uuid)
{
    uint32_t hash = UINT32_C(2166136261);
    for (; *uuid; uuid++)
        hash = (hash ^ (uint8_t)*uuid) * UINT32_C(16777619);
    return hash | 1;
}

/* A span is a hold, a wait or an abandoned op that has ended. */
struct record_span {
    uint32_t kind; /* enum span_kind; cleared first and stored last, with release order */
    int32_t tid;
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t tries;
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

enum waiter_state {
    WAITER_IDLE,
    WAITER_BUSY,    /* its last try found the lock taken */
    WAITER_REFUSED, /* its last hold read the ledger and wrote nothing: there was no room */
    WAITER_QUERIED, /* its last try was a VRAM query; whether that found enough is unknown */
};

/* A thread that neither tries nor sleeps for this long has stopped waiting. */
static inline uint64_t waiter_patience_ns(enum waiter_state state)
{
    return (state == WAITER_QUERIED ? 2 : 10) * UINT64_C(1000000000);
}

enum waiter_call {
    CALL_NONE,
    CALL_BLOCKING,  /* in a lock call that waits */
    CALL_SUSPECTED, /* it opened a lock file, and may be blocked in a raw system call */
    CALL_SLEEPING,
};

/* One thread's op in progress, kept up to date so that a hung or killed job shows its wait. */
struct record_waiter {
    struct record_entry entry;
    uint32_t state; /* enum waiter_state */
    uint32_t call;  /* enum waiter_call */
    int32_t tid;
    uint8_t by_children; /* its tries were made by child processes */
    uint8_t op_counted;  /* record_sharing_totals.ops includes this op */
    uint16_t unused;
    uint64_t op_start_ns;
    uint64_t span_start_ns; /* start of the wait for `claim`, which is not in the log yet; or 0 */
    uint64_t last_try_ns;
    uint64_t last_event_ns; /* the end of that try, or of a sleep since */
    uint64_t tries;
    uint64_t polls;
    uint64_t poll_ns;
    uint64_t gpu_calls; /* the process's count of GPU calls at the last try */
    struct record_claim claim;
    uint64_t call_start_ns;
    struct record_claim call_claim;
    uint64_t seen_blocked_ns; /* set by `gpuprof run`: when /proc/locks last had it blocked */
    struct record_want want;
};

#endif
