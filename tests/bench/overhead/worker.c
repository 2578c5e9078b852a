/* The program that every tool is measured on. It answers each line of its input with one line:
 *
 *   time OPERATION COUNT SIZE THREADS    CPU nanoseconds a step, the mean over the threads
 *   resident                             bytes of resident memory
 *   start PROGRAM LIBRARY                CPU nanoseconds to run PROGRAM with LIBRARY preloaded
 *   calls                                the members of struct call_counts
 *
 * It stays alive between questions, so that the tools can take turns every few milliseconds. */
#include "operations.h"

#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>

enum { MAX_THREADS = 64 };

static struct {
    const struct operation *operation;
    size_t count, size, threads;
    atomic_size_t warm_threads; /* the timed loops begin once it reaches `threads` */
    sem_t done;
} task;

static struct runner {
    sem_t go;
    double step_ns;
} runners[MAX_THREADS];

static double now_ns(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* The nth runner has the same CPU under every tool, and another than its neighbour. */
static void pin_to_cpu(int nth)
{
    cpu_set_t cpus;
    int cpu = 0;

    sched_getaffinity(0, sizeof cpus, &cpus);
    for (int left = nth % CPU_COUNT(&cpus); !CPU_ISSET(cpu, &cpus) || left-- > 0;)
        cpu++;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}

static void *run_tasks(void *argument)
{
    struct runner *runner = argument;

    pin_to_cpu((int)(runner - runners));
    while (sem_wait(&runner->go) == 0) {
        /* Other processes have had the caches since the last turn. */
        task.operation->repeat(task.count / 2, task.size);
        task.warm_threads++;
        while (task.warm_threads < task.threads)
            sched_yield();

        double begun_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
        task.operation->repeat(task.count, task.size);
        runner->step_ns = (now_ns(CLOCK_THREAD_CPUTIME_ID) - begun_ns) / (double)task.count;
        sem_post(&task.done);
    }
    err(1, "sem_wait");
}

static void start_runners(size_t wanted)
{
    static size_t started;
    pthread_t thread;

    for (; started < wanted; started++) {
        sem_init(&runners[started].go, 0, 0);
        if (pthread_create(&thread, NULL, run_tasks, &runners[started]) != 0)
            errx(1, "cannot start a thread");
    }
}

static double time_task(const char *name)
{
    double total_ns = 0;

    task.operation = find_operation(name);
    task.operation->prepare(task.size);
    task.warm_threads = 0;
    start_runners(task.threads);
    for (size_t i = 0; i < task.threads; i++)
        sem_post(&runners[i].go);
    for (size_t i = 0; i < task.threads; i++)
        sem_wait(&task.done);
    for (size_t i = 0; i < task.threads; i++)
        total_ns += runners[i].step_ns;
    return total_ns / (double)task.threads;
}

/* smaps_rollup walks the page tables; the counters in statm lag by many pages. */
static size_t resident_bytes(void)
{
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    size_t kib;

    if (!file || fscanf(file, "%*[^\n] Rss: %zu", &kib) != 1)
        errx(1, "cannot read /proc/self/smaps_rollup");
    fclose(file);
    return kib * 1024;
}

static double time_start(char *program, const char *library)
{
    char preload[320];
    char *arguments[] = {program, NULL}, *environment[] = {preload, NULL};
    pid_t child;
    int status;
    struct rusage usage;
    struct timeval total;

    snprintf(preload, sizeof preload, "LD_PRELOAD=%s", library);
    pin_to_cpu(0);
    if (posix_spawn(&child, program, NULL, NULL, arguments, environment) != 0 ||
        wait4(child, &status, 0, &usage) != child || status != 0)
        errx(1, "%s failed with %s", program, preload);
    timeradd(&usage.ru_utime, &usage.ru_stime, &total);
    return (double)total.tv_sec * 1e9 + (double)total.tv_usec * 1e3;
}

static void answer(const char *line)
{
    char name[256], library[256];

    if (sscanf(line, "time %255s %zu %zu %zu", name, &task.count, &task.size, &task.threads) == 4)
        printf("%f\n", time_task(name));
    else if (sscanf(line, "start %255s %255s", name, library) == 2)
        printf("%f\n", time_start(name, library));
    else if (strcmp(line, "resident\n") == 0)
        printf("%zu\n", resident_bytes());
    else if (strcmp(line, "calls\n") == 0)
        printf("%zu %zu %zu %zu %zu %zu %zu %zu %zu\n", calls_made.launches, calls_made.copies,
               calls_made.syncs, calls_made.events, calls_made.ranges, calls_made.allocations,
               calls_made.frees, calls_made.flocks, calls_made.updates);
    else
        errx(2, "not understood: %s", line);
    fflush(stdout);
}

int main(void)
{
    char line[1024];

    sem_init(&task.done, 0, 0);
    while (fgets(line, sizeof line, stdin))
        answer(line);
    return 0;
}
