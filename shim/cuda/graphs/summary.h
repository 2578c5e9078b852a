/* What one launch of an executable graph does. */
#ifndef SHIM_CUDA_GRAPHS_SUMMARY_H
#define SHIM_CUDA_GRAPHS_SUMMARY_H

#include "record/cuda.h"

/* Memsets, and copies in each direction, pageable or not. */
enum { EXEC_WORK_KINDS = 1 + 2 * COPY_DIRECTIONS };

struct exec_summary {
    const struct record_cuda_graph *graph; /* NULL if there was no room */
    uint32_t kernel_nodes;
    uint32_t memory_nodes;
    uint32_t unseen_nodes;
    uint32_t work_count;
    struct exec_work {
        uint32_t kind; /* enum work_kind */
        uint32_t count;
        uint64_t bytes;
    } work[EXEC_WORK_KINDS];
};

#endif
