/* The input of the state machine of docs/waits.md. */
#ifndef BASE_WAITS_EVENT_H
#define BASE_WAITS_EVENT_H

#include "base/numbers.h"
#include "record/sharing.h"

enum wait_event_kind { WAIT_LOST, WAIT_WON, WAIT_RELEASE, WAIT_QUERY, WAIT_SLEEP, WAIT_END };

enum wait_flag {
    WAIT_BLOCKED = 1 << 0, /* the attempt waited for another holder */
    WAIT_MUTED = 1 << 1,   /* it counts as no op or poll */
    WAIT_OUTSIDE = 1 << 2, /* outside the profiling window */
    WAIT_COUNTED = 1 << 3, /* whoever made this try has counted an op for it */
    WAIT_IN_HOLD = 1 << 4, /* it belongs to a hold that has its op already */
    WAIT_RESUMES = 1 << 5, /* it follows a child's attempt, of which the script may not know */
    WAIT_BY_CHILD = 1 << 6,
    WAIT_UNREAD = 1 << 7,  /* a query whose answer was only printed */
    WAIT_MONITOR = 1 << 8, /* by a program that is known to watch, or keeps an eye on a child */
    WAIT_ASIDE = 1 << 9,   /* a query by another thread than the main one */
};

/* What a hold was used for. */
enum hold_use { USE_WORK, USE_RESERVED, USE_NOTHING, USE_READ_LEDGER, USE_QUERIED };

enum wait_ending {
    ENDING_QUIET,   /* the thread ended or fell silent, or the process exited with 0 */
    ENDING_FAILED,  /* the process exited with an error */
    ENDING_STOPPED, /* it exited on a signal that it had caught */
    ENDING_CUT,     /* it was killed, or the record is read while it runs */
    ENDING_EXEC,
};

/* Read at each event. A change since the last try is GPU work in between. */
struct gpu_use {
    uint64_t thread_work; /* the thread's GPU calls and allocations */
    uint64_t process_calls;
    uint64_t live_bytes;
    uint64_t peak_bytes; /* as in record_waiter */
    struct record_children children;
};

struct wait_event {
    enum wait_event_kind kind;
    unsigned flags;
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t count;    /* of tries or sleeps that it stands for */
    uint64_t slept_ns; /* in those sleeps */
    unsigned holds;    /* how many locks the thread had before it */
    enum hold_use hold_use;
    enum wait_ending ending;
    void *lock; /* only handed back to the sink */
    struct record_claim claim;
    struct record_answer answer;
    struct gpu_use use;
};

/* Tries that are closer than this, with no sleep between them, are one round. */
#define WAIT_ROUND_NS UINT64_C(250000000)

#endif
