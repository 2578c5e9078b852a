#include "command/cli/top/driver.h"

#include <dlfcn.h>

#include "base/numbers.h"
#include "command/machine/nvml.h"
#include "command/os/clock.h"
#include "command/os/errand.h"
#include "report/profile/processes.h"

/* After a question has been open for so long, the answer before it no longer holds. */
#define OVERDUE_NS MILLISECONDS(5000)

enum { NVML_TEMPERATURE_GPU = 0 };

/* For the functions that fill in one or two unsigned numbers. */
static int64_t first_number(void *nvml, const char *name, void *device)
{
    int (*read)(void *, unsigned *) = dlsym(nvml, name);
    unsigned numbers[2];
    return read && read(device, numbers) == 0 ? (int64_t)numbers[0] : PROFILE_NULL;
}

static struct gauges *read_gauges(struct pool *pool, void *nvml, const struct census_gpu *gpu)
{
    void *device = gpu->device;
    struct gauges gauges = {gpu, .number = gpu->number_key ? (int64_t)gpu->number : PROFILE_NULL};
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
    struct gauges *kept = pool_alloc(pool, sizeof *kept);
    *kept = gauges;
    return kept;
}

static void *inquire(void *context)
{
    struct driver_answer *answer = context;
    struct census *census = &answer->census;
    answer->gauges = (struct list){0};
    census_take(census);
    for (size_t i = 0; i < census->gpus.count; i++)
        list_append(&census->pool, &answer->gauges,
                    read_gauges(&census->pool, census->nvml, census->gpus.items[i]));
    return NULL;
}

static void await(struct top_driver *driver, uint64_t patience_ns)
{
    if (driver->is_out && errand_is_back(driver->errand, patience_ns)) {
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
