/* The record's entries on lock files and on the holds in progress. See record/sharing.h. */
#ifndef RECORD_LOCKS_H
#define RECORD_LOCKS_H

#include <stdbool.h>

#include "record/duration.h"
#include "record/format.h"

/* Why a lock counts as a GPU lock, or why not. */
enum lock_class {
    LOCK_CLASS_UNDECIDED, /* nothing has shown it to be a GPU lock so far */
    LOCK_CLASS_NOISE,     /* known to be unrelated, such as SQLite's or a cache's */
    LOCK_CLASS_VARIABLE,  /* GPUPROF_LOCKS or GPUPROF_LEDGER names it */
    LOCK_CLASS_NAME,      /* its name, or its folder's, mentions the GPU */
    LOCK_CLASS_QUERY,     /* it was held briefly around a VRAM query */
};

struct record_lock {
    struct record_entry entry;
    uint32_t path;  /* name id */
    uint32_t class; /* enum lock_class */
    uint64_t attempts;
    uint64_t waits;
    uint64_t wait_ns;
    uint64_t renamed_over;
    uint64_t ledger_holds; /* holds during which the ledger was read or written; of those: */
    uint64_t gpu_work_holds;
    uint64_t gpu_work_hold_ns;
    uint64_t sleep_holds;
    uint64_t sleep_ns;
    struct record_duration holds;
    uint64_t failed_writes; /* of the ledger */
    uint64_t replaced;      /* holds at whose end the path no longer named the locked file */
};

enum { RECORD_FILE_VIEW = RECORD_SHARING_BASE + 0x41 };

/* Processes with the same mount namespace and root find the same file at a path. */
struct record_file_view {
    struct record_entry entry;
    uint64_t id; /* made of those two; never 0 */
};

struct record_other_lock {
    struct record_entry entry;
    uint32_t path; /* name id; 0 for the sum of the locks that did not fit the shim's table */
    uint32_t class;
    uint64_t attempts;
    uint64_t total_ns;
    uint64_t polled_ns; /* between a failed try and the next */
};

/* A lock that is released reaches its next holder within this time. */
#define HANDOVER_NS INT64_C(50000000)

/* Two holds that overlap for less than this are never said to have been held at once. */
#define SHORTEST_OVERLAP_NS INT64_C(5000000)

enum claim_family { CLAIM_FLOCK, CLAIM_POSIX, CLAIM_OFD };

#define CLAIM_NO_END UINT64_MAX

/* A claim is what a lock call asks for: a byte range of a file, shared or exclusive. */
struct record_claim {
    uint64_t device;
    uint64_t inode;
    uint64_t first_byte;
    uint64_t last_byte;
    uint32_t path;  /* name id */
    uint8_t family; /* enum claim_family */
    uint8_t shared;
    uint8_t converts; /* it converts a lock that the process holds, which cannot block it */
    uint8_t unused;
};

static inline bool claims_overlap(const struct record_claim *a, const struct record_claim *b)
{
    return a->device == b->device && a->inode == b->inode &&
           (a->family == CLAIM_FLOCK) == (b->family == CLAIM_FLOCK) &&
           a->first_byte <= b->last_byte && b->first_byte <= a->last_byte;
}

static inline bool claims_conflict(const struct record_claim *a, const struct record_claim *b)
{
    return claims_overlap(a, b) && !(a->shared && b->shared);
}

enum hold_state {
    HOLD_FREE,
    HOLD_HELD,      /* the process's end releases it */
    HOLD_INHERITED, /* the parent has the same open file, so the lock outlives this process */
    HOLD_HANDED_ON, /* kept through an exec; the new program goes on recording it */
    HOLD_KEPT,      /* kept through an exec, after which nothing is known of it */
    HOLD_UNCOUNTED, /* released by the process's end, outside the profiling window */
};

/* A GPU lock that is held now. */
struct record_hold {
    struct record_entry entry;
    uint32_t state; /* enum hold_state; stored last, with release order */
    int32_t tid;
    uint64_t start_ns;
    struct record_claim claim;
    /* Set by `gpuprof run`, to time a close that no hook sees. Void unless after `start_ns`. */
    uint64_t seen_ns; /* when the process last had the lock */
    uint64_t gone_ns; /* when it first had not */
    int32_t fd;       /* where to look first */
    int32_t locker;   /* the pid that the kernel listed for the lock at `seen_ns` */
};

#endif
