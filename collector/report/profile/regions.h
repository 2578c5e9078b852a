/* The profile's regions, and the places in the program from which calls came. */
#ifndef REPORT_PROFILE_REGIONS_H
#define REPORT_PROFILE_REGIONS_H

#include "report/profile/duration.h"
#include "report/profile/python.h"

/* In the order of enum region_work. */
struct profile_work {
    int64_t launches;
    int64_t dispatch_ns;
    int64_t graph_launches;
    int64_t replayed_launches;
    int64_t syncs;
    int64_t sync_ns;
    int64_t implicit_syncs;
    int64_t copies;
    int64_t copy_bytes;
    int64_t copy_ns;
    int64_t pageable_copies;
    int64_t allocs;
    int64_t alloc_bytes;
    int64_t frees;
    int64_t memory_ns;
};

struct profile_counter {
    const char *name;
    int64_t value;
};

/*
 * What the sampler saw of a region. Times add up over threads. self_ns and its parts leave out the
 * regions inside it; thread_ns and elapsed_ns include them.
 */
struct profile_sampled {
    int64_t samples;
    int64_t self_ns; /* the sum of the next five */
    int64_t host_ns;
    int64_t launch_ns;
    int64_t copy_ns;
    int64_t sync_ns;
    int64_t lock_wait_ns;
    int64_t thread_ns;
    int64_t elapsed_ns;
    int64_t per_run_ns;    /* self_ns per call of the outermost region around it */
    double share;          /* self_ns over that outermost region's thread_ns, from 0 to 1 */
    double active_threads; /* thread_ns over elapsed_ns */
};

/* All figures but self_ns include those of the regions inside it. */
struct profile_region {
    const char *name;
    struct list path;   /* of const char *, ending with `name`; its count is the depth */
    const char *kind;   /* "region", "range", "mark" or "remote" */
    const char *domain; /* "" for none */
    int64_t calls;
    int64_t open_calls; /* those among them that had not ended */
    int64_t total_ns;
    int64_t self_ns;
    int64_t setup_ns;
    int64_t first_ns;               /* the first visit; far above visits.p50_ns means warm-up */
    struct profile_duration visits; /* the calls that ended */
    struct profile_work work;       /* inlined in JSON */
    struct profile_work other_threads;
    int64_t transient_allocations;
    int64_t live_bytes;
    int64_t peak_bytes;
    int64_t growing_calls;     /* calls after the first that raised the live memory to a new high */
    int64_t growth_bytes;      /* what they added */
    int64_t growth_pace_bytes; /* a call, if that went on to the end; null in an old record */
    int64_t stack_peak_bytes;
    int64_t host_allocs;
    int64_t host_alloc_bytes;
    int64_t host_live_bytes;
    int64_t host_peak_bytes;
    struct list counters;            /* of struct profile_counter: sums and peaks */
    struct list peaks;               /* the counters that are peaks */
    struct profile_sampled *sampled; /* NULL without the sampler */
    int64_t history; /* of a test: a hash of those before it in its process; 0 for the first */
};

struct profile_test_calls {
    const char *test;
    int64_t count;
};

/* Calls from one Python line or, where that is not known, from one function. */
struct profile_call_site {
    const char *kind;     /* "sync", "pageable_copy", "alloc" or "lock_wait" */
    const char *function; /* NULL if unknown; "FILE+0x1a2b" where the file has no symbol for it */
    const char *library;  /* a base name; NULL if unknown */
    struct profile_python_line *python; /* NULL if unknown */
    struct list callers; /* of const char *: the functions above it in one sample, inner first */
    int64_t count;
    int64_t bytes;
    int64_t total_ns; /* for "alloc", with the time that freeing those blocks took */
    int64_t frees;    /* for "alloc" */
    int64_t samples;
    bool estimated;
    const char *fingerprint; /* of the Python line's text; NULL unless `gpuprof run` read it */
    struct list tests;       /* of struct profile_test_calls */
};

struct profile_live_memory {
    struct list region; /* a path; empty for none */
    const char *function;
    const char *library;
    struct profile_python_line *python;
    int64_t blocks;
    int64_t bytes;
};

/* A process's latest out-of-memory error. */
struct profile_memory_failure {
    int64_t process;
    int64_t count;
    int64_t requested_bytes;
    struct list region;
    const char *function;
    const char *library;
    struct profile_python_line *python;
    struct list live; /* of struct profile_live_memory, largest first */
};

struct profile_window {
    const char *setting;
    int64_t openings;
    int64_t open_ns;
};

struct profile_sampler {
    int64_t hz;
    int64_t rounds;
    struct profile_sampled outside_regions;
};

struct profile_annotations {
    struct list regions;  /* each followed by its children, the longest first */
    struct list counters; /* of struct profile_counter: over all regions, and outside them */
    struct list peaks;
    struct list call_sites;        /* by time, the longest first */
    struct list live_memory;       /* largest first */
    struct list memory_at_failure; /* of struct profile_memory_failure */
    struct profile_window *window; /* NULL where all of the run was counted */
    struct profile_sampler *sampler;
    struct list backtraces; /* of struct profile_backtrace, until merge_finish names them */
    struct list name_uses;  /* of struct profile_name_use, until merge_finish folds the crowds */
    struct list crowds;     /* of struct profile_crowd, until then too */
};

/* Working state: a crowd that was found early, which names in later records join at once. */
struct profile_crowd {
    const char *name;
    const char *use; /* these two as below */
    int64_t depth;
    bool is_plain;      /* how its members look */
    int64_t most_calls; /* of a member */
};

/* Working state: how often a name that may be one of a crowd was used in one way. */
struct profile_name_use {
    const char *name;
    const char *use; /* a region's kind, "domain", "counter" or "peak" */
    int64_t depth;   /* of a region, from 0 */
    int64_t calls;
    bool is_crowd;       /* it stands for many already */
    int64_t usual_calls; /* of one of those, if known; else 0 */
};

struct profile_frame {
    const char *object;
    int64_t stamp;
    int64_t address;
    const char *function;
};

/*
 * Working state: a backtrace that is not symbolised yet, with the calls, live memory and
 * out-of-memory errors that are attributed to it.
 */
struct profile_backtrace {
    int64_t hash;
    int64_t depth;
    struct list frames; /* only the first `depth` are valid */
    struct profile_call_site site;
    struct list live;     /* of struct profile_live_memory */
    struct list failures; /* of struct profile_memory_failure; count is 0 if it failed elsewhere */
};

extern const struct shape annotations_shape;
extern const struct shape region_shape;
extern const struct shape work_shape;
extern const struct shape counter_shape;
extern const struct shape peak_shape;
extern const struct shape sampled_shape;
extern const struct shape test_calls_shape;
extern const struct shape call_site_shape;
extern const struct shape live_memory_shape;
extern const struct shape memory_failure_shape;
extern const struct shape window_shape;
extern const struct shape sampler_shape;
extern const struct shape backtrace_shape;
extern const struct shape name_use_shape;
extern const struct shape crowd_shape;

/*
 * Whether `name` is the region's name, its name without a counter at the end ("step" for
 * "step #"), or its whole path with a "/" between the parts.
 */
bool region_is_called(const struct profile_region *region, const char *name);

/* Whether a region's path is `start`, or leads on from it. */
bool path_starts_with(const struct list *path, const struct list *start);

/* Whether `inner` lies inside `outer`, at any depth. */
bool region_is_inside(const struct profile_region *inner, const struct profile_region *outer);

#endif
