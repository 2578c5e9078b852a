#include "graphs.h"
#include "operations.h"

#include <cuda.h>
#include <stdbool.h>

/* A prime stride visits every node, and not in the graph's order. */
enum { CHILD_NODES = 4, STRIDE = 7919 };

static CUDA_KERNEL_NODE_PARAMS kernels[2];
static CUgraph children[2];
static CUgraphExec exec;
static struct node {
    CUgraphNode handle;
    bool which;
} kernel_nodes[MAX_NODES / 2], child_nodes[MAX_NODES / 2];

void prepare_graph(size_t node_count)
{
    CUgraph graph;
    CUgraphNode inner;

    if (exec)
        return;
    for (size_t i = 0; i < 2; i++) {
        kernels[i] = (CUDA_KERNEL_NODE_PARAMS){.gridDimX = 64, .gridDimY = 1, .gridDimZ = 1};
        cuModuleGetFunction(&kernels[i].func, NULL, i ? "decode" : "prefill");
        cuGraphCreate(&children[i], 0);
        for (size_t n = 0; n < CHILD_NODES; n++)
            cuGraphAddKernelNode(&inner, children[i], NULL, 0, &kernels[i]);
    }
    cuGraphCreate(&graph, 0);
    for (size_t i = 0; i < node_count / 2; i++) {
        cuGraphAddKernelNode(&kernel_nodes[i].handle, graph, NULL, 0, &kernels[0]);
        cuGraphAddChildGraphNode(&child_nodes[i].handle, graph, NULL, 0, children[0]);
    }
    cuGraphInstantiateWithFlags(&exec, graph, 0);
}

static struct node *flip_next(struct node *nodes, size_t node_count)
{
    static size_t next;

    next = (next + STRIDE) % (node_count / 2);
    nodes[next].which = !nodes[next].which;
    return &nodes[next];
}

void update_kernels(size_t count, size_t node_count)
{
    for (size_t i = 0; i < count; i++) {
        const struct node *node = flip_next(kernel_nodes, node_count);
        cuGraphExecKernelNodeSetParams(exec, node->handle, &kernels[node->which]);
    }
    calls_made.updates += count;
}

void update_children(size_t count, size_t node_count)
{
    for (size_t i = 0; i < count; i++) {
        const struct node *node = flip_next(child_nodes, node_count);
        cuGraphExecChildGraphNodeSetParams(exec, node->handle, children[node->which]);
    }
    calls_made.updates += count;
}
