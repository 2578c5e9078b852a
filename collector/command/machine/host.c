#include "command/machine/host.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command/os/files.h"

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

struct profile_host_state *host_state_now(struct pool *pool)
{
    struct profile_host_state *host = shape_new(pool, &host_state_shape);
    nvml_read_gpus(pool, &host->gpus);
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    host->cpus = cpus > 0 ? cpus : PROFILE_NULL;
    host->cpu_governor = cpu_governor(pool);
    host->available_bytes = available_bytes();
    read_load(host);
    return host;
}
