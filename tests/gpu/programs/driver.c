/* Usage: driver work|short|launches
 *
 * Programs of the driver API. What they say of themselves follows from this source alone.
 */
#include "device.h"

enum { MIB = 1 << 20 };

static CUstream stream;

static CUgraphExec capture_twice(CUfunction kernel)
{
    CUgraph graph;
    CUgraphExec exec;
    CALL(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    launch(kernel, stream, NULL);
    launch(kernel, stream, NULL);
    CALL(cuStreamEndCapture, stream, &graph);
    CALL(cuGraphInstantiateWithFlags, &exec, graph, 0);
    return exec;
}

/* Some of everything that gpuprof counts. The peak is neither the sum nor the last figure. */
static void work(void)
{
    enum { STEPS = 100 };
    static char pageable[MIB];
    CUfunction kernel = load_spin("work", 1000);
    CUgraphExec graph = capture_twice(load_spin("node", 500));
    CUevent event = new_event();
    CUdeviceptr kept, passing;
    CALL(cuMemAlloc, &kept, 8 * MIB);
    CALL(cuMemAlloc, &passing, 64 * MIB);
    CALL(cuMemFree, passing);
    CALL(cuMemAllocAsync, &passing, 32 * MIB, stream);
    CALL(cuMemFreeAsync, passing, stream);
    int64_t start_ns = now_ns();
    for (int step = 0; step < STEPS; step++) {
        CALL(cuMemcpyHtoD, kept, pageable, MIB);
        CALL(cuMemsetD32, kept, 0, 1024);
        CALL(cuCtxSynchronize);
        launch(kernel, stream, NULL);
        CALL(cuMemsetD8Async, kept, 1, MIB, stream);
        CALL(cuEventRecord, event, stream);
        CALL(cuEventSynchronize, event);
        CALL(cuGraphLaunch, graph, stream);
        CALL(cuStreamSynchronize, stream);
    }
    say("totals/launches", STEPS);
    say("totals/replayed_launches", 2 * STEPS);
    say("totals/syncs", 3 * STEPS);
    say("memsets/bytes", STEPS * (MIB + 4096));
    say("totals/peak_bytes", 72 * MIB);
    say("totals/live_bytes", 8 * MIB);
    say_loop_took(start_ns);
}

/* Kernels of 2 to 200 µs: each alone on an idle stream, and queued behind a long one. */
static void short_kernels(void)
{
    enum { ROUNDS = 8, LAUNCHES = 64 };
    CUfunction ahead = load_spin("ahead", 2000);
    int64_t start_ns = now_ns();
    for (int i = 0; i < SHORT_LENGTHS; i++) {
        CUfunction idle = load_spin("idle", short_lengths_us[i]);
        CUfunction queued = load_spin("queued", short_lengths_us[i]);
        for (int round = 0; round < ROUNDS; round++) {
            for (int count = 0; count < LAUNCHES; count++) {
                launch(idle, stream, NULL);
                CALL(cuStreamSynchronize, stream);
            }
            launch(ahead, stream, NULL);
            for (int count = 0; count < LAUNCHES; count++)
                launch(queued, stream, NULL);
            CALL(cuStreamSynchronize, stream);
        }
    }
    say("totals/launches", SHORT_LENGTHS * ROUNDS * (2 * LAUNCHES + 1));
    say_loop_took(start_ns);
}

/* The worst case for a profiler: nothing but launches of a kernel that takes no time. */
static void launches(void)
{
    CUfunction kernel = load_spin("empty", 0);
    int64_t start_ns = now_ns();
    for (int count = 0; count < 200000; count++)
        launch(kernel, stream, NULL);
    CALL(cuStreamSynchronize, stream);
    say_loop_took(start_ns);
}

int main(int argc, char **argv)
{
    static const struct program programs[] = {
        {"work", work}, {"short", short_kernels}, {"launches", launches}, {0}};
    const struct program *program = chosen_program(programs, argc, argv);
    open_device();
    stream = new_stream();
    program->run();
    return 0;
}
