/* Regions across threads, and their misuse. The test judges the profile. */
#include <gpuprof/gpuprof.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenarios.h"

static uint64_t range;
static CUdeviceptr block;
static pthread_barrier_t barrier;

static void backward(void)
{
    launch(7);
    CHECK(cuCtxSynchronize());
    block = allocate(2048);
}

static void load_data(void)
{
    GPUPROF_SCOPED_REGION("loader");
    launch(100);
}

static void end_range(void)
{
    launch(1000);
    gpuprof_range_end(range);
}

static void other_threads(void)
{
    use_gpu();
    range = gpuprof_range_start("epoch");
    gpuprof_region_push("train");
    for (int step = 0; step < 2; step++) {
        GPUPROF_SCOPED_REGION("step");
        launch(3);
        on_another_thread(backward);
        on_another_thread(load_data);
        CHECK(cuMemFree(block));
    }
    gpuprof_region_pop();
    on_another_thread(end_range);
    launch(1);
}

static void wait_in_step(void)
{
    GPUPROF_SCOPED_REGION("train");
    GPUPROF_SCOPED_REGION("step");
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
}

static void two_threads_in_one_region(void)
{
    use_gpu();
    pthread_barrier_init(&barrier, NULL, 3);
    pthread_t threads[] = {start_thread(wait_in_step), start_thread(wait_in_step)};
    pthread_barrier_wait(&barrier);
    launch(5);
    pthread_barrier_wait(&barrier);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

static void help_all_along(void)
{
    GPUPROF_SCOPED_REGION("helper");
    launch(7);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    launch(7);
}

static void lasting_helper(void)
{
    use_gpu();
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t helper = start_thread(help_all_along);
    pthread_barrier_wait(&barrier);
    GPUPROF_SCOPED_REGION("train");
    GPUPROF_SCOPED_REGION("step");
    launch(1);
    pthread_barrier_wait(&barrier);
    pthread_join(helper, NULL);
}

static void churn(void)
{
    for (int i = 0; i < 500; i++) {
        char name[] = {(char)('a' + i % 25), '\0'};
        uint64_t id = gpuprof_range_start(name);
        GPUPROF_SCOPED_REGION("outer");
        GPUPROF_SCOPED_REGION(name);
        gpuprof_counter_add("sum", 1);
        CHECK(cuMemFree(allocate(512)));
        gpuprof_range_end(id);
        if (i % 100 == 0)
            gpuprof_snapshot(NULL, 0);
    }
}

static void race(void)
{
    pthread_t threads[8];
    use_gpu();
    for (size_t i = 0; i < 8; i++)
        threads[i] = start_thread(churn);
    for (size_t i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
}

static void leave_open(void)
{
    gpuprof_region_push("left by a thread");
}

static void push_once(void)
{
    GPUPROF_SCOPED_REGION("next thread");
}

static void misuse(void)
{
    static char long_name[70000];
    gpuprof_region_pop();
    gpuprof_region_pop();
    gpuprof_range_end(12345);
    gpuprof_range_end(UINT64_MAX);
    range = gpuprof_range_start("ended twice");
    gpuprof_range_end(range);
    gpuprof_range_end(range);
    gpuprof_region_push(NULL);
    gpuprof_mark(NULL);
    gpuprof_region_pop();
    gpuprof_mark(memset(long_name, 'x', sizeof long_name - 1));
    gpuprof_host_free(UINT32_MAX, 1);
    gpuprof_host_free(60000, 1);
    on_another_thread(leave_open);
    on_another_thread(push_once);
    gpuprof_region_push("left at exit");
}

static void deep(void)
{
    use_gpu();
    for (int i = 0; i < 100000; i++)
        gpuprof_region_push("deep");
    EXPECT(gpuprof_region_depth(), 100000);
    launch(1);
    for (int i = 0; i < 100000; i++)
        gpuprof_region_pop();
    GPUPROF_SCOPED_REGION("after");
    launch(2);
}

static void too_many(void)
{
    for (int i = 0; i < 40000; i++) {
        char name[] = {(char)('g' + i % 20), (char)('g' + i / 20 % 20), (char)('g' + i / 400 % 20),
                       (char)('g' + i / 8000), '\0'};
        gpuprof_region_push_exact(name);
        gpuprof_region_push("inside");
        gpuprof_region_pop();
        gpuprof_region_pop();
        if (i < 5000)
            gpuprof_range_start("never ended");
    }
    use_gpu();
    gpuprof_region_push("late");
    gpuprof_region_push("late");
    gpuprof_region_pop();
    launch(1);
    gpuprof_region_pop();
    launch(10);
    range = gpuprof_range_start("late");
    launch(100);
    gpuprof_range_end(range);
    launch(1000);
    EXPECT(gpuprof_region_depth(), 0);
}

static void many_counters(void)
{
    GPUPROF_SCOPED_REGION("step");
    for (int i = 0; i < 2 * 600; i++) {
        char name[32];
        snprintf(name, sizeof name, "bytes %d", i % 600);
        gpuprof_counter_add(name, (uint64_t)(i % 600));
    }
}

static void numbered_names(void)
{
    for (long i = 0, count = atol(getenv("COUNT")); i < count; i++) {
        char name[80];
        snprintf(name, sizeof name, "step %ld", i);
        GPUPROF_SCOPED_REGION(name);
        snprintf(name, sizeof name, "layer%ld", i % 3);
        gpuprof_mark(name);
        snprintf(name, sizeof name, "batch_%ld", i);
        gpuprof_mark(name);
        snprintf(name, sizeof name, "request %08lx-aaaa-4bbb-8ccc-1234567890ab",
                 i * 40503 % 0xffffffff);
        gpuprof_range_end(gpuprof_range_start(name));
    }
}

static void fork_inside(void)
{
    range = gpuprof_range_start("range");
    gpuprof_region_push("parent");
    for (int busy = 0; busy < 2; busy++)
        if (fork() == 0) {
            if (busy) {
                GPUPROF_SCOPED_REGION("child");
            }
            gpuprof_region_pop();
            gpuprof_range_end(range);
            exit(0);
        }
    while (wait(NULL) > 0)
        continue;
    gpuprof_region_pop();
    gpuprof_range_end(range);
}

static void failed_exec(void)
{
    use_gpu();
    gpuprof_region_push("held");
    gpuprof_region_push("held");
    execl("/no/such/program", "program", NULL);
    launch(1);
    gpuprof_region_pop();
    launch(10);
    gpuprof_region_pop();
    launch(100);
}

int main(int argc, char **argv)
{
    static const struct scene scenes[] = {
        {"other-threads", other_threads},
        {"lasting-helper", lasting_helper},
        {"shared", two_threads_in_one_region},
        {"race", race},
        {"misuse", misuse},
        {"deep", deep},
        {"too-many", too_many},
        {"counters", many_counters},
        {"numbered", numbered_names},
        {"fork", fork_inside},
        {"failed-exec", failed_exec},
    };
    return PLAY_COLD(scenes, argv[argc > 0]);
}
