/*
 * What a graph holds besides its kernels' names. Nothing here depends on the process, so with the
 * names' text it gives a signature by which other processes and runs know the same graph.
 */
#ifndef RECORD_GRAPH_SIZES_H
#define RECORD_GRAPH_SIZES_H

#include "record/cuda.h"

/* An entry that stands for the same kernels at many sizes has none. */
struct record_cuda_graph_sizes {
    struct record_entry entry;
    uint32_t number; /* of a record_cuda_graph, which is published after it */
    /* Sums of record_graph_hash, so the same whatever the nodes' order. */
    uint32_t others;    /* over the nodes that are not kernels: their kinds and size classes */
    uint32_t kernels[]; /* for each of that graph's kernels, over its nodes' size classes */
};

/* SplitMix64's output function. Stored baselines hold its results, so it must not change. */
static inline uint64_t record_graph_hash(uint64_t value)
{
    value += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

#endif
