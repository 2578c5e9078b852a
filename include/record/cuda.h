/* The record's account of what was asked of the GPU: launches, other driver calls and memory. */
#ifndef RECORD_CUDA_H
#define RECORD_CUDA_H

#include "record/duration.h"
#include "record/format.h"

enum {
    RECORD_CUDA_PROCESS = RECORD_CUDA_BASE,
    RECORD_CUDA_TALLY,
    RECORD_CUDA_CARRY,
    RECORD_CUDA_GRAPH,
    RECORD_CUDA_CALL,
    RECORD_CUDA_WORK,
    RECORD_CUDA_DEVICE,
};

enum copy_direction { COPY_H2D, COPY_D2H, COPY_D2D, COPY_H2H, COPY_PEER, COPY_DIRECTIONS };

enum {
    CUDA_SMALL_COPY_BYTES = 64 * 1024,
    /* A queue is a stream. The last one stands for all streams that found no place. */
    CUDA_QUEUES = 64,
    CUDA_READINGS = 8,
    /* The first of record/duration.h's. The last one, at two minutes, has no upper end. */
    CUDA_TALLY_BUCKETS = 256,
};

/* Reserved memory. It ends whatever holds it, so that a reset keeps the live bytes. */
struct record_level {
    uint64_t live_bytes;
    uint64_t peak_bytes; /* within the window */
};

/* One for each process that called the driver. */
struct record_cuda_process {
    struct record_entry entry;
    uint32_t device_time; /* enum device_time_choice */
    uint32_t unused;
    /* All that a queue was given at a stamp below this one has been seen to finish. */
    uint64_t confirmed_stamps[CUDA_QUEUES];
    struct record_level device_memory;
    struct record_level pinned_memory;
};

/* Which of a tally's launches may still be on the GPU. Counts are from its first launch on. */
struct record_backlog {
    uint64_t queues;       /* a bit for each queue that holds some */
    uint64_t done;         /* this many have finished */
    uint64_t older;        /* this many were made by older_stamp */
    uint64_t older_stamp;  /* does not move until they finish, so that `done` keeps up */
    uint64_t latest_stamp; /* of all the others */
};

/* Timed launches. A sample's weight is the number of untimed launches that it stands for. */
struct record_samples {
    uint32_t firsts; /* a kernel's first launches in a module's life: they stand for no others */
    uint32_t includes_loading;
    uint64_t firsts_ns;
    uint64_t count; /* all but the firsts */
    uint64_t total_ns;
    double squares;
    double weights;
    double weighted_ns;
    double squared_weights;
};

/* One thread's launches of one graph, or of one kernel at about one size. */
struct record_cuda_tally {
    struct record_entry entry;
    uint32_t id;      /* from 1 */
    uint32_t subject; /* a kernel's name id (0 if it has none), or a graph's number */
    uint16_t is_graph;
    uint16_t size_class; /* the number of bits in the launch's count of blocks */

    /*
     * One more than the latest launch's bucket, which only the next one adds to the histogram: a
     * store whose address waits for the cycle counter can hold up every load behind it.
     */
    uint32_t pending_bucket;
    uint64_t launches;
    uint64_t total_ns;
    uint64_t inverted_min_ns;
    uint64_t max_ns;
    uint64_t captured_launches;
    /* The histogram, modulo 256. The rest is in record_cuda_carry entries. */
    uint8_t buckets[CUDA_TALLY_BUCKETS];
    uint64_t first_host_ns; /* 0 unless its kernel's first launch in the process is in here */
    struct record_backlog backlog;
    struct record_samples samples;
    uint64_t last_timed; /* the number of the latest launch that was timed */
    uint32_t stride;     /* the mean distance to the next one; 0 at first */
    uint32_t gap;        /* the distance that was drawn */
};

enum { CUDA_CARRY_BUCKETS = 8 };

/* How often some neighbouring buckets of a tally have wrapped. */
struct record_cuda_carry {
    struct record_entry entry;
    uint32_t tally; /* its id */
    uint32_t first_bucket;
    uint32_t wraps[CUDA_CARRY_BUCKETS];
};

struct record_graph_kernel {
    uint32_t name;
    uint32_t nodes;
};

/* The kernels that one launch of a graph runs. */
struct record_cuda_graph {
    struct record_entry entry;
    uint32_t number; /* from 0 */
    uint32_t kernel_count;
    uint64_t instantiations;
    struct record_graph_kernel kernels[];
};

/* One thread's calls of one function with one result. */
struct record_cuda_call {
    struct record_entry entry;
    uint32_t name;
    int32_t code;       /* a CUresult; 0 for success */
    uint32_t code_name; /* a name id */
    uint32_t unused;
    struct record_duration host;
};

enum work_kind {
    WORK_MEMSET,
    WORK_SYNC,
    WORK_SYNC_AFTER_ONE_LAUNCH, /* also counted as WORK_SYNC */
    WORK_IMPLICIT_SYNC,         /* also counted as a copy or a free */
    WORK_SPIN,
    WORK_ALLOC,
    WORK_FREE,
    WORK_PIN,
    WORK_UNPIN,
    WORK_LOAD,
    /* Then one for each direction and set of copy flags: see work_copy_kind. */
    WORK_COPY = 32,
    WORK_KINDS = WORK_COPY + 4 * COPY_DIRECTIONS,
};

enum copy_flag { COPY_PAGEABLE = 1 << 0, COPY_SMALL = 1 << 1 };

static inline unsigned work_copy_kind(enum copy_direction direction, unsigned flags)
{
    return WORK_COPY + 4 * direction + flags;
}

static inline enum copy_direction work_copy_direction(unsigned kind)
{
    return (kind - WORK_COPY) / 4;
}

/* One thread's work of one kind. What a graph replays is in `count` but not in `host`. */
struct record_cuda_work {
    struct record_entry entry;
    uint32_t kind; /* enum work_kind */
    uint32_t unused;
    uint64_t count;
    uint64_t bytes;
    struct record_duration host;
};

/* Whose memory it was at one instant. */
struct record_reading {
    uint64_t instant_ns; /* CLOCK_MONOTONIC; 0 for no reading */
    uint64_t own_bytes;
    uint64_t free_bytes;
    uint64_t total_bytes; /* 0 where the driver did not say */
    uint64_t requested_bytes;
    uint32_t call; /* a name id */
    uint32_t unused;
};

struct record_readings {
    uint64_t count;
    struct record_reading notable;               /* of queries the tightest, of errors the first */
    struct record_reading latest[CUDA_READINGS]; /* number n is in slot n % CUDA_READINGS */
};

struct record_cuda_device {
    struct record_entry entry;
    int32_t ordinal; /* -1 for a device that was only seen through NVML */
    uint32_t name;
    uint32_t uuid;
    int32_t driver;       /* 0 if unknown */
    uint64_t total_bytes; /* 0 if unknown */
    struct record_level memory;
    struct record_readings queries;
    struct record_readings failures;
};

/* The stamp below which all of the backlog's queues have confirmed their work. */
static inline uint64_t record_backlog_confirmed(const struct record_backlog *backlog,
                                                const uint64_t confirmed_stamps[CUDA_QUEUES])
{
    uint64_t confirmed = UINT64_MAX;
    for (uint64_t rest = backlog->queues; rest; rest &= rest - 1) {
        /* Relaxed: a stale stamp only leaves launches in the backlog for longer. */
        uint64_t stamp =
            __atomic_load_n(&confirmed_stamps[__builtin_ctzll(rest)], __ATOMIC_RELAXED);
        confirmed = stamp < confirmed ? stamp : confirmed;
    }
    return confirmed;
}

/* How many of the tally's `launches` have finished, if all below that stamp have. */
static inline uint64_t record_backlog_done(const struct record_backlog *backlog, uint64_t launches,
                                           uint64_t confirmed)
{
    if (confirmed > backlog->latest_stamp)
        return launches;
    return confirmed > backlog->older_stamp ? backlog->older : backlog->done;
}

#endif
