/* Timelines that no script of the workload can make. */
#include <pthread.h>

#include "scenes.h"

enum { MS = 1000 * 1000 };

/* Device 1 stands idle for most of the time, while its stream waits for device 0. */
static void pipeline(void)
{
    CUevent event;
    CUcontext first = test_context(0);
    CUfunction long_one = test_kernel("long", UINT64_C(10) * MS);
    CHECK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    CUcontext second = test_context(1);
    CUfunction short_one = test_kernel("short", MS / 10);
    for (int i = 0; i < 8; i++) {
        CHECK(cuCtxSetCurrent(first));
        test_launch(long_one, NULL);
        CHECK(cuEventRecord(event, NULL));
        CHECK(cuCtxSetCurrent(second));
        CHECK(cuStreamWaitEvent(NULL, event, 0));
        test_launch(short_one, NULL);
        CHECK(cuCtxSynchronize());
    }
}

static void *leave_work_behind(void *function)
{
    test_context(0);
    for (int i = 0; i < 400; i++)
        test_launch(function, CU_STREAM_PER_THREAD);
    return NULL;
}

/* Each thread gets the buffer of the one before, whose stream is still busy. */
static void successors(void)
{
    CUfunction function = test_kernel("work", MS / 10);
    for (int i = 0; i < 5; i++) {
        pthread_t thread;
        REQUIRE(!pthread_create(&thread, NULL, leave_work_behind, function));
        REQUIRE(!pthread_join(thread, NULL));
    }
    CHECK(cuCtxSynchronize());
}

int main(int argc, char **argv)
{
    const struct scene scenes[] = {{"pipeline", pipeline}, {"successors", successors}};
    return PLAY(scenes, argc > 1 ? argv[1] : NULL);
}
