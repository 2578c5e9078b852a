#include "command/machine/host.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "command/os/files.h"

enum { EXIT_LOOKS = 5, EXIT_LOOK_GAP_NS = 100000000 };

/* "0.06 0.16 0.09 2/145 13258": the 2 counts the tasks that can run, the reader among them. */
static void read_load(struct profile_host_state *host)
{
    char text[128];
    if (read_start("/proc/loadavg", text, sizeof text) <= 0)
        return;
    char *at = text;
    host->load = strtod(at, &at);
    for (int skipped = 0; skipped < 2; skipped++)
        (void)strtod(at, &at);
    long runnable = strtol(at, &at, 10);
    if (*at == '/' && runnable > 0)
        host->runnable_tasks = runnable - 1;
}

static int64_t available_bytes(void)
{
    static const char key[] = "MemAvailable:";
    char text[512];
    const char *line =
        read_start("/proc/meminfo", text, sizeof text) > 0 ? strstr(text, key) : NULL;
    return line ? strtoll(line + strlen(key), NULL, 10) * 1024 : PROFILE_NULL;
}

static const char *cpu_governor(struct pool *pool)
{
    char text[64];
    if (read_start("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", text, sizeof text) <= 0)
        return NULL;
    return pool_text_bytes(pool, text, strcspn(text, "\n"));
}

/*
 * The driver may list a process for a moment after its end. In a container its pid does not show
 * that it was the job's, so one that came during the run has `more_looks` in which to leave.
 */
static struct list read_gpus(struct pool *pool, struct gpu_users *users, int more_looks)
{
    struct list gpus = {0};
    nvml_read_gpus(pool, users, &gpus);
    for (; users->nameless_arrivals > 0 && more_looks > 0; more_looks--) {
        nanosleep(&(struct timespec){.tv_nsec = EXIT_LOOK_GAP_NS}, NULL);
        gpus = (struct list){0};
        users->nameless_arrivals = 0;
        nvml_read_gpus(pool, users, &gpus);
    }
    gpu_users_end_look(users);
    return gpus;
}

static struct profile_host_state *host_state_with(struct pool *pool, struct list gpus)
{
    struct profile_host_state *host = shape_new(pool, &host_state_shape);
    host->gpus = gpus;
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    host->cpus = cpus > 0 ? cpus : PROFILE_NULL;
    host->cpu_governor = cpu_governor(pool);
    host->available_bytes = available_bytes();
    read_load(host);
    return host;
}

struct profile_host_state *host_state_before_run(struct pool *pool, struct gpu_users *users)
{
    return host_state_with(pool, read_gpus(pool, users, 0));
}

struct profile_host_state *host_state_after_run(struct pool *pool, struct gpu_users *users)
{
    return host_state_with(pool, read_gpus(pool, users, EXIT_LOOKS));
}
