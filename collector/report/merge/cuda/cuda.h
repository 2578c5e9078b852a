/* Merging a record's CUDA entries: what the files behind merge_cuda and finish_cuda share. */
#ifndef REPORT_MERGE_CUDA_CUDA_H
#define REPORT_MERGE_CUDA_CUDA_H

#include "report/merge/parts.h"

/* The state of merging one record. */
struct cuda_merge {
    struct profile *profile;
    const struct record *record;
    const struct record_cuda_process *entry;
    struct profile_process *process;
    struct profile_totals totals; /* of this record alone */
};

void merge_launches(struct cuda_merge *merge);
void merge_calls(struct cuda_merge *merge);
void merge_devices(struct cuda_merge *merge);

/* Corrects the merged memory peaks, so that only processes whose lifetimes overlap are added. */
void finish_peaks(struct profile *profile);

#endif
