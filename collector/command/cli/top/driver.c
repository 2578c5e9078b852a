#include "command/cli/top/driver.h"

#include <dlfcn.h>
#include <string.h>

#include "base/numbers.h"
#include "command/machine/nvml.h"
#include "command/os/clock.h"
#include "command/os/errand.h"
#include "report/profile/processes.h"

/* After a question has been open for so long, the answer before it no longer holds. */
#define OVERDUE_NS MILLISECONDS(5000)

enum { NVML_TEMPERATURE_GPU = 0, NS_PER_S = 1000000000 };

/* For the functions that fill in one or two unsigned numbers. */
static int64_t first_number(void *nvml, const char *name, void *device)
{
    int (*read)(void *, unsigned *) = dlsym(nvml, name);
    unsigned numbers[2];
    return read && read(device, numbers) == 0 ? (int64_t)numbers[0] : PROFILE_NULL;
}

static void add_gauges(struct driver_answer *answer, void *device, int64_t number)
{
    struct pool *pool = &answer->census.pool;
    void *nvml = answer->census.nvml;
    const char *uuid = device ? nvml_uuid(pool, nvml, device) : NULL;
    struct gauges gauges = {.number = number};
    for (size_t i = 0; uuid && i < answer->census.gpus.count; i++)
        if (strcmp(((struct census_gpu *)answer->census.gpus.items[i])->uuid, uuid) == 0)
            gauges.census = answer->census.gpus.items[i];
    if (!gauges.census)
        return;
    int (*read_memory)(void *, unsigned long long *) = dlsym(nvml, "nvmlDeviceGetMemoryInfo");
    int (*read_heat)(void *, int, unsigned *) = dlsym(nvml, "nvmlDeviceGetTemperature");
    unsigned long long total_free_used[3];
    unsigned degrees;
    gauges.name = nvml_name(pool, nvml, device);
    gauges.total_bytes = read_memory && read_memory(device, total_free_used) == 0
                             ? profile_number(total_free_used[0])
                             : PROFILE_NULL;
    gauges.temperature_c = read_heat && read_heat(device, NVML_TEMPERATURE_GPU, &degrees) == 0
                               ? (int64_t)degrees
                               : PROFILE_NULL;
    gauges.busy_percent = first_number(nvml, "nvmlDeviceGetUtilizationRates", device);
    gauges.power_mw = first_number(nvml, "nvmlDeviceGetPowerUsage", device);
    list_append(pool, &answer->gauges,
                memcpy(pool_alloc(pool, sizeof gauges), &gauges, sizeof gauges));
}

static void *inquire(void *context)
{
    struct driver_answer *answer = context;
    struct census *census = &answer->census;
    answer->gauges = (struct list){0};
    census_take(census);
    struct list devices = census->nvml ? nvml_devices(&census->pool, census->nvml) : census->gpus;
    for (size_t i = 0; i < devices.count; i++) {
        struct list slices = nvml_slices(&census->pool, census->nvml, devices.items[i]);
        for (size_t at = 0; at < slices.count; at++)
            add_gauges(answer, slices.items[at], PROFILE_NULL);
        add_gauges(answer, devices.items[i], (int64_t)i);
    }
    return NULL;
}

static void await(struct top_driver *driver, uint64_t patience_ns)
{
    uint64_t ns = clock_ns(CLOCK_REALTIME) + patience_ns;
    struct timespec until = {(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)};
    if (driver->is_out && pthread_timedjoin_np(driver->errand, NULL, &until) == 0) {
        driver->is_out = false;
        driver->has_answer = true;
        driver->asked ^= 1;
    }
}

void top_driver_ask(struct top_driver *driver, const struct list *own_pids)
{
    await(driver, 0);
    if (driver->is_out)
        return;
    struct driver_answer *answer = &driver->answers[driver->asked];
    struct census *census = &answer->census;
    pool_free(&census->own_pool);
    census->own = (struct index){0};
    for (size_t i = 0; i < own_pids->count; i++)
        index_add(&census->own_pool, &census->own, (uint64_t) * (pid_t *)own_pids->items[i],
                  census);
    answer->asked_ns = monotonic_ns();
    driver->is_out = errand_start(&driver->errand, inquire, answer);
}

struct driver_answer *top_driver_answer(struct top_driver *driver, uint64_t patience_ns)
{
    uint64_t asked_ns = driver->answers[driver->asked].asked_ns;
    await(driver, ns_between(monotonic_ns(), asked_ns + patience_ns));
    bool is_overdue = driver->is_out && monotonic_ns() > asked_ns + OVERDUE_NS;
    return driver->has_answer && !is_overdue ? &driver->answers[driver->asked ^ 1] : NULL;
}
