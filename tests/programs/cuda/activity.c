/* Work whose busy time and gaps no script of the workload can describe. */
#include <gpuprof/gpuprof.h>
#include <unistd.h>

#include "scenes.h"

#define CALLER __attribute__((noinline)) void

enum { MS = 1000 * 1000, STEPS = 6 };

static CUfunction first, last;

CALLER begin_step(void)
{
    CHECK(cuLaunchKernel(first, 1, 1, 1, 32, 1, 1, 0, NULL, NULL, NULL));
}

CALLER end_step(void)
{
    CHECK(cuLaunchKernel(last, 1, 1, 1, 32, 1, 1, 0, NULL, NULL, NULL));
}

CALLER read_loss(void)
{
    CHECK(cuCtxSynchronize());
}

/* The steps are long enough that the thread's first launches, which all have sites, do not count.
 */
static void train(int has_syncs)
{
    CUfunction middle = test_kernel("middle", MS / 50);
    first = test_kernel("first", MS);
    last = test_kernel("last", MS);
    for (int step = 0; step < STEPS; step++) {
        usleep(20000);
        begin_step();
        for (int i = 0; i < 100; i++)
            test_launch(middle, NULL);
        end_step();
        if (has_syncs)
            read_loss();
    }
    CHECK(cuCtxSynchronize());
}

static void starved(void)
{
    train(0);
}

static void starved_with_syncs(void)
{
    train(1);
}

/* The two streams wait for each other. */
static void legacy(void)
{
    CUstream blocking;
    CUfunction kernel = test_kernel("a", MS / 10);
    CHECK(cuStreamCreate(&blocking, CU_STREAM_DEFAULT));
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < 100; i++)
            test_launch(kernel, i / 25 % 2 ? blocking : NULL);
        usleep(20000);
    }
    CHECK(cuCtxSynchronize());
}

/* See rare_calls.c. */
static void host_function(void)
{
    CUfunction kernel = test_kernel("a", 5 * MS), holder = test_kernel("holder", 50 * MS);
    test_launch(kernel, NULL);
    CHECK(cuLaunchHostFunc(NULL, NULL, holder));
    test_launch(kernel, NULL);
    CHECK(cuCtxSynchronize());
}

static void reset(void)
{
    CUfunction before = test_kernel("before", 10 * MS), after = test_kernel("after", 10 * MS);
    for (int i = 0; i < 4; i++) {
        test_launch(i < 2 ? before : after, NULL);
        CHECK(cuCtxSynchronize());
        usleep(20000);
        if (i == 1)
            gpuprof_reset();
    }
}

int main(int argc, char **argv)
{
    static const struct scene scenes[] = {
        {"starved", starved}, {"starved-with-syncs", starved_with_syncs},
        {"legacy", legacy},   {"host-function", host_function},
        {"reset", reset},
    };
    return PLAY(scenes, argc == 2 ? argv[1] : NULL);
}
