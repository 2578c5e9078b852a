/* Usage: submissions SCENE. What it costs to give the simulated driver work, and how it is timed.
 */
#include <pthread.h>
#include <unistd.h>

#include "cuda_test.h"
#include "play.h"

static const uint64_t hour_ns = 3600000000000;
static CUcontext context;
static CUfunction kernel;
static CUstream stream;

static CUresult launch_with(CUstream on, void **arguments, void **extra)
{
    return cuLaunchKernel(kernel, 7, 1, 1, 32, 1, 1, 0, on, arguments, extra);
}

static void launch_for(CUstream on, uint64_t ns)
{
    CHECK(launch_with(on, (void *[]){&ns}, NULL));
}

#define PACKED(ns, bytes)                                                                          \
    ((void *[]){CU_LAUNCH_PARAM_BUFFER_SIZE, &(size_t){bytes}, CU_LAUNCH_PARAM_BUFFER_POINTER,     \
                &(uint64_t){ns}, CU_LAUNCH_PARAM_END})

static void direct_arguments(void)
{
    void *listed[] = {&(uint64_t){101}};
    CUlaunchConfig config = {1, 1, 1, 1, 1, 1, 0, stream, NULL, 0};
    CHECK(launch_with(stream, listed, NULL));
    CHECK(launch_with(stream, NULL, PACKED(102, 8)));
    CHECK(cuLaunchKernelEx(&config, kernel, NULL, PACKED(103, 16)));
    CHECK(cuLaunchCooperativeKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, listed));
    EXPECT(launch_with(stream, NULL, NULL), CUDA_ERROR_INVALID_VALUE);
    EXPECT(launch_with(stream, listed, PACKED(1, 8)), CUDA_ERROR_INVALID_VALUE);
    EXPECT(launch_with(stream, NULL, PACKED(1, 4)), CUDA_ERROR_INVALID_VALUE);
}

static void graph_arguments(void)
{
    uint64_t ns = 201;
    CUgraph graph;
    CUgraphExec exec;
    CUgraphNode node;
    CUDA_KERNEL_NODE_PARAMS parameters;
    CUgraphExecUpdateResultInfo outcome;
    CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CHECK(launch_with(stream, (void *[]){&ns}, NULL));
    CHECK(cuStreamEndCapture(stream, &graph));
    ns = 1; /* too late: the driver has its copy */
    CHECK(cuGraphInstantiateWithFlags(&exec, graph, 0));
    CHECK(cuGraphLaunch(exec, stream));

    CHECK(cuGraphGetNodes(graph, &node, &(size_t){1}));
    CHECK(cuGraphKernelNodeGetParams(node, &parameters));
    EXPECT(*(uint64_t *)parameters.kernelParams[0], 201);
    parameters.kernelParams = NULL;
    parameters.extra = PACKED(202, 8);
    CHECK(cuGraphExecKernelNodeSetParams(exec, node, &parameters));
    CHECK(cuGraphLaunch(exec, stream));

    parameters.extra = PACKED(203, 8);
    CHECK(cuGraphKernelNodeSetParams(node, &parameters));
    CHECK(cuGraphExecUpdate(exec, graph, &outcome));
    CHECK(cuGraphLaunch(exec, stream));
}

static void *launch_behind_an_hour(void *unused)
{
    CHECK(cuCtxSetCurrent(context));
    for (;;)
        launch_for(stream, hour_ns);
    return unused;
}

/* Once told to, it goes on while another thread is held up in a launch. */
static void beside_a_launch(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, launch_behind_an_hour, NULL);
    REQUIRE(getchar() == '\n');
    CUstream other = test_stream();
    CUevent event;
    CHECK(cuEventCreate(&event, 0));
    CHECK(cuEventRecord(event, other));
    CHECK(cuStreamSynchronize(other));
    _exit(0);
}

int main(int argc, char **argv)
{
    static const struct scene scenes[] = {
        {"direct_arguments", direct_arguments},
        {"graph_arguments", graph_arguments},
        {"beside_a_launch", beside_a_launch},
    };
    CUmodule module;
    char *ptx = ptx_with_argument("timed");
    context = test_context(0);
    stream = test_stream();
    CHECK(cuModuleLoadData(&module, ptx));
    CHECK(cuModuleGetFunction(&kernel, module, "timed"));
    free(ptx);
    return PLAY_COLD(scenes, argc == 2 ? argv[1] : NULL);
}
