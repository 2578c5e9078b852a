/*
 * Usage: graph-updates SCENE SEED TURNS. Changes an executable graph at random in each turn, in
 * every way that the driver has, and launches it. It prints "start" and "end" around the turns.
 */
#include <stdbool.h>

#include "scenes.h"

enum { KERNELS = 200, NODES = 300, CHILD_NODES = 4, BYTES = 4096, WARM_UP_TURNS = 100 };
enum kind { KERNEL, COPY, FILL, CHILD, KINDS };

struct graph {
    CUgraph handle;
    CUgraphNode nodes[NODES];
};

static unsigned seed;
static int turns;
static bool kernels_vary;
static CUcontext context;
static CUfunction kernels[KERNELS];
static CUdeviceptr block;
static char pageable[BYTES];
static void *pinned;
static enum kind kinds[NODES];
static struct graph original, others[3];
static CUgraph children[8];
static CUgraphExec exec;

static unsigned below(size_t limit)
{
    return (unsigned)((size_t)rand_r(&seed) % limit);
}

/* As likely in one power of two as in another. */
static unsigned any_size(void)
{
    return 1 + below(1U << below(12));
}

static CUDA_KERNEL_NODE_PARAMS any_kernel(unsigned place)
{
    CUfunction kernel = kernels[kernels_vary ? below(KERNELS) : place % KERNELS];
    return (CUDA_KERNEL_NODE_PARAMS){kernel, any_size(), 1, 1, 32, 1, 1, .extra = NULL};
}

static void *any_host_memory(void)
{
    return below(2) ? pageable : pinned;
}

static CUDA_MEMCPY3D any_copy(void)
{
    return (CUDA_MEMCPY3D){
        .srcMemoryType = below(2) ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
        .srcHost = any_host_memory(),
        .srcDevice = block,
        .dstMemoryType = below(2) ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
        .dstHost = any_host_memory(),
        .dstDevice = block,
        .WidthInBytes = any_size(),
        .Height = 1,
        .Depth = 1,
    };
}

static CUDA_MEMSET_NODE_PARAMS any_fill(void)
{
    return (CUDA_MEMSET_NODE_PARAMS){block, .elementSize = 1, .width = any_size(), .height = 1};
}

static CUgraph any_child(void)
{
    return children[below(sizeof children / sizeof(CUgraph))];
}

static CUgraphNode add_node(CUgraph graph, enum kind kind, unsigned place)
{
    CUgraphNode node;
    CUDA_KERNEL_NODE_PARAMS kernel = any_kernel(place);
    CUDA_MEMCPY3D copy = any_copy();
    CUDA_MEMSET_NODE_PARAMS fill = any_fill();
    CHECK(kind == KERNEL ? cuGraphAddKernelNode(&node, graph, NULL, 0, &kernel)
          : kind == COPY ? cuGraphAddMemcpyNode(&node, graph, NULL, 0, &copy, context)
          : kind == FILL ? cuGraphAddMemsetNode(&node, graph, NULL, 0, &fill, context)
                         : cuGraphAddChildGraphNode(&node, graph, NULL, 0, any_child()));
    return node;
}

/* It has a child of its own. */
static CUgraph make_child(void)
{
    CUgraph inner, child;
    CUgraphNode node;
    CHECK(cuGraphCreate(&inner, 0));
    CHECK(cuGraphCreate(&child, 0));
    for (unsigned i = 0; i < CHILD_NODES; i++)
        add_node(i % 2 ? inner : child, i % CHILD, i);
    CHECK(cuGraphAddChildGraphNode(&node, child, NULL, 0, inner));
    return child;
}

/* Memory is allocated before the other nodes and freed after them. */
static void make_graph(struct graph *graph)
{
    CUgraphNode node;
    CUDA_MEM_ALLOC_NODE_PARAMS wanted = {.poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                         .poolProps.location.type = CU_MEM_LOCATION_TYPE_DEVICE,
                                         .bytesize = any_size()};
    CHECK(cuGraphCreate(&graph->handle, 0));
    CHECK(cuGraphAddMemAllocNode(&node, graph->handle, NULL, 0, &wanted));
    for (unsigned i = 0; i < NODES; i++)
        graph->nodes[i] = add_node(graph->handle, kinds[i], i);
    CHECK(cuGraphAddMemFreeNode(&node, graph->handle, NULL, 0, wanted.dptr));
}

static void set_by_its_own_call(unsigned place)
{
    CUgraphNode node = original.nodes[place];
    enum kind kind = kinds[place];
    CUDA_KERNEL_NODE_PARAMS kernel = any_kernel(place);
    CUDA_MEMCPY3D copy = any_copy();
    CUDA_MEMSET_NODE_PARAMS fill = any_fill();
    CHECK(kind == KERNEL ? cuGraphExecKernelNodeSetParams(exec, node, &kernel)
          : kind == COPY ? cuGraphExecMemcpyNodeSetParams(exec, node, &copy, context)
          : kind == FILL ? cuGraphExecMemsetNodeSetParams(exec, node, &fill, context)
                         : cuGraphExecChildGraphNodeSetParams(exec, node, any_child()));
}

static void set_by_the_generic_call(unsigned place)
{
    CUgraphNodeParams any = {0};
    CUDA_KERNEL_NODE_PARAMS kernel = any_kernel(place);
    CUDA_MEMSET_NODE_PARAMS fill = any_fill();
    CHECK(cuGraphNodeGetType(original.nodes[place], &any.type));
    if (kinds[place] == KERNEL)
        memcpy(&any.kernel, &kernel, sizeof kernel);
    else if (kinds[place] == FILL)
        memcpy(&any.memset, &fill, sizeof fill);
    else if (kinds[place] == COPY)
        any.memcpy.copyParams = any_copy();
    else
        any.graph.graph = any_child();
    CHECK(cuGraphExecNodeSetParams(exec, original.nodes[place], &any));
}

static void enable_or_disable(unsigned place)
{
    if (kinds[place] == CHILD)
        return;
    CHECK(cuGraphNodeSetEnabled(exec, original.nodes[place], below(2)));
    if (kinds[place] == KERNEL && !kernels_vary)
        CHECK(cuGraphNodeSetEnabled(exec, original.nodes[place], 1));
}

static void take_turn(void)
{
    static void (*const changes[])(unsigned) = {set_by_its_own_call, set_by_the_generic_call,
                                                enable_or_disable};
    CUgraphExecUpdateResultInfo outcome;
    if (below(10) == 0)
        CHECK(cuGraphExecUpdate(exec, others[below(3)].handle, &outcome));
    for (unsigned left = below(40); left; left--)
        changes[below(3)](below(NODES));
    CHECK(cuGraphLaunch(exec, NULL));
}

static void prepare(void)
{
    CHECK(cuCtxGetCurrent(&context));
    CHECK(cuMemAlloc(&block, BYTES));
    CHECK(cuMemAllocHost(&pinned, BYTES));
    for (int i = 0; i < KERNELS; i++) {
        char name[16];
        snprintf(name, sizeof name, "k%d", i);
        kernels[i] = test_kernel(name, 1);
    }
    for (size_t i = 0; i < sizeof children / sizeof(CUgraph); i++)
        children[i] = make_child();
    for (int i = 0; i < NODES; i++)
        kinds[i] = below(2) ? KERNEL : below(KINDS);
    make_graph(&original);
    for (int i = 0; i < 3; i++)
        make_graph(&others[i]);
    CHECK(cuGraphInstantiateWithFlags(&exec, original.handle, 0));
}

/* One loop, which the compiler may not split: learning a new call site takes system calls. */
static void take_turns(int warm_up_turns)
{
    for (volatile int i = -warm_up_turns; i < turns; i++) {
        if (i == 0)
            puts("start");
        take_turn();
    }
    puts("end");
    CHECK(cuCtxSynchronize());
}

static void anything(void)
{
    kernels_vary = true;
    prepare();
    take_turns(0);
}

/* Only sizes and copies differ from one launch to the next. */
static void same_kernels(void)
{
    prepare();
    take_turns(WARM_UP_TURNS);
}

/* With no launch, and no warm-up. */
static void only_changes(void)
{
    kernels_vary = true;
    prepare();
    puts("start");
    for (int i = 0; i < turns; i++) {
        set_by_its_own_call(below(NODES));
        set_by_the_generic_call(below(NODES));
        enable_or_disable(below(NODES));
    }
    puts("end");
}

int main(int argc, char **argv)
{
    static const struct scene scenes[] = {
        {"anything", anything},
        {"same-kernels", same_kernels},
        {"only-changes", only_changes},
    };
    REQUIRE(argc == 4);
    seed = (unsigned)strtoul(argv[2], NULL, 10);
    turns = (int)strtol(argv[3], NULL, 10);
    return PLAY(scenes, argv[1]);
}
