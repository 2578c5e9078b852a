/* Reads a graph's nodes from the driver: what each will do when the graph is launched. */
#ifndef SHIM_CUDA_GRAPHS_NODES_H
#define SHIM_CUDA_GRAPHS_NODES_H

#include <stdbool.h>
#include <stdint.h>

#include "cuda/driver/abi.h"

/* The values are part of graphs' signatures, which stored baselines hold. */
enum node_kind {
    NODE_IDLE, /* does nothing that is counted */
    NODE_KERNEL,
    NODE_WORK, /* a copy or memset */
    NODE_ALLOC,
    NODE_FREE,
    NODE_CHILD,  /* its graph's nodes follow it */
    NODE_UNSEEN, /* could not be read, or is of an unknown type */
};

struct node {
    CUgraphNode handle;
    uint64_t bytes;
    uint64_t address;
    /* A kernel's name id, a work_kind, an allocation's device, or a child's count of nodes. */
    uint32_t detail;
    uint8_t kind; /* enum node_kind */
    uint8_t size_class;
    bool disabled;
};

/* All zeroes is empty. It keeps its memory, so reading a graph no larger makes no system call. */
struct nodes {
    struct node *all;
    size_t count;
    size_t all_bytes;
    CUgraphNode *handles; /* a stack: those of each graph that is being read */
    size_t handle_count;
    size_t handles_bytes;
};

/* Replaces `nodes` by the graph's, with child graphs flattened. False if out of memory. */
bool nodes_read(struct nodes *nodes, CUgraph graph);

struct node node_of_kernel_v1(const CUDA_KERNEL_NODE_PARAMS_v1 *kernel);
struct node node_of_kernel(const CUDA_KERNEL_NODE_PARAMS_v2 *kernel);
struct node node_of_copy(const CUDA_MEMCPY3D *copy);
struct node node_of_memset(const CUDA_MEMSET_NODE_PARAMS *fill);

#endif
