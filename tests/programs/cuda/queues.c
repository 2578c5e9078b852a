/*
 * Launches and waits as its input says, one a line, and then ends by SIGKILL. There are two
 * devices, and each has its default stream, which is number 0, and streams of its own.
 */
#include <pthread.h>
#include <signal.h>

#include "cuda_test.h"

enum { DEVICES = 2, STREAMS = 40, KERNELS = 100, EVENTS = 4 };

static struct device {
    CUcontext context;
    CUstream streams[STREAMS];
    CUevent events[EVENTS];
} devices[DEVICES];

/* One handle serves every context, so a launch does not give away a change of device. */
static CUfunction kernels[KERNELS];

static struct device *use_device(int number)
{
    struct device *device = &devices[number];
    if (!device->context) {
        CUdeviceptr block;
        device->context = test_context(number);
        CHECK(cuMemAlloc(&block, 8));
        for (int i = 1; i < STREAMS; i++)
            device->streams[i] = test_stream();
        for (int i = 0; i < EVENTS; i++)
            CHECK(cuEventCreate(&device->events[i], 0));
    }
    CHECK(cuCtxSetCurrent(device->context));
    return device;
}

static CUfunction kernel(int number)
{
    if (!kernels[number]) {
        char name[16];
        CUlibrary library;
        snprintf(name, sizeof name, "k%d", number);
        char *ptx = ptx_with_kernel(name, 1000);
        CHECK(cuLibraryLoadData(&library, ptx, NULL, NULL, 0, NULL, NULL, 0));
        CHECK(cuLibraryGetKernel((CUkernel *)&kernels[number], library, name));
        free(ptx);
    }
    return kernels[number];
}

struct step {
    char verb[16];
    int on_thread, device, stream, object, count;
};

static void *take(void *argument)
{
    const struct step *step = argument;
    struct device *device = use_device(step->device);
    CUstream *stream = &device->streams[step->stream];
    if (strcmp(step->verb, "launch") == 0) {
        for (int i = 0; i < step->count; i++)
            test_launch(kernel(step->object), *stream);
    } else if (strcmp(step->verb, "sync") == 0) {
        CHECK(cuCtxSynchronize());
    } else if (strcmp(step->verb, "stream-sync") == 0) {
        CHECK(cuStreamSynchronize(*stream));
    } else if (strcmp(step->verb, "record") == 0) {
        CHECK(cuEventRecord(device->events[step->object], *stream));
    } else if (strcmp(step->verb, "event-sync") == 0) {
        CHECK(cuEventSynchronize(device->events[step->object]));
    } else {
        REQUIRE(strcmp(step->verb, "renew") == 0);
        CHECK(cuStreamDestroy(*stream));
        *stream = test_stream();
    }
    return NULL;
}

int main(void)
{
    struct step step;
    /* NOLINTNEXTLINE(cert-err34-c): the test writes the numbers */
    while (scanf("%15s %d %d %d %d %d", step.verb, &step.on_thread, &step.device, &step.stream,
                 &step.object, &step.count) == 6) {
        pthread_t thread;
        if (step.on_thread)
            REQUIRE(!pthread_create(&thread, NULL, take, &step) && !pthread_join(thread, NULL));
        else
            take(&step);
    }
    return raise(SIGKILL);
}
