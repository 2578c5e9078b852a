/* The steps of merge_cuda and finish_cuda. */
#ifndef REPORT_MERGE_CUDA_CUDA_H
#define REPORT_MERGE_CUDA_CUDA_H

#include "report/merge/parts.h"

/* One record on its way into the profile. */
struct cuda_merge {
    struct profile *profile;
    const struct record *record;
    const struct record_cuda_process *entry;
    struct profile_process *process;
    struct profile_totals totals; /* of this record alone */
};

static inline void add_to(int64_t *sum, uint64_t counter)
{
    *sum = profile_sum(*sum, profile_number(counter));
}

void merge_launches(struct cuda_merge *merge);
void merge_calls(struct cuda_merge *merge);
void merge_devices(struct cuda_merge *merge);

/* Replaces sums of peaks by the most that processes which ran side by side can have held. */
void finish_peaks(struct profile *profile);

#endif
