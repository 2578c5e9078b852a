/* Green contexts between threads, and contexts that end in unusual ways. */
#define CUDA_ENABLE_DEPRECATED
#include <pthread.h>

#include "scenes.h"

#if CUDA_VERSION >= 12050
static CUcontext primary, shared;
static CUgreenCtx green;
static CUstream stream;
static CUfunction kernel;
static CUdeviceptr block;
static CUevent event;

static void make_green(CUresult (*create)(CUgreenCtx *, CUdevResourceDesc, CUdevice, unsigned))
{
    primary = test_context(0);
    kernel = test_kernel("green", 1000);
    CHECK(create(&green, NULL, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    CHECK(cuCtxFromGreenCtx(&shared, green));
    CHECK(cuGreenCtxStreamCreate(&stream, green, CU_STREAM_NON_BLOCKING, 0));
}

static void on_other_thread(void *(*work)(void *))
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void *launch_five(void *unused)
{
    for (int i = 0; i < 5; i++)
        test_launch(kernel, stream);
    return unused;
}

static void *launch_from_primary(void *unused)
{
    CHECK(cuCtxSetCurrent(primary));
    launch_five(NULL);
    CHECK(cuCtxSynchronize());
    return unused;
}

static void held_elsewhere(void)
{
    make_green(cuGreenCtxCreate);
    CHECK(cuCtxSetCurrent(shared));
    on_other_thread(launch_from_primary);
}

/* The last launch is longer, at a size that is sampled with the others. */
static void covered(void)
{
    make_green(cuGreenCtxCreate);
    for (int i = 0; i <= 1000; i++)
        CHECK(cuLaunchKernel(kernel, i < 1000 ? 8 : 15, 1, 1, 1, 1, 1, 0, stream, NULL, NULL));
    CHECK(cuCtxSynchronize());
}

static void made_unseen(void)
{
    make_green(UNHOOKED("cuGreenCtxCreate", CUgreenCtx *, CUdevResourceDesc, CUdevice, unsigned));
    CHECK(cuCtxSetCurrent(shared));
    CHECK(cuCtxSynchronize());
    on_other_thread(launch_from_primary);
}

static void *wait_and_free(void *unused)
{
    CHECK(cuCtxSetCurrent(primary));
    CHECK(cuEventSynchronize(event));
    CHECK(cuMemFree(block));
    return unused;
}

/* These calls would collect timers, but the other thread does not have the green context. */
static void watched(void)
{
    make_green(cuGreenCtxCreate);
    CHECK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    CHECK(cuCtxSetCurrent(shared));
    CHECK(cuMemAlloc(&block, 1024));
    launch_five(NULL);
    CHECK(cuEventRecord(event, stream));
    on_other_thread(wait_and_free);
    CHECK(cuCtxSetCurrent(primary));
    CHECK(cuStreamSynchronize(stream));
}

/* The primary context goes with the green one, and its events and memory with it. */
static void last_holder(void)
{
    for (int i = 0; i < 2; i++) {
        make_green(cuGreenCtxCreate);
        CHECK(cuMemAlloc(&block, 1024));
        CHECK(cuDevicePrimaryCtxRelease(0));
        launch_five(NULL);
        CHECK(cuStreamDestroy(stream));
        CHECK(cuGreenCtxDestroy(green));
    }
}

static void *push_green(void *unused)
{
    EXPECT(cuCtxPushCurrent(shared), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT(cuEventQuery(event), CUDA_ERROR_INVALID_CONTEXT);
    return unused;
}

static void misused(void)
{
    make_green(cuGreenCtxCreate);
    CHECK(cuCtxSetCurrent(shared));
    CHECK(cuEventCreate(&event, 0));
    on_other_thread(push_green);
}

/* The second kernel gets the first one's handle, by a call that has no hook. */
static void detached(void)
{
    CHECK(cuInit(0));
    for (int i = 0; i < 2; i++) {
        CUcontext context = test_new_context(0);
        CHECK(cuModuleEnumerateFunctions(&kernel, 1, test_module(i ? "second" : "first", 1000)));
        CHECK(cuMemAlloc(&block, 1024));
        test_launch(kernel, NULL);
        CHECK(cuCtxDetach(context));
    }
}

int main(int argc, char **argv)
{
    static const struct scene scenes[] = {
        {"held-elsewhere", held_elsewhere},
        {"made-unseen", made_unseen},
        {"watched", watched},
        {"last-holder", last_holder},
        {"misused", misused},
        {"detached", detached},
        {"covered", covered},
    };
    return PLAY_COLD(scenes, argc == 2 ? argv[1] : NULL);
}
#else
int main(void)
{
    return fputs("this cuda.h has no green contexts\n", stderr), 2;
}
#endif
