/*
 * A thread and its stream in virtual time. It draws samples by the real plan, replays each step
 * through a real lane, and ends with the real estimate. It spends events as shim/cuda/timing does.
 */
#ifndef TESTS_UNIT_CUDA_VIRTUAL_RUN_H
#define TESTS_UNIT_CUDA_VIRTUAL_RUN_H

#include "cuda/timeline/lane.h"
#include "report/merge/cuda/estimate.h"

enum { VIRTUAL_KERNELS = 3, VIRTUAL_QUEUE = 1024 };

struct virtual_run {
    double drift;      /* of the device's clock against the host's */
    double preemption; /* the chance that a call loses the processor for up to 3 ms */
    double slow_wakes; /* the chance that a wait returns up to 80 us late */

    /* The results. */
    double true_ns[VIRTUAL_KERNELS];
    struct stratum strata[VIRTUAL_KERNELS];
    struct profile_totals totals;

    uint64_t seed;   /* the program's and the machine's */
    uint64_t random; /* the sampler's */
    double now_ns;
    double submitted_ns;
    double waited_ns;
    double anchored_ns;
    double marked_ns;  /* when the latest mark completed */
    double drained_ns; /* when all that is queued will have */
    double ends_ns[VIRTUAL_QUEUE];
    uint64_t submissions;
    double events;
    double closings;
    bool is_unmarked;
    struct record_cuda_tally *latest;
    struct record_cuda_tally tallies[VIRTUAL_KERNELS];
    struct record_cuda_stretches stretches;
    struct model model;
    struct lane lane;
};

void virtual_begin(struct virtual_run *run, uint64_t seed);
double virtual_between(struct virtual_run *run, double low, double high);

void virtual_launch(struct virtual_run *run, int kernel, double ns);
void virtual_stay_away(struct virtual_run *run, double ns);
void virtual_sync(struct virtual_run *run);

/* Waits for the stream, and sets the results. */
void virtual_end(struct virtual_run *run);

#endif
