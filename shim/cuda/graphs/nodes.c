#include "cuda/graphs/nodes.h"

#include <string.h>

#include "core/private.h"
#include "cuda/launch/kernels.h"
#include "cuda/launch/launch.h"
#include "cuda/memory/copies.h"

enum { MAX_DEPTH = 16, FIRST_BYTES = 4096 };

static const struct node unseen = {.kind = NODE_UNSEEN};

struct node node_of_kernel(const CUDA_KERNEL_NODE_PARAMS_v2 *kernel)
{
    struct launch launch = launch_of(kernel->func ? (void *)kernel->func : (void *)kernel->kern,
                                     kernel->gridDimX, kernel->gridDimY, kernel->gridDimZ, NULL);
    return (struct node){.kind = NODE_KERNEL,
                         .detail = launch.handle ? kernel_look_up(launch.handle, false).name : 0,
                         .size_class = (uint8_t)size_class_of(launch.blocks)};
}

/* Each later version of these parameters begins with the one before. */
struct node node_of_kernel_v1(const CUDA_KERNEL_NODE_PARAMS_v1 *kernel)
{
    CUDA_KERNEL_NODE_PARAMS_v2 later = {0};
    memcpy(&later, kernel, sizeof *kernel);
    return node_of_kernel(&later);
}

struct node node_of_copy(const CUDA_MEMCPY3D *copy)
{
    return (struct node){.kind = NODE_WORK,
                         .detail = copy_kind_3d(copy),
                         .bytes = copy->WidthInBytes * copy->Height * copy->Depth};
}

struct node node_of_memset(const CUDA_MEMSET_NODE_PARAMS *fill)
{
    return (struct node){.kind = NODE_WORK,
                         .detail = WORK_MEMSET,
                         .bytes = fill->width * fill->height * fill->elementSize};
}

static struct node read_kernel(CUgraphNode handle)
{
    CUDA_KERNEL_NODE_PARAMS_v2 kernel = {0};
    CUDA_KERNEL_NODE_PARAMS_v1 earlier = {0};
    if (DRIVER(kernel_node_v2, handle, &kernel) == CUDA_SUCCESS)
        return node_of_kernel(&kernel);
    if (DRIVER(kernel_node, handle, &earlier) == CUDA_SUCCESS)
        return node_of_kernel_v1(&earlier);
    return (struct node){.kind = NODE_KERNEL};
}

static struct node read_node(CUgraphNode handle, CUgraphNodeType type)
{
    union {
        CUDA_MEMCPY3D copy;
        CUDA_MEMSET_NODE_PARAMS fill;
        CUDA_MEM_ALLOC_NODE_PARAMS alloc;
        CUdeviceptr address;
    } as = {0};
    switch ((int)type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return read_kernel(handle);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return DRIVER(copy_node, handle, &as.copy) ? unseen : node_of_copy(&as.copy);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return DRIVER(memset_node, handle, &as.fill) ? unseen : node_of_memset(&as.fill);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        if (DRIVER(alloc_node, handle, &as.alloc) != CUDA_SUCCESS)
            return unseen;
        return (struct node){.kind = NODE_ALLOC,
                             .bytes = as.alloc.bytesize,
                             .address = as.alloc.dptr,
                             .detail = (uint32_t)as.alloc.poolProps.location.id};
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        if (DRIVER(free_node, handle, &as.address) != CUDA_SUCCESS)
            return unseen;
        return (struct node){.kind = NODE_FREE, .address = as.address};
    case CU_GRAPH_NODE_TYPE_HOST:
    case CU_GRAPH_NODE_TYPE_EMPTY:
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        return (struct node){.kind = NODE_IDLE};
    default: /* a conditional node, a batch of copies, or something newer still */
        return unseen;
    }
}

/* Gives `start`, or a larger copy of it that has `wanted_bytes`. NULL if there is no memory. */
static void *with_room(void *start, size_t *bytes, size_t wanted_bytes)
{
    if (wanted_bytes <= *bytes)
        return start;
    size_t larger_bytes = FIRST_BYTES;
    while (larger_bytes < wanted_bytes)
        larger_bytes *= 2;
    void *larger = private_map(larger_bytes);
    if (!larger)
        return NULL;
    if (start) {
        memcpy(larger, start, *bytes);
        private_unmap(start, *bytes);
    }
    *bytes = larger_bytes;
    return larger;
}

static bool append(struct nodes *nodes, struct node node, CUgraphNode handle)
{
    struct node *all = with_room(nodes->all, &nodes->all_bytes, (nodes->count + 1) * sizeof node);
    if (!all)
        return false;
    nodes->all = all;
    node.handle = handle;
    nodes->all[nodes->count++] = node;
    return true;
}

static bool read_graph(struct nodes *nodes, CUgraph graph, unsigned depth);

static bool read_child(struct nodes *nodes, CUgraphNode handle, unsigned depth)
{
    CUgraph child;
    if (depth == MAX_DEPTH || DRIVER(child_node, handle, &child) != CUDA_SUCCESS)
        return append(nodes, unseen, handle);
    size_t place = nodes->count;
    if (!append(nodes, (struct node){.kind = NODE_CHILD}, handle) ||
        !read_graph(nodes, child, depth + 1))
        return false;
    nodes->all[place].detail = (uint32_t)(nodes->count - place - 1);
    return true;
}

static bool read_graph(struct nodes *nodes, CUgraph graph, unsigned depth)
{
    size_t count = 0;
    if (DRIVER(graph_nodes, graph, NULL, &count) != CUDA_SUCCESS)
        return append(nodes, unseen, NULL);
    if (count == 0)
        return true;
    size_t first = nodes->handle_count;
    CUgraphNode *handles =
        with_room(nodes->handles, &nodes->handles_bytes, (first + count) * sizeof(CUgraphNode));
    if (!handles)
        return false;
    nodes->handles = handles;
    if (DRIVER(graph_nodes, graph, handles + first, &count) != CUDA_SUCCESS)
        return append(nodes, unseen, NULL);
    nodes->handle_count += count;
    bool fits = true;
    for (size_t i = 0; i < count && fits; i++) {
        CUgraphNode handle = nodes->handles[first + i]; /* reading a child may move the stack */
        CUgraphNodeType type;
        if (DRIVER(node_type, handle, &type) != CUDA_SUCCESS)
            fits = append(nodes, unseen, handle);
        else if (type == CU_GRAPH_NODE_TYPE_GRAPH)
            fits = read_child(nodes, handle, depth);
        else
            fits = append(nodes, read_node(handle, type), handle);
    }
    nodes->handle_count = first;
    return fits;
}

bool nodes_read(struct nodes *nodes, CUgraph graph)
{
    nodes->count = nodes->handle_count = 0;
    if (read_graph(nodes, graph, 0))
        return true;
    nodes->count = 0;
    return false;
}
