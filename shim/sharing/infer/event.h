/* What a thread did, with its times: the input of phase inference. */
#ifndef SHIM_SHARING_INFER_EVENT_H
#define SHIM_SHARING_INFER_EVENT_H

#include <stddef.h>

#include "base/waits/event.h"

struct lock_file;

enum event_kind {
    EVENT_WON,   /* an attempt on a lock succeeded */
    EVENT_LOST,  /* an attempt failed */
    EVENT_ADOPT, /* it now holds a lock that a child took, or its own process before an exec */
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
    EVENT_INFERRED = 1 << 0, /* the call itself was not seen */
    EVENT_NAMED_LEDGER = 1 << 1,
    EVENT_TOO_BIG = 1 << 2,   /* the file being closed is too big to be a ledger */
    EVENT_FAILED = 1 << 3,    /* the write, sync, close or rename failed */
    EVENT_TEMPORARY = 1 << 4, /* the file that failed has a temporary name */
    EVENT_LATE = 1 << 5,      /* a child's report, read only after more GPU work by this thread */

    /* These go on to the state machine, as its own flags. */
    EVENT_WAIT_SHIFT = 8,
    EVENT_CONTENDED = WAIT_BLOCKED << EVENT_WAIT_SHIFT,
    EVENT_MUTED = WAIT_MUTED << EVENT_WAIT_SHIFT, /* inside a phase marked with the C API */
    EVENT_OUTSIDE = WAIT_OUTSIDE << EVENT_WAIT_SHIFT,
    EVENT_COUNTED = WAIT_COUNTED << EVENT_WAIT_SHIFT, /* and so has its phase */
    EVENT_RESUMES = WAIT_RESUMES << EVENT_WAIT_SHIFT,
    EVENT_BY_CHILD = WAIT_BY_CHILD << EVENT_WAIT_SHIFT,
    EVENT_UNREAD = WAIT_UNREAD << EVENT_WAIT_SHIFT,
    EVENT_ASIDE = WAIT_ASIDE << EVENT_WAIT_SHIFT,
    EVENT_MONITOR = WAIT_MONITOR << EVENT_WAIT_SHIFT,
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
    uint64_t first_ns;         /* the start of the first of those */
    uint64_t thread_gpu_calls; /* a change between two events means GPU work in between */
    struct gpu_use use;
    struct file_key file; /* the lock file, the file accessed, or a rename's new name */
    uint32_t old_name;
    uint32_t hold; /* tells the holds of a process apart; never 0 */
    struct lock_file *lock;
    struct record_claim claim;
    struct record_answer answer;
    enum hold_use hold_use; /* of a child's hold */
};

static inline bool event_is_file_access(const struct sharing_event *event)
{
    return event->kind >= EVENT_READ && event->kind <= EVENT_RENAME;
}

#endif
