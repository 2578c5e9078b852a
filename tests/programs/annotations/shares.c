/* Work for the sampler. A test or benchmark compares its estimates with the regions' own times. */
#include <dirent.h>
#include <gpuprof/gpuprof.h>

#include "scenarios.h"

static pthread_barrier_t barrier;

/* Waiting for the sampler itself keeps a test from depending on how soon it gets a processor. */
static void await_samples(const char *region, uint64_t count)
{
    struct gpuprof_region_stats stats;
    while (!gpuprof_region_lookup(region, &stats) || stats.samples < count)
        sleep_ms(2);
}

static void spend(const char *name, long ms)
{
    GPUPROF_SCOPED_REGION(name);
    sleep_ms(ms);
}

/* Shares of 60, 30 and 10 in a hundred. */
static void known_shares(void)
{
    struct gpuprof_region_stats stats = {0};
    while (stats.samples < 4000) {
        GPUPROF_SCOPED_REGION("pipeline");
        spend("blur", 30);
        spend("sharpen", 15);
        spend("store", 5);
        gpuprof_region_lookup("blur", &stats);
    }
}

static void help(void)
{
    GPUPROF_SCOPED_REGION("parallel");
    pthread_barrier_wait(&barrier);
}

static void states(void)
{
    struct gpuprof_region_stats stats = {0};
    use_gpu();
    kernel = test_kernel("slow", 50 * MS);
    pthread_barrier_init(&barrier, NULL, 4);
    pthread_t threads[] = {start_thread(help), start_thread(help), start_thread(help)};
    await_samples("parallel", 900);
    pthread_barrier_wait(&barrier);
    for (size_t i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);

    /* Under an emulator, the first of these calls can take longer than the kernel. */
    launch(1);
    CHECK(cuCtxSynchronize());

    GPUPROF_SCOPED_REGION("pipeline");
    for (int i = 0; i < 4 || stats.samples < 100; i++) {
        GPUPROF_SCOPED_REGION("gpu");
        launch(1);
        CHECK(cuCtxSynchronize());
        gpuprof_region_lookup("gpu", &stats);
    }
    gpuprof_set_remote_function("on the DSP");
    await_samples("on the DSP", 20);
    gpuprof_set_remote_function(NULL);
}

static void count_threads(void)
{
    int count = 0;
    GPUPROF_SCOPED_REGION("counting");
    if (getenv("GPUPROF_SAMPLE_HZ"))
        await_samples("counting", 1);
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *task; (task = readdir(tasks));)
        count += task->d_name[0] != '.';
    closedir(tasks);
    printf("%d\n", count);
}

static void windowed(void)
{
    spend("outside", 30);
    GPUPROF_SCOPED_REGION("inside");
    await_samples("inside", 10);
}

static void main_thread_exits(void)
{
    spend("only", 1);
    pthread_exit(NULL);
}

int main(int argc, char **argv)
{
    static const struct scene scenes[] = {
        {"known", known_shares}, {"states", states},          {"threads", count_threads},
        {"window", windowed},    {"exit", main_thread_exits},
    };
    return PLAY_COLD(scenes, argv[argc > 0]);
}
