/* The record's entries for timelines: each thread's latest events, and device memory over time. */
#ifndef RECORD_TRACE_H
#define RECORD_TRACE_H

#include "record/format.h"

enum {
    RECORD_TRACE_RING = RECORD_TRACE_BASE,
    RECORD_MEMORY_HISTORY,
    RECORD_OWN_LEVELS, /* these two are in record/levels.h */
    RECORD_USED_LEVELS,
};

enum trace_kind {
    TRACE_LAUNCH, /* of a kernel or a graph */
    TRACE_COPY,   /* or a memset; the value is its bytes */
    TRACE_SYNC,   /* or a query spin */
    TRACE_ALLOC,  /* or a free; the value is its bytes */
    TRACE_CALL,   /* any other call */
    TRACE_REGION, /* pushed and popped by one thread, so properly nested */
    TRACE_RANGE,  /* started and ended by any threads, so free to overlap */
    TRACE_MARK,
    TRACE_MEMORY, /* the value is a device's live bytes; `name` is that device's number */
    /* These are on a device's timeline. The value is a trace_place, and the thread means nothing.
     */
    TRACE_KERNEL,  /* a kernel, graph, copy or memset that was timed, and is named after it */
    TRACE_STRETCH, /* several that were timed together; it has no name */
    TRACE_IDLE,    /* a gap on all streams; it has no name, and its queue means nothing */
    TRACE_KIND_COUNT,
};

/* A device's ordinal, the queue (record/cuda.h) and how many submissions an event stands for. */
static inline uint64_t trace_place(uint32_t device, unsigned queue, uint32_t submissions)
{
    return (uint64_t)submissions << 32 | (uint64_t)(device & 0xffff) << 16 | queue;
}

static inline uint32_t trace_place_device(uint64_t place)
{
    return place >> 16 & 0xffff;
}

static inline unsigned trace_place_queue(uint64_t place)
{
    return place & 0xffff;
}

static inline uint32_t trace_place_submissions(uint64_t place)
{
    return (uint32_t)(place >> 32);
}

enum { TRACE_RING_EVENTS = 8192, TRACE_OPEN_REGIONS = 32 };

struct record_trace_event {
    uint64_t start_ticks;
    uint64_t end_ticks;
    uint64_t value;
    uint32_t name;
    int32_t tid;
    uint32_t kind; /* enum trace_kind */
    /*
     * The low bits of the event's number. It is written first and placed last, so a reader that
     * copies the ring front to back during writes can tell that an event was overwritten.
     */
    uint32_t sequence;
};

struct record_trace_open {
    uint64_t start_ticks;
    uint32_t name;
    uint32_t unused;
};

/* Event number n is in slot n % TRACE_RING_EVENTS. The slot of number `written` may be torn. */
struct record_trace_ring {
    struct record_entry entry;
    uint32_t thread; /* a record_thread's index */
    uint32_t depth;  /* of the regions that are open now, the first of which are in `open` */
    struct record_trace_open open[TRACE_OPEN_REGIONS];
    uint64_t written;
    struct record_trace_event events[TRACE_RING_EVENTS];
};

enum { MEMORY_HISTORY_STEPS = 128, MEMORY_HISTORY_FIRST_SHIFT = 14 };

/* Each is one more than the bytes, so that zero means that nothing changed during the step. */
struct record_memory_step {
    uint64_t peak;
    uint64_t last;
};

/* A device's live bytes in equal steps of time, which double in length when they run out. */
struct record_memory_history {
    struct record_entry entry;
    uint32_t device;
    uint32_t shift; /* a step is 2^shift ticks */
    uint64_t origin_ticks;
    uint64_t latest_bytes;
    struct record_memory_step steps[MEMORY_HISTORY_STEPS];
};

#endif
