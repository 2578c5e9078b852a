/*
 * The record's entries for CUDA work: launches, other driver calls and device memory.
 *
 * A queue is a stream, by the small index that the shim gave it. A stamp is a logical clock that
 * each wait (such as a sync) advances. A wait that succeeds confirms, or proves finished, the work
 * that entered its queue at a lower stamp.
 */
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
    RECORD_CUDA_DEVICE_NUMBER,
    RECORD_CUDA_REPLAYS,
    RECORD_CUDA_ACTIVITY, /* this and the next two are in activity.h */
    RECORD_CUDA_GAP,
    RECORD_CUDA_STRETCHES,
    RECORD_CUDA_GRAPH_SIZES, /* in graph_sizes.h */
    RECORD_CUDA_TREND,       /* in trend.h */
};

enum copy_direction { COPY_H2D, COPY_D2H, COPY_D2D, COPY_H2H, COPY_PEER, COPY_DIRECTIONS };

enum {
    CUDA_SMALL_COPY_BYTES = 64 * 1024,
    /* The last queue is shared by all streams that come when the others are taken. */
    CUDA_QUEUES = 64,
    CUDA_READINGS = 8,
    /* The driver's default for CUDA_DEVICE_MAX_CONNECTIONS. With fewer, no launch is timed. */
    CUDA_DEFAULT_CONNECTIONS = 8,
    /* A tally has the first buckets of duration.h. Its last, at two minutes, has no upper end. */
    CUDA_TALLY_BUCKETS = 256,
};

/* Allocated memory. `live_bytes` comes first, so that a reset can zero from `peak_bytes` on. */
struct record_level {
    uint64_t live_bytes;
    uint64_t peak_bytes; /* within the window */
};

/* One for each process that called the driver. */
struct record_cuda_process {
    struct record_entry entry;
    uint32_t device_time;         /* enum device_time_choice */
    uint32_t has_few_connections; /* which turned `device_time` off */
    /* For each queue: the work that entered it at a lower stamp is known to have finished. */
    uint64_t confirmed_stamps[CUDA_QUEUES];
    struct record_level device_memory;
    struct record_level pinned_memory;
};

/*
 * A tally's backlog: those of its launches that may still be on the GPU. They are kept in two
 * batches, the older and the rest, each with the stamp of its last launch. `done` and `older` count
 * from the tally's first launch.
 */
struct record_backlog {
    uint64_t queues;       /* a bit for each queue that may hold unfinished launches */
    uint64_t done;         /* launches known to have finished */
    uint64_t older;        /* launches made at or before older_stamp */
    uint64_t older_stamp;  /* fixed until that batch finishes, so `done` can advance */
    uint64_t latest_stamp; /* of the latest launch */
};

/*
 * Sums over samples, which are the launches that were timed on the device. A sample's weight is the
 * number of untimed launches that it stands for.
 */
struct record_samples {
    uint32_t firsts; /* the first sample, and those with loading: kept out of the sums below */
    uint32_t includes_loading; /* a first launch's time may include loading the kernel */
    uint64_t firsts_ns;
    uint64_t count; /* all but the firsts */
    uint64_t total_ns;
    double squares;
    double weights;
    double weighted_ns;
    double squared_weights;
};

/* A time that is estimated from samples, each of which adds one term. */
struct record_estimate {
    double ns;
    double variance;          /* the sum of the terms' variances */
    double squared_variances; /* which tells how many terms that sum rests on */
    double doubt_ns;          /* what may be wrong with it that more samples would not mend */
};

enum tally_kind { TALLY_KERNEL, TALLY_GRAPH, TALLY_COPY, TALLY_MEMSET, TALLY_KINDS };

/* The longest that a copy or memset is taken to last: 3 us, and then 2 GB/s. Class 0 is any size.
 */
static inline double record_transfer_most_ns(unsigned size_class)
{
    return 3000 + (double)(UINT64_C(1) << (size_class - 1) % 64);
}

/*
 * The untimed launches that have their place on a stream's timeline. A launch that is neither one
 * of these nor a sample is still queued, or was lost from its thread's log.
 */
struct record_placed {
    uint64_t forecast;
    /* These two counts are rough once they pass 2^24. */
    float alone; /* of those, the ones in stretches of this tally alone */
    float loose; /* and the ones that the queue ran dry behind, so that no mark timed them */
    /* The forecasts, what stretches of this tally alone added to them, and what no stretch saw. */
    struct record_estimate own;
    struct record_estimate claim; /* its part of the stretches' `mixed`, as samples suggest */
    float suspect_ns;             /* the surprises of mixed stretches that it was in */
    uint32_t blind; /* launches before any sample: their time is in the stretches' `mixed` */
};

/* What the timeline expects of the tally's next launch. */
struct record_forecast {
    float recent_ns[4]; /* the latest samples, newest first */
    float variance;     /* the mean square of the forecast's errors */
    float interest_ns;  /* how much time is at stake in one launch; the sampler reads it */
    uint16_t samples;   /* saturates */
    uint16_t surprise;  /* the number of the latest that was added to suspect_ns */
};

/* Where a launch stands to a pause of its thread. */
enum pause_side { BEFORE_PAUSE, AFTER_PAUSE, AFTER_BRIEF_PAUSE, PAUSE_SIDES };

/* A plan's chance while its first sample waits for a place in the queue. */
enum { RECORD_PLAN_PUT_OFF = -1 };

/* Which launches get events. Launches are numbered from 1, modulo 2^32. */
struct record_plan {
    uint32_t next;       /* the launch at which to draw again */
    float chance;        /* with which `next` was drawn as a sample; 0 if it was not */
    uint32_t paused_at;  /* the latest launch after which the thread stayed away */
    uint16_t periods[2]; /* launches between the latest such pauses */
    float pause_ns;
    uint16_t sites[PAUSE_SIDES]; /* the latest backtrace of each */
    uint16_t slot;               /* its launch slot's index modulo 2^16, if it still has one */
};

/*
 * A tally: one thread's launches of one graph, or of one kernel in one size class. Copies and
 * memsets have tallies too, by call and size class, which serve only for their device time.
 */
struct record_cuda_tally {
    struct record_entry entry;
    uint32_t id;           /* from 1 */
    uint32_t subject;      /* a graph's number, or the name id of a kernel (0 for none) or a call */
    uint8_t kind;          /* enum tally_kind */
    uint8_t is_collective; /* set before its first launch */
    uint16_t size_class; /* the bits in its count of blocks or bytes, or a mixed graph's kernels */

    /*
     * The latest launch's histogram bucket plus one, or 0. The next launch increments that bucket:
     * a store whose address depends on the cycle counter could stall every load behind it.
     */
    uint32_t pending_bucket;
    uint64_t launches;
    uint64_t total_ns;
    uint64_t inverted_min_ns;
    uint64_t max_ns;
    uint64_t captured_launches;
    /* The histogram of host times, modulo 256. Overflows are in record_cuda_carry entries. */
    uint8_t buckets[CUDA_TALLY_BUCKETS];
    uint64_t first_host_ns; /* of the process's first launch of this kernel, if in this tally */
    struct record_backlog backlog;
    struct record_samples samples;
    struct record_plan plan;
    struct record_forecast forecast;
    struct record_placed placed;
};

enum { CUDA_CARRY_BUCKETS = 8 };

/* How often each of a run of a tally's 8-bit histogram buckets has overflowed. */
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

/*
 * The number of the one entry for all graphs that came too late to get their own. It lists no
 * kernels: record_cuda_replays entries count those.
 */
#define CUDA_MIXED_GRAPH UINT32_MAX

/* The runs of one kernel in launches of the mixed graph. */
struct record_cuda_replays {
    struct record_entry entry;
    uint32_t name;
    uint32_t unused;
    uint64_t runs;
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

/* A device's memory at one instant: how much this process held, and how much was free. */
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
    struct record_reading notable;               /* the query with least free, or the first error */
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

/* A device's number on its host, where that is known. The first two fields say which device. */
struct record_cuda_device_number {
    struct record_entry entry;
    int32_t ordinal;
    uint32_t uuid;
    uint32_t number;
};

/* The lowest confirmed stamp among the backlog's queues. */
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

/* How many of the tally's `launches` have finished, given that all work below `confirmed` has. */
static inline uint64_t record_backlog_done(const struct record_backlog *backlog, uint64_t launches,
                                           uint64_t confirmed)
{
    if (confirmed > backlog->latest_stamp)
        return launches;
    return confirmed > backlog->older_stamp ? backlog->older : backlog->done;
}

#endif
