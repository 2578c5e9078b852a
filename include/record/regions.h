/*
 * The record's entries for regions, the window, the sampler, backtraces and memory owners.
 *
 * A region is a named part of the program: a node in a tree that all threads share. A visit is one
 * stay in a region, from push to pop or from start to end. For the window's clock, which runs only
 * while the window is open, see regions_window.h.
 */
#ifndef RECORD_REGIONS_H
#define RECORD_REGIONS_H

#include "record/duration.h"
#include "record/regions_growth.h"
#include "record/regions_window.h"
#include "record/thread.h"

enum {
    RECORD_REGION = RECORD_REGIONS_BASE,
    RECORD_REGION_TALLY,
    RECORD_COUNTER,
    RECORD_WINDOW,
    RECORD_SAMPLER,
    RECORD_STACK,
    RECORD_MEMORY_OWNER,
    RECORD_OUT_OF_MEMORY,
    RECORD_NAME_SORT,
    RECORD_TEST_CALLS,
};

enum {
    REGION_MAX_COUNT = 32768, /* ids are below this */
    REGION_MAX_DEPTH = 128,
    REGION_NAME_MAX_BYTES = 1024,
    STACK_MAX_FRAMES = 12,
};

enum region_kind {
    REGION_PUSHED,
    REGION_RANGE, /* started and ended by any threads; has no parent and no children */
    REGION_MARK,
    REGION_RECORDED, /* the program gave its figures, so they are no part of its parent's */
    REGION_REMOTE,   /* a function on a remote accelerator, seen by the sampler alone */
    REGION_KIND_COUNT,
};

/* What the collector may do with the name of a region, domain or counter: see regions_crowds.h. */
enum name_sort {
    NAME_KEPT,     /* the program or the user asked for this very name */
    NAME_FOLDABLE, /* it may turn out to be one of a crowd */
    NAME_OF_CROWD, /* it stands for many */
};

/* A name with no such entry is NAME_KEPT. */
struct record_name_sort {
    struct record_entry entry;
    uint32_t name;
    uint32_t sort;
};

enum region_work {
    WORK_LAUNCHES,
    WORK_DISPATCH_NS,
    WORK_GRAPH_LAUNCHES,
    WORK_REPLAYED_LAUNCHES,
    WORK_SYNCS,
    WORK_SYNC_NS,
    WORK_IMPLICIT_SYNCS,
    WORK_COPIES,
    WORK_COPY_BYTES,
    WORK_COPY_NS,
    WORK_PAGEABLE_COPIES,
    WORK_ALLOCS,
    WORK_ALLOC_BYTES,
    WORK_FREES,
    WORK_MEMORY_NS,
    WORK_COUNT,
    WORK_SLOTS = 20, /* leaves room for later releases */
};

enum { SAMPLED_SLOTS = 12 };

/* The sampler alone writes this, from inside the process or from outside. */
struct record_sampled {
    uint64_t samples;                 /* of threads whose innermost region this was */
    uint64_t state_ns[SAMPLED_SLOTS]; /* their time, by enum record_activity */
    uint64_t elapsed_ns;              /* for which any thread was in it, at any depth */
    uint64_t last_round;
};

/* A node of the region tree, with the figures that threads share. Memory includes descendants'. */
struct record_region {
    struct record_entry entry;
    uint32_t id;
    uint32_t parent; /* a lower id, or 0 */
    uint32_t name;
    uint32_t family; /* name id with all digits folded, used if too many names share it; or 0 */
    uint32_t domain;
    uint32_t kind;
    uint64_t open_ranges;
    uint64_t open_start_sum; /* of those ranges' starts, on the window's clock */
    uint64_t live_bytes;
    uint64_t host_live_bytes;

    uint64_t peak_bytes;
    uint64_t host_peak_bytes;
    uint64_t host_allocs;
    uint64_t host_alloc_bytes;
    uint64_t stack_peak_bytes;
    uint64_t growing_calls;     /* later visits that ended above highest_end_bytes */
    uint64_t highest_end_bytes; /* the most that was live at the end of a visit */
    uint64_t first_ns;          /* one more than the length of the first visit to end */
    struct record_sampled sampled;
    uint64_t first_end_bytes; /* live at the end of the first visit */
    struct record_growth growth;
};

/*
 * The total time so far of the region's open ranges, at `reading` on the window's clock. The
 * two fields disagree while a range starts or ends; a mean above the record's age shows that,
 * and gives 0.
 */
static inline uint64_t record_open_range_ticks(const struct record_region *region, uint64_t reading,
                                               uint64_t age_ticks)
{
    uint64_t open = __atomic_load_n(&region->open_ranges, __ATOMIC_RELAXED);
    uint64_t start_sum = __atomic_load_n(&region->open_start_sum, __ATOMIC_RELAXED);
    uint64_t ticks = window_ticks_between(start_sum, open * reading);
    return open && ticks / open <= age_ticks ? ticks : 0;
}

#define RECORD_UNPOPPED_REGIONS "regions that were never popped or ended"

#define REGION_VISIT_OPEN (UINT64_C(1) << 63)
#define REGION_VISIT_RESUMED (UINT64_C(1) << 62) /* its start counted under another parent */

/* Two of these give the length of the visits between them, with what the thread did in between. */
struct record_visit_end {
    uint64_t reading; /* the window's clock, with REGION_VISIT_OPEN; 0 before the first */
    uint64_t wait_ns; /* the thread's time in syncs and copies so far */
};

/* One thread's figures for one region. */
struct record_region_tally {
    struct record_entry entry;
    uint32_t region;
    uint32_t thread;
    uint64_t visit; /* 0, or REGION_VISIT_ flags and the start on the window's clock */

    uint64_t setup_ns;              /* from each visit's start to its first launch, less copies */
    uint64_t resumed_ns;            /* in visits that began under another parent */
    uint64_t transient_allocations; /* allocated and freed within one visit */
    uint64_t work[WORK_SLOTS];      /* done while this was the innermost region */
    uint64_t other_work[WORK_SLOTS - 3]; /* lent to it while another thread was in it */
    uint64_t lead_ns; /* from each visit's end to the next one's first launch, less waits */
    struct record_visit_end latest_end;
    /*
     * The latest visit's length plus one, or 0. It is added to `visits` when the next visit ends,
     * so that a pop's histogram update does not have to wait for the clock to be read.
     */
    uint64_t latest_ns;
    struct record_duration visits;
    struct record_visit_end first_end;
};

/*
 * A counter that the program names: a sum or a peak of the values given while `region` (or 0) was
 * innermost. Each open range also gets the value, so a total for the process must skip ranges.
 */
struct record_counter {
    struct record_entry entry;
    uint32_t region;
    uint32_t name;
    uint32_t is_peak;
    uint32_t unused;
    uint64_t updates;
    uint64_t value;
};

static inline uint64_t record_counter_join(uint64_t a, uint64_t b, bool is_peak)
{
    uint64_t sum;
    if (is_peak)
        return a > b ? a : b;
    return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}

/* Name prefix of the file through which a run's processes on one host share the window. */
#define RECORD_WINDOW_FILE ".window-"

/* Present where the window was not simply open throughout. */
struct record_window {
    struct record_entry entry;
    uint32_t setting; /* name id */
    uint32_t unused;
    /*
     * The state as this process last saw it. It is stored as open only if this process holds the
     * window open: otherwise another may close it at any time, so the copy's clock is stopped.
     */
    struct window_state state;
    uint64_t first_reading; /* the window's clock at the record's start or latest reset */
    uint64_t shared_file;   /* the number after RECORD_WINDOW_FILE; 0 if not shared */
    uint64_t opened_ticks;  /* when this process first held it open, or 0 */
    uint64_t closed_ticks;  /* when it last let go; 0 while it holds it */
};

/* Present where sampling was asked for. */
struct record_sampler {
    struct record_entry entry;
    uint32_t hz;
    uint32_t remote_region;
    uint32_t is_outside; /* the process has no sampler thread, and leaves it to `gpuprof run` */
    uint32_t unused;
    uint64_t rounds;
    struct record_sampled outside_regions;
};

enum stack_use {
    STACK_SYNC,
    STACK_PAGEABLE_COPY,
    STACK_ALLOC,
    STACK_GAP,
    STACK_LOCK_WAIT,
    STACK_USE_COUNT
};

struct record_frame {
    uint64_t address; /* inside the call instruction, less the object's load bias */
    uint32_t object;  /* name id of its path */
    uint32_t stamp;   /* see record_file_stamp */
};

/* A backtrace, innermost first, and the calls that it stands for. */
struct record_stack {
    struct record_entry entry;
    uint32_t id;
    uint16_t use;
    uint16_t depth;
    struct record_frame frames[STACK_MAX_FRAMES];

    uint64_t samples;
    uint64_t count; /* this and the following are weighted by the rate of sampling */
    uint64_t bytes;
    uint64_t total_ns;
    uint64_t frees;
    uint64_t is_estimate;
};

/* The part of a backtrace's syncs or pageable copies that fell in one test, on any thread. */
struct record_test_calls {
    struct record_entry entry;
    uint32_t region;
    uint32_t stack;
    uint64_t count;
};

/* Tells a file from one that was built later under the same name. */
static inline uint32_t record_file_stamp(uint64_t size_bytes, uint64_t modified_s,
                                         uint64_t modified_ns)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)((((size_bytes * odd) + modified_s) * odd + modified_ns) * odd >> 32);
}

/*
 * A memory owner: the live device memory that one backtrace allocated in one region. Either id
 * may be 0.
 */
struct record_memory_owner {
    struct record_entry entry;
    uint32_t region;
    uint32_t stack;
    uint64_t live_blocks;
    uint64_t live_bytes;
    uint64_t failure_blocks; /* these two: at the latest out-of-memory error */
    uint64_t failure_bytes;
};

/* The latest out-of-memory error. */
struct record_out_of_memory {
    struct record_entry entry;
    uint32_t region;
    uint32_t stack;
    uint64_t requested_bytes;
    uint64_t count;
};

#endif
