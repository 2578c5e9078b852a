/* Calls that few programs make. rare_calls.c stands in for some of them. */
#define CUDA_ENABLE_DEPRECATED
#include "cuda/driver/abi.h"
#include "scenes.h"

static void old_launches(void)
{
    CUfunction f = test_kernel("old", 1000), g = test_kernel("together", 1000);
    CHECK(cuLaunch(f));
    CHECK(cuLaunchGrid(f, 2, 3));
    CHECK(cuLaunchGridAsync(f, 4, 5, test_stream()));
    CUDA_LAUNCH_PARAMS list[] = {{g, 1, 1, 1, 1, 1, 1, 0, test_stream(), NULL},
                                 {g, 1, 1, 1, 1, 1, 1, 0, test_stream(), NULL}};
    CHECK(cuLaunchCooperativeKernelMultiDevice(list, 2, 0));
    CHECK(cuCtxSynchronize());
}

static void attributes(void)
{
    static char host[64];
    CUdeviceptr block;
    CUstream stream = test_stream();
    CHECK(cuMemAlloc(&block, sizeof host));
    CHECK(BY_NAME("cuMemcpyWithAttributesAsync", CUdeviceptr, CUdeviceptr, size_t, void *,
                  CUstream)(block, (CUdeviceptr)host, 11, NULL, stream));
    CUDA_MEMCPY3D_BATCH_OP back = {
        .src.op.ptr.ptr = block, .dst.op.ptr.ptr = (CUdeviceptr)host, .extent = {13, 1, 1}};
    CHECK(BY_NAME("cuMemcpy3DWithAttributesAsync", void *, unsigned long long, CUstream)(&back, 0,
                                                                                         stream));
}

/* The second context may well get the first one's handle, but not its events. */
static void detach(void)
{
    for (int i = 0; i < 2; i++) {
        CUcontext context;
        CHECK(BY_NAME("cuCtxCreate_v2", CUcontext *, unsigned, CUdevice)(&context, 0, 0));
        test_launch(test_kernel("brief", 1000), NULL);
        CHECK(cuCtxDetach(context));
    }
}

static CUgraph graph_of(const char *name, CUgraphNode *node)
{
    CUgraph graph;
    CUDA_KERNEL_NODE_PARAMS kernel = {test_kernel(name, 1000), 1, 1, 1, 32, 1, 1, .extra = NULL};
    CHECK(cuGraphCreate(&graph, 0));
    CHECK(cuGraphAddKernelNode(node, graph, NULL, 0, &kernel));
    return graph;
}

/* Two launches: of the first form of every node, and of the second. */
static void node_changes(void)
{
    static char host[64];
    CUcontext context;
    CUdeviceptr block;
    CUgraphNode kernel, child, fill_node, copy_node, inner;
    CUgraphExec exec;
    CHECK(cuCtxGetCurrent(&context));
    CHECK(cuMemAlloc(&block, 4096));
    CUDA_MEMSET_NODE_PARAMS fill = {.dst = block, .elementSize = 4, .width = 10, .height = 1};
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                          .srcHost = host,
                          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                          .dstDevice = block,
                          .WidthInBytes = 7,
                          .Height = 1,
                          .Depth = 1};
    CUgraph graph = graph_of("first", &kernel);
    CHECK(cuGraphAddChildGraphNode(&child, graph, NULL, 0, graph_of("first_child", &inner)));
    CHECK(cuGraphAddMemsetNode(&fill_node, graph, NULL, 0, &fill, context));
    CHECK(cuGraphAddMemcpyNode(&copy_node, graph, NULL, 0, &copy, context));
    CHECK(cuGraphInstantiateWithFlags(&exec, graph, 0));
    CHECK(cuGraphLaunch(exec, NULL));

    fill.width = 100;
    copy.WidthInBytes = 50;
    CHECK(cuGraphExecMemsetNodeSetParams(exec, fill_node, &fill, context));
    CHECK(cuGraphExecMemcpyNodeSetParams(exec, copy_node, &copy, context));
    CHECK(cuGraphExecChildGraphNodeSetParams(exec, child, graph_of("second_child", &inner)));
#if CUDA_VERSION >= 12020
    CUgraphNodeParams any = {CU_GRAPH_NODE_TYPE_KERNEL, .kernel.func = test_kernel("second", 1)};
    CHECK(cuGraphExecNodeSetParams(exec, kernel, &any));
#endif
    CHECK(cuGraphLaunch(exec, NULL));
}

static CUgraph around(CUgraph child, CUgraphNode *node)
{
    CUgraph graph;
    CHECK(cuGraphCreate(&graph, 0));
    CHECK(cuGraphAddChildGraphNode(node, graph, NULL, 0, child));
    return graph;
}

static CUgraphNode only_node_in(CUgraphNode child)
{
    CUgraph graph;
    CUgraphNode node;
    CHECK(cuGraphChildGraphNodeGetGraph(child, &graph));
    CHECK(cuGraphGetNodes(graph, &node, &(size_t){1}));
    return node;
}

/* A memset of 1 byte, two child graphs deep. Changes make it 10 and then 100 bytes. */
static void inner_changes(void)
{
    CUcontext context;
    CUgraph graphs[2];
    CUgraphNode outer, unused;
    CUgraphExec exec;
    CUDA_MEMSET_NODE_PARAMS fill = {.elementSize = 1, .height = 1};
    CHECK(cuCtxGetCurrent(&context));
    CHECK(cuMemAlloc(&fill.dst, 100));
    for (int i = 0; i < 2; i++) {
        fill.width = i ? 10 : 1;
        CHECK(cuGraphCreate(&graphs[i], 0));
        CHECK(cuGraphAddMemsetNode(&unused, graphs[i], NULL, 0, &fill, context));
    }
    CHECK(cuGraphInstantiateWithFlags(&exec, around(around(graphs[0], &unused), &outer), 0));
    CHECK(cuGraphLaunch(exec, NULL));

    CUgraphNode inner = only_node_in(outer);
    CHECK(cuGraphExecChildGraphNodeSetParams(exec, inner, graphs[1]));
    CHECK(cuGraphLaunch(exec, NULL));
    fill.width = 100;
    CHECK(cuGraphExecMemsetNodeSetParams(exec, only_node_in(inner), &fill, context));
    CHECK(cuGraphLaunch(exec, NULL));
}

static void unknown_answers(void)
{
    void *hooked, *other;
    CHECK(cuGetProcAddress("cuLaunchKernel", &hooked, 99000, 0, NULL));
    CHECK(cuGetProcAddress("cuInit", &other, 99000, 0, NULL));
    REQUIRE(hooked == other);
}

int main(int argc, char **argv)
{
    static const struct scene scenes[] = {
        {"old-launches", old_launches},
        {"attributes", attributes},
        {"detach", detach},
        {"node-changes", node_changes},
        {"inner-changes", inner_changes},
        {"unknown-answers", unknown_answers},
    };
    return PLAY(scenes, argv[argc > 0]);
}
