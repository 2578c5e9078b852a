/*
 * Infers the phases of docs/sharing.md from one thread's events, and what each hold was used for.
 * Ops, polls and waits are left to the state machine of base/waits/, which it feeds. Pure: it reads
 * no clock, and calls only its sink, the callbacks that take the results. It keeps no history, so
 * its totals are exact however long it runs.
 */
#ifndef SHIM_SHARING_INFER_INFER_H
#define SHIM_SHARING_INFER_INFER_H

#include "base/waits/waiter.h"
#include "sharing/infer/event.h"

/* A gap of up to this after reading the ledger counts as parsing it; a longer one is other work. */
#define INFER_PARSE_NS UINT64_C(100000000)
/* A hold longer than this guards a whole job, and is not just a check of the ledger. */
#define INFER_BRIEF_NS UINT64_C(5000000000)

enum { INFER_MAX_SECTIONS = 16, INFER_MAX_FILES = 16 };

/* What happened during a hold that used the ledger. */
struct ledger_hold {
    uint64_t held_ns;
    uint64_t slept_ns;
    uint64_t failed_writes;
    bool had_gpu_work;
};

struct infer_sink {
    void (*phase)(void *context, enum sharing_phase phase, uint64_t count, uint64_t total_ns,
                  bool inferred);
    void (*ledger_hold)(void *context, struct lock_file *lock, const struct ledger_hold *hold);
};

/* A section is a critical section: one hold, and what the thread that took it did meanwhile. */
struct infer_section {
    uint32_t hold;
    uint32_t stem;
    uint64_t inode;
    uint64_t start_ns;
    uint64_t gpu_calls;
    uint64_t slept_ns;
    uint64_t failed_writes; /* of the ledger */
    bool read_ledger;
    bool wrote_ledger;
    bool read_other;
    bool wrote_other;
    bool queried;
};

/* The file access in progress: a run of reads, or of writes, on one file. */
struct infer_access {
    enum sharing_phase phase;
    uint32_t name; /* 0 for none */
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t gpu_calls;
    bool is_ledger;
    bool closed;
    bool failed;
    bool muted;
};

/*
 * A file that was read under a lock, and may be a ledger. Its readings are saved up, and count as
 * ledger_rd once a hold both reads and rewrites it.
 */
struct infer_file {
    uint32_t name;
    uint32_t read_in_hold;
    uint64_t readings;
    uint64_t total_ns;
    bool is_ledger;
};

/* Set `sink` and `context`, and those of `waiter`; all else starts as zeroes. */
struct inference {
    const struct infer_sink *sink;
    void *context;
    uint64_t frontier_ns; /* the end of the latest phase, before which no later one may start */
    struct waiter waiter;
    bool has_reserved; /* the hold that was released last rewrote the ledger */
    struct infer_access access;
    unsigned depth;
    unsigned next_file;
    struct infer_section sections[INFER_MAX_SECTIONS];
    struct infer_file files[INFER_MAX_FILES];
};

void infer(struct inference *state, const struct sharing_event *event);

/* Whether the thread neither holds nor waits, so that sleeps and file accesses can be ignored. */
static inline bool infer_is_idle(const struct inference *state)
{
    return state->depth == 0 && state->waiter.now.state == WAITER_IDLE;
}

/* Whether a file could be the ledger. After INFER_BRIEF_NS of a hold, only a known one can. */
bool infer_cares_for(const struct inference *state, struct file_key file, uint64_t now_ns);

/* Internal: ledger.c defines these for infer.c. */
void infer_file_access(struct inference *state, const struct sharing_event *event);
void infer_finish_access(struct inference *state, const struct sharing_event *next);

/* Returns the part of an interval that lies after `frontier_ns`, and advances that to its end. */
static inline uint64_t infer_take_ns(struct inference *state, uint64_t start_ns, uint64_t end_ns)
{
    uint64_t ns = ns_between(start_ns > state->frontier_ns ? start_ns : state->frontier_ns, end_ns);
    if (end_ns > state->frontier_ns)
        state->frontier_ns = end_ns;
    return ns;
}

#endif
