/* This source's private part of a thread's buffer. */
#ifndef SHIM_CUDA_THREAD_STATE_H
#define SHIM_CUDA_THREAD_STATE_H

#include "cuda/hooks.h"
#include "cuda/summary.h"
#include "cuda/table.h"
#include "record/cuda.h"

/* What a thread remembers of a kernel handle at one size: all that an ordinary launch needs. */
struct launch_slot {
    uint64_t key; /* see slot_key; 0 for an empty slot */
    struct record_cuda_tally *tally;
    const void *stream; /* the slot is armed for this stream, */
    uint32_t stamp;     /* and until queue_stamp moves on from this, */
    int32_t countdown;  /* and for this many launches */
};

/* A run of queries that have said "not ready". */
struct spin {
    uint64_t queries;
    uint64_t start_ticks;
    uint64_t end_ticks;
    uint64_t gpu_calls; /* the thread's count when it began: a quick launch ends it unseen */
    uint32_t name;
};

struct cuda_thread {
    struct launch_slot *slots; /* open addressing, at most half full */
    uint32_t slot_mask;        /* for the byte offset at which a probe begins */
    uint32_t slot_count;
    uint64_t kernels_epoch; /* for which the slots hold */
    bool in_call;           /* between call_begin and call_end */

    uint64_t other_gpu_calls; /* those of the record's gpu_calls that are not launches */
    uint64_t launches_at_sync;
    uint64_t random;
    struct spin spin;
    struct context *context; /* the one that it used last */

    struct table loaded; /* a set: the kernels that it has timed, in each context, in this epoch */
    struct table tallies;
    struct table carries;
    struct table errors;
    struct record_cuda_work *work[WORK_KINDS];
    struct record_cuda_call *calls[HOOK_COUNT];
    struct exec_summary replaying; /* the graph that it is launching */
};

#endif
