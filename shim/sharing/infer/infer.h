/*
 * Infers the six phases, ops and waits from one thread's events. Pure: it reads no clock and makes
 * no call but to its sink. It keeps no history, so its totals are exact however long it runs.
 */
#ifndef SHIM_SHARING_INFER_INFER_H
#define SHIM_SHARING_INFER_INFER_H

#include "sharing/infer/event.h"

/* A longer gap after a reading is work, not parsing. */
#define INFER_PARSE_NS UINT64_C(100000000)
/* A longer hold covers a job, not a look at the ledger. */
#define INFER_BRIEF_NS UINT64_C(5000000000)

enum { INFER_MAX_SECTIONS = 16, INFER_MAX_FILES = 16 };

/* What happened during a hold that used the ledger. */
struct ledger_hold {
    uint64_t held_ns;
    uint64_t slept_ns;
    bool had_gpu_work;
};

struct infer_sink {
    void (*phase)(void *context, enum sharing_phase phase, uint64_t count, uint64_t total_ns,
                  bool inferred);
    /* Negative when ops that were counted turn out to be parts of one. */
    void (*ops)(void *context, int64_t change);
    void (*span)(void *context, struct lock_file *lock, const struct record_span *span);
    void (*ledger_hold)(void *context, struct lock_file *lock, const struct ledger_hold *hold);
};

struct infer_op {
    uint64_t start_ns;
    uint64_t tries;
    uint64_t polls;
    uint64_t poll_ns; /* the longest time between two tries */
    bool counted;
};

struct infer_section {
    uint32_t hold;
    uint32_t stem;
    uint64_t start_ns;
    uint64_t gpu_calls;
    uint64_t slept_ns;
    struct infer_op op;
    bool read_ledger;
    bool wrote_ledger;
    bool read_other;
    bool wrote_other;
    bool queried;
};

/* The reading or writing that is going on. */
struct infer_access {
    enum sharing_phase phase;
    uint32_t name; /* 0 for none */
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t gpu_calls;
    bool is_ledger;
    bool closed;
    bool muted;
};

/* A file that was read under a lock. Once it is rewritten there, those readings count. */
struct infer_file {
    uint32_t name;
    uint32_t read_in_hold;
    uint64_t readings;
    uint64_t total_ns;
    bool is_ledger;
};

struct infer_sleeps {
    uint64_t count;
    uint64_t total_ns;
};

/* The op whose last try has failed, or may have. */
struct infer_wait {
    enum waiter_state state;
    bool under_lock; /* the try was a lock section */
    bool by_child;
    struct infer_op op;
    uint64_t last_try_ns;
    uint64_t last_event_ns;
    uint64_t thread_gpu_calls;
    uint64_t process_gpu_calls;
    uint64_t burst_ops;           /* queries just before it, with no sleep between */
    struct infer_sleeps sleeps;   /* they become polls if another try follows */
    struct infer_sleeps doubtful; /* likewise, unless they were spent waiting for that try */
    struct lock_file *lock;
    struct record_span span; /* the tries on `lock`; SPAN_NONE once it has gone to the sink */
};

/* Set `sink` and `context`; all else starts as zeroes. */
struct inference {
    const struct infer_sink *sink;
    void *context;
    uint64_t frontier_ns; /* the end of the latest phase */
    struct infer_wait wait;
    struct infer_access access;
    unsigned depth;
    unsigned next_file;
    struct infer_section sections[INFER_MAX_SECTIONS];
    struct infer_file files[INFER_MAX_FILES];
};

void infer(struct inference *state, const struct sharing_event *event);

/* Whether sleeps and file accesses mean nothing now. */
static inline bool infer_is_idle(const struct inference *state)
{
    return state->depth == 0 && state->wait.state == WAITER_IDLE;
}

/* Whether a file could be the ledger. Late in a hold that covers a job, a new one cannot. */
bool infer_cares_for(const struct inference *state, struct file_key file, uint64_t now_ns);

/* The ledger's half of the module, for infer.c. */
void infer_file_access(struct inference *state, const struct sharing_event *event);
void infer_finish_access(struct inference *state, const struct sharing_event *next);

/* The part of a stretch that no earlier phase has covered. Moves the frontier past it. */
static inline uint64_t infer_take_ns(struct inference *state, uint64_t start_ns, uint64_t end_ns)
{
    uint64_t ns = ns_between(start_ns > state->frontier_ns ? start_ns : state->frontier_ns, end_ns);
    if (end_ns > state->frontier_ns)
        state->frontier_ns = end_ns;
    return ns;
}

#endif
