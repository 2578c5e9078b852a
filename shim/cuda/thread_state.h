/* The CUDA hooks' part of a thread's buffer (core/thread.h). */
#ifndef SHIM_CUDA_THREAD_STATE_H
#define SHIM_CUDA_THREAD_STATE_H

#include "core/hash_table.h"
#include "cuda/driver/hook_table.h"
#include "cuda/graphs/summary.h"
#include "cuda/launch/slots.h"
#include "cuda/timeline/log.h"
#include "record/cuda.h"

enum { RECENT_QUEUE_BITS = 7 };

/* A spin: a thread polling with consecutive stream or event queries that say "not ready". */
struct spin {
    uint64_t queries;
    uint64_t start_ticks;
    uint64_t end_ticks;
    uint64_t gpu_calls; /* the thread's count at the start: reveals a quick launch since then */
    uint32_t name;
};

struct cuda_thread {
    uint64_t pass;        /* see driver/pass.h */
    uint64_t open_window; /* the window's word, as it last saw it open: see launch_enter */
    struct slots slots;
    struct log log;
    int *errno_place;                               /* while the pass is good */
    uint64_t recent_queues[1 << RECENT_QUEUE_BITS]; /* see queue_index_of */
    struct spin spin;
    uint64_t other_gpu_calls; /* those of the record's gpu_calls that are not launches */
    uint64_t launches_at_sync;
    struct tempo *tempo;     /* of the device that it used last */
    struct context *context; /* the one that it used last */

    /* For timing/: where marks and backtraces go. */
    uint64_t waited_ticks;  /* the end of its latest wait */
    int32_t closing_skip;   /* waits that may pass before the next is drawn for a mark */
    double closing_miss;    /* one less the chance by which it is */
    uint32_t closing_draws; /* the first few */
    uint64_t blocked_ns;    /* the longest of its recent waits */
    uint64_t anchor_ticks;
    uint64_t marked_queues; /* a bit for each in which it has opened a stretch */
    uint64_t queues_freed;  /* for which that holds */
    uint64_t marks_logged;
    uint64_t marks_at_replay;
    uint64_t marks_at_cut;
    uint64_t probe_at;      /* a count of marks */
    uint64_t closed_ticks;  /* as it last logged them */
    uint64_t passed_queues; /* a bit for each that has its STEP_FOREIGN */
    uint64_t passed_since;  /* for which that holds: see pass_by */
    uint32_t submissions;   /* the first few */
    uint32_t wait_sites;    /* so many more waits get a backtrace, however short they are */
    uint32_t watchfulness;  /* so many more submissions keep its patience short */
    uint32_t marked_end;    /* the log's head after its latest submission on the general path, */
    uint64_t marked_work;   /* and that one's tally, unless it was a wait too */
    struct mark_pool *mark_pools;

    uint64_t empty_pairs;   /* a bit for each two of recent_queues that are known to be empty */
    uint64_t renewed_epoch; /* the pass_epoch for which recent_queues is valid */
    uint64_t kernels_epoch; /* the kernels_epoch for which `slots` and `loaded` are valid */
    uint64_t random;
    struct hash_table loaded; /* a set of kernel and context pairs; see load_ahead */
    struct hash_table tallies;
    struct hash_table carries;
    struct hash_table errors;
    struct record_cuda_work *work[WORK_KINDS];
    struct record_cuda_call *calls[HOOK_COUNT];
    struct exec_summary replaying; /* the graph that it is launching */
};

#endif
