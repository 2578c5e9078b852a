/* Gives a record's graphs their rows in the profile, by what they hold. */
#ifndef REPORT_MERGE_CUDA_GRAPHS_H
#define REPORT_MERGE_CUDA_GRAPHS_H

#include "report/merge/cuda/cuda.h"

/* One record's graphs. */
struct graph_reader {
    struct cuda_merge *merge;
    struct index by_number;
    struct index rows; /* the profile's, by signature */
};

struct graph_reader graph_reader_of(struct cuda_merge *merge);

/* The kernels that one launch of the graph runs; `*count` of them. */
const struct record_graph_kernel *graph_kernels(const struct graph_reader *reader, uint32_t number,
                                                size_t *count);

/* Finds or adds the graph's row, and counts its instantiations. Call it once for a number. */
struct profile_graph *graph_row(struct graph_reader *reader, uint32_t number);

/* "graph 3". */
const char *graph_name(struct pool *pool, const struct profile_graph *graph);

/* Joins the rows that merged profiles have for one graph, and gives each row an id of its own. */
void finish_graphs(struct profile *profile);

#endif
