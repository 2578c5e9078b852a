#include "driver/graph.h"

#include <string.h>

#include "driver/memory.h"

static struct table graphs = {.object_bytes = sizeof(struct CUgraph_st), .capacity = 1 << 16};
static struct table nodes = {.object_bytes = sizeof(struct CUgraphNode_st), .capacity = 1 << 18};

CUgraph graph_new(void)
{
    return table_add(&graphs);
}

CUresult graph_check(CUgraph graph)
{
    return table_has(&graphs, graph) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUgraph clone_graph(CUgraph original)
{
    CUgraph graph = graph_new();
    for (CUgraphNode node = original->first; node; node = node->next)
        graph_add(NULL, graph, &node->work);
    return graph;
}

CUresult graph_add(CUgraphNode *made, CUgraph graph, const struct work *work)
{
    TRY(graph_check(graph));
    CUgraphNode node = table_add(&nodes);
    node->work = *work;
    if (work->type == CU_GRAPH_NODE_TYPE_GRAPH)
        node->work.child = clone_graph(work->child);
    *(graph->last ? &graph->last->next : &graph->first) = node;
    graph->last = node;
    if (made)
        *made = node;
    return CUDA_SUCCESS;
}

static CUresult destroy(CUgraph graph)
{
    TRY(graph_check(graph));
    for (CUgraphNode node = graph->first; node; node = node->next) {
        if (node->work.type == CU_GRAPH_NODE_TYPE_GRAPH)
            destroy(node->work.child);
        table_remove(&nodes, node);
    }
    table_remove(&graphs, graph);
    return CUDA_SUCCESS;
}

static CUresult get_nodes(CUgraph graph, CUgraphNode *found, size_t *count)
{
    TRY(graph_check(graph));
    if (!count)
        return CUDA_ERROR_INVALID_VALUE;
    size_t given = 0;
    for (CUgraphNode node = graph->first; node && (!found || given < *count); node = node->next) {
        if (found)
            found[given] = node;
        given++;
    }
    for (size_t i = given; found && i < *count; i++)
        found[i] = NULL;
    *count = given;
    return CUDA_SUCCESS;
}

static CUresult check_node(CUgraphNode node, CUgraphNodeType type)
{
    return table_has(&nodes, node) && node->work.type == type ? CUDA_SUCCESS
                                                              : CUDA_ERROR_INVALID_VALUE;
}

CUDA_KERNEL_NODE_PARAMS *graph_widen(const CUDA_KERNEL_NODE_PARAMS_v1 *old,
                                     CUDA_KERNEL_NODE_PARAMS *room)
{
    return old ? memcpy(room, old, sizeof *old) : NULL;
}

static CUresult add_kernel(CUgraphNode *made, CUgraph graph, const CUDA_KERNEL_NODE_PARAMS *kernel)
{
    struct work work;
    return kernel_prepare(kernel, &work) ?: graph_add(made, graph, &work);
}

static CUresult get_kernel(CUgraphNode node, void *parameters, size_t bytes)
{
    TRY(check_node(node, CU_GRAPH_NODE_TYPE_KERNEL));
    if (!parameters)
        return CUDA_ERROR_INVALID_VALUE;
    memcpy(parameters, kernel_parameters(&node->work.kernel), bytes);
    return CUDA_SUCCESS;
}

static CUresult add_copy(CUgraphNode *made, CUgraph graph, const CUDA_MEMCPY3D *copy)
{
    TRY(copy_check(copy));
    return graph_add(made, graph, &(struct work){CU_GRAPH_NODE_TYPE_MEMCPY, .copy = *copy});
}

static CUresult add_fill(CUgraphNode *made, CUgraph graph, const CUDA_MEMSET_NODE_PARAMS *fill)
{
    if (!fill)
        return CUDA_ERROR_INVALID_VALUE;
    return graph_add(made, graph, &(struct work){CU_GRAPH_NODE_TYPE_MEMSET, .fill = *fill});
}

static CUresult add_allocation(CUgraphNode *made, CUgraph graph, CUDA_MEM_ALLOC_NODE_PARAMS *wanted)
{
    struct work work;
    if (!wanted)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(pool_plan_allocation(wanted->poolProps.location.id, wanted->bytesize, &work));
    wanted->dptr = work.allocation.dptr;
    return graph_add(made, graph, &work);
}

#define NEW_NODE CUgraphNode *made, CUgraph graph, const CUgraphNode *dependencies, size_t count

ENTRY(cuGraphCreate, , 10000, INITIALIZED, (CUgraph * made, unsigned flags),
      GIVE(made, graph_new()))
ENTRY(cuGraphClone, , 10000, INITIALIZED, (CUgraph * made, CUgraph graph),
      graph_check(graph) ?: GIVE(made, clone_graph(graph)))
ENTRY(cuGraphDestroy, , 10000, INITIALIZED, (CUgraph graph), destroy(graph))
ENTRY(cuGraphGetNodes, , 10000, INITIALIZED, (CUgraph graph, CUgraphNode *found, size_t *count),
      get_nodes(graph, found, count))
ENTRY(cuGraphNodeGetType, , 10000, INITIALIZED, (CUgraphNode node, CUgraphNodeType *type),
      table_has(&nodes, node) ? GIVE(type, node->work.type) : CUDA_ERROR_INVALID_VALUE)

ENTRY(cuGraphAddEmptyNode, , 10000, INITIALIZED, (NEW_NODE),
      graph_add(made, graph, &(struct work){.type = CU_GRAPH_NODE_TYPE_EMPTY}))
/* Not NVIDIA's. It makes a node of a kind that is not simulated, which does nothing. */
ENTRY(simcuda_add_node, , 10000, INITIALIZED, (CUgraph graph, int type),
      graph_add(NULL, graph, &(struct work){.type = (CUgraphNodeType)type}))
ENTRY(cuGraphAddKernelNode, , 10000, INITIALIZED,
      (NEW_NODE, const CUDA_KERNEL_NODE_PARAMS_v1 *kernel),
      add_kernel(made, graph, graph_widen(kernel, &(CUDA_KERNEL_NODE_PARAMS){0})))
ENTRY(cuGraphAddKernelNode, _v2, 12000, INITIALIZED,
      (NEW_NODE, const CUDA_KERNEL_NODE_PARAMS *kernel), add_kernel(made, graph, kernel))
ENTRY(cuGraphAddMemcpyNode, , 10000, INITIALIZED,
      (NEW_NODE, const CUDA_MEMCPY3D *copy, CUcontext context), add_copy(made, graph, copy))
ENTRY(cuGraphAddMemsetNode, , 10000, INITIALIZED,
      (NEW_NODE, const CUDA_MEMSET_NODE_PARAMS *fill, CUcontext context),
      add_fill(made, graph, fill))
ENTRY(cuGraphAddChildGraphNode, , 10000, INITIALIZED, (NEW_NODE, CUgraph child),
      graph_check(child)
          ?: graph_add(made, graph, (&(struct work){CU_GRAPH_NODE_TYPE_GRAPH, .child = child})))
ENTRY(cuGraphAddMemAllocNode, , 11040, INITIALIZED, (NEW_NODE, CUDA_MEM_ALLOC_NODE_PARAMS *wanted),
      add_allocation(made, graph, wanted))
ENTRY(cuGraphAddMemFreeNode, , 11040, INITIALIZED, (NEW_NODE, CUdeviceptr address),
      graph_add(made, graph, (&(struct work){CU_GRAPH_NODE_TYPE_MEM_FREE, .freed = address})))

ENTRY(cuGraphKernelNodeGetParams, , 10000, INITIALIZED,
      (CUgraphNode node, CUDA_KERNEL_NODE_PARAMS_v1 *kernel),
      get_kernel(node, kernel, sizeof *kernel))
ENTRY(cuGraphKernelNodeGetParams, _v2, 12000, INITIALIZED,
      (CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *kernel), get_kernel(node, kernel, sizeof *kernel))
ENTRY(cuGraphKernelNodeSetParams, _v2, 12000, INITIALIZED,
      (CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *kernel),
      check_node(node, CU_GRAPH_NODE_TYPE_KERNEL) ?: kernel_prepare(kernel, &node->work))
ENTRY(cuGraphMemcpyNodeGetParams, , 10000, INITIALIZED, (CUgraphNode node, CUDA_MEMCPY3D *copy),
      check_node(node, CU_GRAPH_NODE_TYPE_MEMCPY) ?: GIVE(copy, node->work.copy))
ENTRY(cuGraphMemsetNodeGetParams, , 10000, INITIALIZED,
      (CUgraphNode node, CUDA_MEMSET_NODE_PARAMS *fill),
      check_node(node, CU_GRAPH_NODE_TYPE_MEMSET) ?: GIVE(fill, node->work.fill))
ENTRY(cuGraphChildGraphNodeGetGraph, , 10000, INITIALIZED, (CUgraphNode node, CUgraph *child),
      check_node(node, CU_GRAPH_NODE_TYPE_GRAPH) ?: GIVE(child, node->work.child))
ENTRY(cuGraphMemAllocNodeGetParams, , 11040, INITIALIZED,
      (CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS *allocation),
      check_node(node, CU_GRAPH_NODE_TYPE_MEM_ALLOC) ?: GIVE(allocation, node->work.allocation))
ENTRY(cuGraphMemFreeNodeGetParams, , 11040, INITIALIZED, (CUgraphNode node, CUdeviceptr *address),
      check_node(node, CU_GRAPH_NODE_TYPE_MEM_FREE) ?: GIVE(address, node->work.freed))
