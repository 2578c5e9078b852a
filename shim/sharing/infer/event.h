/* What a thread did, with its times: the input of phase inference. */
#ifndef SHIM_SHARING_INFER_EVENT_H
#define SHIM_SHARING_INFER_EVENT_H

#include <stddef.h>

#include "record/sharing.h"

struct lock_file;

enum event_kind {
    EVENT_WON,        /* an attempt on a lock succeeded */
    EVENT_LOST,       /* an attempt failed */
    EVENT_ADOPT,      /* it now holds a lock that a child took, or its own process before an exec */
    EVENT_TAKEN_OVER, /* a child flock(1) makes the next attempt, and counts it and the op */
    EVENT_LOOKED,     /* a child held the lock only to look, which may be a failed try */
    EVENT_TIMED_OUT,  /* a child's `flock -w` gave up: the op passes back to its script */
    EVENT_RELEASE,
    EVENT_READ,
    EVENT_WRITE,
    EVENT_SYNC,
    EVENT_CLOSE,
    EVENT_RENAME,
    EVENT_QUERY,
    EVENT_SLEEP,
    EVENT_BREAK, /* ends a pending ledger access: at a C API call, or the process's end */
    EVENT_END,   /* the thread ends */
};

enum event_flag {
    EVENT_INFERRED = 1 << 0,  /* the call itself was not seen */
    EVENT_MUTED = 1 << 1,     /* inside a phase marked with the C API: counts as no phase or op */
    EVENT_COUNTED = 1 << 2,   /* its phase has been counted elsewhere */
    EVENT_CONTENDED = 1 << 3, /* the attempt had to wait for another holder */
    EVENT_BY_CHILD = 1 << 4,  /* a child process reported it */
    EVENT_AWAITS_CHILD = 1 << 5, /* a sleep after finding that a child still runs */
    EVENT_NAMED_LEDGER = 1 << 6,
    EVENT_LATE = 1 << 7,    /* a child's report, read only after more GPU work by this thread */
    EVENT_TOO_BIG = 1 << 8, /* the file being closed is too big to be a ledger */
    EVENT_FAILED = 1 << 9,  /* the write, sync, close or rename failed */
};

/* What a VRAM query answered. Zeroes where that is not known. */
struct vram_reading {
    uint32_t gpu; /* its gpu_key */
    uint64_t free_bytes;
    uint64_t total_bytes;
};

/* Hashes of a base name, and of its part before the first dot. Neither is 0. */
struct file_key {
    uint32_t name;
    uint32_t stem;
};

struct sharing_event {
    enum event_kind kind;
    unsigned flags;
    uint64_t start_ns;
    uint64_t end_ns;
    /* How many earlier events of the same kind a trial merged into this one, and their time. */
    uint64_t folded;
    uint64_t folded_ns;
    uint64_t first_ns; /* the start of the first of those */
    /* Running counts of GPU calls. A change between two events means GPU work in between. */
    uint64_t thread_gpu_calls;
    uint64_t process_gpu_calls;
    struct file_key file; /* the lock file, the file accessed, or a rename's new name */
    uint32_t old_name;
    uint32_t hold; /* tells the holds of a process apart; never 0 */
    struct lock_file *lock;
    struct record_claim claim;
    struct vram_reading reading;
};

static inline uint64_t ns_between(uint64_t start_ns, uint64_t end_ns)
{
    return end_ns > start_ns ? end_ns - start_ns : 0;
}

static inline bool event_is_file_access(const struct sharing_event *event)
{
    return event->kind >= EVENT_READ && event->kind <= EVENT_RENAME;
}

#endif
