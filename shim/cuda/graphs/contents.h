/*
 * The nodes of one executable graph, and totals over the enabled ones. Changing a node subtracts
 * its old share and adds the new one, so the cost does not depend on the graph's size. All memory
 * is mapped up front. The caller does the locking.
 */
#ifndef SHIM_CUDA_GRAPHS_CONTENTS_H
#define SHIM_CUDA_GRAPHS_CONTENTS_H

#include "core/hash_table.h"
#include "cuda/graphs/nodes.h"
#include "cuda/graphs/summary.h"
#include "record/graph_sizes.h"

struct contents {
    struct node *nodes; /* the start of the one mapping */
    size_t node_count;
    size_t mapped_bytes;
    struct hash_table node_places; /* from a handle to its index in `nodes` */

    struct exec_summary summary; /* its `graph` is left to the caller */
    struct record_graph_kernel *kernels;
    uint32_t kernel_count;
    struct hash_table kernel_places; /* from a name id to its index in `kernels` */
    /* Sums of hashes, so the same whatever the nodes' order. */
    uint64_t kernels_signature; /* of the kernels' names */
    uint64_t signature;         /* of all the work, with its sizes to within a power of two */

    uint32_t *memory_places; /* indexes of the nodes that allocate or free, in order */
    bool memory_places_are_stale;
};

/* False if there is no memory. */
bool contents_make(struct contents *contents, const struct node *nodes, size_t count);
void contents_free(struct contents *contents);

/* Fills in `sizes`, which is zeroed and has room for `kernel_count`. It reads every node. */
void contents_hash_sizes(const struct contents *contents, struct record_cuda_graph_sizes *sizes);

/* NULL if it has no such node. */
struct node *contents_find(const struct contents *contents, CUgraphNode handle);

/* The node keeps its handle, by which later changes name it, and stays enabled or disabled. */
void contents_replace(struct contents *contents, struct node *node, struct node fresh);
void contents_enable(struct contents *contents, struct node *node, bool enabled);

/* The nth, from 0, of the summary's `memory_nodes`. NULL past the last. */
const struct node *contents_memory_node(struct contents *contents, size_t nth);

#endif
