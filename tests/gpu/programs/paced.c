/* Usage: paced gpu-bound|starved|launch-bound
 *
 * Programs of the driver API that keep the GPU busy, or leave it idle for one reason each.
 */
#include "device.h"

static CUstream stream;

static void launch_many(CUfunction kernel, int count)
{
    for (int i = 0; i < count; i++)
        launch(kernel, stream, NULL);
}

static void gpu_bound(void)
{
    CUfunction kernel = load_spin("queued", 250);
    for (int step = 0; step < 4; step++) {
        launch_many(kernel, 200);
        CALL(cuStreamSynchronize, stream);
    }
}

/* Each batch is late, and comes on a stream of its own. Only every other step ends in a wait. */
static void starved(void)
{
    /* The simulated driver spends no host time on the bytes of so large a block. */
    enum { BATCH_BYTES = 20 << 20, LOAD_NS = 6 * 1000 * 1000 };
    CUfunction kernel = load_spin("fed", 250);
    CUstream copies = new_stream();
    CUevent copied;
    CUdeviceptr batch;
    void *pinned;
    CALL(cuEventCreate, &copied, CU_EVENT_DISABLE_TIMING);
    CALL(cuMemAlloc, &batch, BATCH_BYTES);
    CALL(cuMemAllocHost, &pinned, BATCH_BYTES);
    for (int step = 0; step < 30; step++) {
        nanosleep(&(struct timespec){.tv_nsec = LOAD_NS}, NULL);
        CALL(cuMemcpyHtoDAsync, batch, pinned, BATCH_BYTES, copies);
        CALL(cuEventRecord, copied, copies);
        CALL(cuStreamWaitEvent, stream, copied, 0);
        launch_many(kernel, 10);
        if (step % 2)
            CALL(cuStreamSynchronize, stream);
    }
}

static void launch_bound(void)
{
    launch_many(load_spin("short", 1), 10000);
}

int main(int argc, char **argv)
{
    static const struct program programs[] = {
        {"gpu-bound", gpu_bound}, {"starved", starved}, {"launch-bound", launch_bound}, {0}};
    const struct program *program = chosen_program(programs, argc, argv);
    open_device();
    stream = new_stream();
    int64_t start_ns = now_ns();
    program->run();
    CALL(cuCtxSynchronize);
    say_loop_took(start_ns);
    return 0;
}
