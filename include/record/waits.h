/* The record's entry on a thread's op in progress. docs/waits.md gives the rules that change it. */
#ifndef RECORD_WAITS_H
#define RECORD_WAITS_H

#include "record/locks.h"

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

/* What VRAM queries answered. All zeroes where that is not known. */
struct record_answer {
    uint32_t gpus[WANT_MAX_GPUS];
    uint64_t free_bytes;   /* summed over the GPUs */
    uint64_t total_bytes;  /* of the GPU that others had filled most */
    uint64_t others_bytes; /* what they had of it */
};

enum waiter_state {
    WAITER_IDLE,
    WAITER_BUSY,     /* its last try found the lock taken */
    WAITER_REFUSED,  /* its last hold only read the ledger or queried VRAM */
    WAITER_QUERIED,  /* its last try was a VRAM query; whether that found enough is unknown */
    WAITER_HOLDING,  /* it has won a lock, and may yet give it back */
    WAITER_RETURNED, /* it gave back a lock unused, while another was busy */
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
    CALL_GONE, /* the thread ended at `call_start_ns`, and left its op to be judged */
};

enum waiter_flag {
    WAITER_LOOKS_AGAIN = 1 << 0, /* it has slept after a look for memory, and tried again */
    WAITER_NEEDS_MANY = 1 << 1,  /* it gives locks back unless it gets them all */
    WAITER_NEW_ROUND = 1 << 2,   /* no try has failed since its last sleep */
    WAITER_ASKED = 1 << 3,       /* it has queried VRAM since its last try on a lock, */
    WAITER_ASKED_AND_SLEPT = 1 << 4,
    WAITER_SAW_EMPTY = 1 << 5, /* it polled on after finding the GPUs empty */
    WAITER_UNREAD = 1 << 6,    /* the last answer was printed, and not read by the script */
    WAITER_OUTSIDE = 1 << 7,   /* the last try was outside the profiling window */
    WAITER_WATCHES = 1 << 8,   /* it has been seen to watch. Only this flag outlasts an op */
    WAITER_ASIDE = 1 << 9,     /* a side thread or watcher that has had no child since its query */
};

struct record_sleeps {
    uint64_t count;
    uint64_t total_ns;
};

enum { WAITER_SLEEP_LENGTHS = 12 };

/* /proc gives a process's start in ticks, so `works_ns` can be this much too early. */
#define CHILD_START_TICK_NS UINT64_C(10000000)

/* What a script's children write into its waiter, since it hears from them only when they end. */
struct record_children {
    uint64_t sleeps_ns; /* when the latest sleep(1) began */
    uint64_t tries_ns;  /* when a flock(1) began the attempt that continues the op */
    uint64_t works_ns;  /* when the latest child that has taken the GPU was started */
};

/*
 * The state of one thread's machine (base/waits/waiter.h), kept up to date so that a hung or killed
 * job shows its wait.
 */
struct record_waiter {
    struct record_entry entry;
    uint32_t state; /* enum waiter_state */
    uint32_t call;  /* enum waiter_call */
    int32_t tid;
    uint8_t by_children; /* its last try was made by a child process */
    uint8_t op_counted;  /* record_sharing_totals.ops includes this op */
    uint16_t flags;      /* enum waiter_flag */
    uint64_t op_start_ns;
    uint64_t span_start_ns; /* start of the wait that is not in the log yet; or 0 */
    uint64_t last_try_ns;
    uint64_t last_event_ns; /* the end of that try, or of a sleep since */
    uint64_t tries;
    uint64_t polls;
    uint64_t poll_ns;   /* the longest time between two rounds of tries */
    uint64_t gpu_calls; /* the process's count of GPU calls at the last try */
    struct record_claim claim;

    /* The machine does not write these. */
    uint64_t call_start_ns;
    struct record_claim call_claim;
    uint64_t seen_blocked_ns; /* set by `gpuprof run`: when /proc/locks last had it blocked */
    struct record_children children;
    uint64_t allocations;  /* of device memory, by this thread */
    uint64_t peak_bytes;   /* the process's device memory at its highest since the last try; or 0 */
    uint32_t thread_index; /* of its record_thread, plus 1; 0 in records that end before this */
    uint32_t was_try;      /* the process was one try of its script's, and may exit with an error */

    /* The rest of the machine's state. */
    uint64_t script_inode; /* of the lock for which its script has counted a wait already */
    uint32_t span_kind;    /* enum span_kind */
    uint32_t wins;         /* the locks that this op holds */
    uint64_t span_tries;
    uint64_t spare_ops;          /* counted apart, but part of this op if it proves to be a wait */
    uint64_t round_sleeps;       /* the most sleeps between two tries */
    struct record_sleeps sleeps; /* since the last try: polls if another follows */
    struct record_sleeps tail;   /* the first of those: polls if it gives up */
    uint64_t tail_end_ns;
    struct record_sleeps unproven[WAITER_SLEEP_LENGTHS]; /* between VRAM queries, by length */
    uint64_t thread_work;                                /* these three as of the last try */
    uint64_t live_bytes;
    uint64_t child_works_ns;
    struct record_answer answer; /* of the last round, but with the GPUs of all */
    uint64_t earlier_free_bytes; /* in the round before it */
};

/* Whether the thread waits for room or VRAM, or may prove to. */
static inline bool waiter_may_want_memory(const struct record_waiter *waiter, uint64_t now_ns)
{
    bool is_asleep =
        waiter->call == CALL_SLEEPING || waiter->children.sleeps_ns > waiter->last_event_ns;
    bool has_looked = waiter->state == WAITER_REFUSED || waiter->state == WAITER_QUERIED;
    return (has_looked || (waiter->state != WAITER_IDLE && (waiter->flags & WAITER_LOOKS_AGAIN))) &&
           (is_asleep || ((waiter->polls || waiter->sleeps.count) &&
                          now_ns < waiter->last_event_ns + waiter_patience_ns(waiter->state)));
}

#endif
