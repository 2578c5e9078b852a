/*
 * A thread's log of steps: a ring that it alone writes, and that any thread may replay under the
 * timeline's lock. A quick launch or transfer takes one entry, and every other step two.
 */
#ifndef SHIM_CUDA_TIMELINE_LOG_H
#define SHIM_CUDA_TIMELINE_LOG_H

#include <stddef.h>

#include "cuda/timeline/step.h"

enum { LOG_ENTRIES = 2048, LOG_KIND_SHIFT = 56 };

/* The second entry of a step. */
union log_detail {
    struct {
        uint32_t call_ns;
        uint32_t stack;
        float weight;
        uint16_t flags;
        uint16_t source; /* the queue that a barrier waits for; CUDA_QUEUES if it is not known */
    };
    struct {
        uint64_t queues; /* a bit for each */
        uint64_t count;
    } loss;
    uint64_t closed_ticks;
};

union log_entry {
    struct {
        /* A pointer that is aligned to 64 bytes, the queue, and the step's kind plus one or 0. */
        uint64_t word;
        uint64_t end_ticks;
    };
    union log_detail detail;
};

struct log_ring {
    union log_entry entries[LOG_ENTRIES];
    /* The replayer's own. */
    uint32_t tail; /* stored with release order */
    uint32_t limit;
    uint64_t losing; /* its log's lost_queues, in this replay */
    struct log_ring *next_busy;

    const struct log *log;
    struct log_ring *next; /* in the list of all rings, which only grows */
};

/* The writer's side. All zeroes sends the next launch down the general path. */
struct log {
    struct log_ring *ring;
    uint32_t head; /* stored with release order */
    uint32_t stop; /* quick launches may write up to here */
    uint64_t submitted_ticks;
    uint64_t patience_ticks; /* a launch this long after that takes the general path */
    /* Submissions that were not logged. The replayer reads the queues relaxed. */
    uint64_t lost;
    uint64_t lost_queues;
    bool is_patient; /* relaxed; `patience_ticks` has let brief pauses pass */
    bool is_hurried; /* see log.c */
    uint32_t paced_head;
    uint64_t paced_ticks;
    uint64_t lost_since_paced; /* less `lost` as it was then */
    uint64_t replayed_ticks;   /* when this thread last saw to a replay */
    /* The entries from `step_end` on are quick launches. Before them came this work, or 0. */
    uint32_t step_end;
    uint64_t work;
};

static inline uint32_t log_room(const struct log *log)
{
    return LOG_ENTRIES - (log->head - __atomic_load_n(&log->ring->tail, __ATOMIC_ACQUIRE));
}

static inline union log_entry *log_entry_at(struct log_ring *ring, uint32_t number)
{
    return &ring->entries[number % LOG_ENTRIES];
}

/* log_launch, at `stop`. */
void log_launch_at_stop(struct log *log, const struct record_cuda_tally *tally, unsigned queue);

static inline void log_lose(struct log *log, unsigned queue)
{
    log->lost++;
    log->stop = log->head;
    __atomic_store_n(&log->lost_queues, log->lost_queues | UINT64_C(1) << queue, __ATOMIC_RELAXED);
}

static inline void log_put(struct log *log, uint64_t word, uint64_t end_ticks)
{
    union log_entry *entry = log_entry_at(log->ring, log->head);
    entry->word = word;
    entry->end_ticks = end_ticks;
}

static inline void log_launch(struct log *log, const struct record_cuda_tally *tally,
                              unsigned queue, uint64_t end_ticks)
{
    log->submitted_ticks = end_ticks;
    if (__builtin_expect(log->head != log->stop, 1)) {
        log_put(log, (uintptr_t)tally | queue, end_ticks);
        __atomic_store_n(&log->head, log->head + 1, __ATOMIC_RELEASE);
    } else if (__builtin_expect(log->lost_queues >> queue & 1, 1)) {
        log->lost++;
    } else {
        log_launch_at_stop(log, tally, queue);
    }
}

/* Sets `is_hurried`, if enough has happened to tell. */
void log_check_pace(struct log *log, uint64_t now_ticks);

/* Moves `stop` on, and may have the next launch ask for a replay. False if nothing can be logged.
 */
bool log_extend(struct log *log);

/* False if there is no room. */
static inline bool log_step(struct log *log, enum step_kind kind, const void *subject,
                            unsigned queue, uint64_t end_ticks, union log_detail detail)
{
    if (log->stop - log->head < 2 && (log->lost || !log_extend(log)))
        return false;
    log_put(log, (uint64_t)(kind + 1) << LOG_KIND_SHIFT | (uintptr_t)subject | queue, end_ticks);
    log_entry_at(log->ring, log->head + 1)->detail = detail;
    __atomic_store_n(&log->head, log->head + 2, __ATOMIC_RELEASE);
    log->step_end = log->head;
    log->work = kind == STEP_WORK ? (uintptr_t)subject | queue : 0;
    return true;
}

/* The tally and queue of the latest step, as in an entry's word; 0 unless that step was work. */
static inline uint64_t log_latest_work(const struct log *log)
{
    if (log->lost)
        return 0;
    return log->head == log->step_end ? log->work : log_entry_at(log->ring, log->head - 1)->word;
}

static inline uint32_t log_call_ns(uint64_t ns)
{
    return ns < UINT32_MAX ? (uint32_t)ns : UINT32_MAX;
}

/* Gives the log its ring. False if there is no memory. */
bool log_open(struct log *log);

/* Writes down what was lost, so that the thread can log again. False if there is no room. */
bool log_resume(struct log *log);

/* The head of the list of all rings. */
struct log_ring *log_rings(void);

void logs_after_fork(void);

#endif
