/* A job with chosen figures, for the tests of what is said about it. */
#ifndef TESTS_UNIT_VIEWS_JOB_H
#define TESTS_UNIT_VIEWS_JOB_H

#include "fixture.h"
#include "report/advice/rules.h"

#define SECOND (1000 * MILLISECOND)

static struct profile *profile;

static inline void *add(struct list *list, const struct shape *shape)
{
    void *item = shape_new(&pool, shape);
    list_append(&pool, list, item);
    return item;
}

static inline void start_a_job(void)
{
    profile = profile_new(&pool);
    profile->wall_ns = 10 * SECOND;
}

static inline struct profile_process *add_process(void)
{
    struct profile_process *process = profile_new_process(profile);
    process->profiled = true;
    process->end = END_EXIT;
    process->pid = 100 + process->id;
    process->launches = 1000;
    process->start_epoch_ns = SECOND;
    process->wall_ns = profile->wall_ns;
    return process;
}

static inline struct profile_device *gpu_numbered(int64_t number)
{
    for (size_t i = 0; i < profile->cuda.devices.count; i++)
        if (((struct profile_device *)profile->cuda.devices.items[i])->number == number)
            return profile->cuda.devices.items[i];
    struct profile_device *device = add(&profile->cuda.devices, &device_shape);
    device->number = number;
    return device;
}

/* The process uses the GPU with that number on its host, under its next ordinal. */
static inline void use_gpu(struct profile_process *process, int64_t number,
                           struct profile_busy_time time)
{
    time.idle_ns = time.span_ns - time.busy_ns;
    struct profile_activity **sums[] = {&process->activity, &profile->cuda.activity};
    for (size_t i = 0; i < 2; i++) {
        *sums[i] = *sums[i] ? *sums[i] : shape_new(&pool, &activity_shape);
        shape_merge(&pool, &busy_time_shape, &(*sums[i])->time, &time);
    }
    struct list *devices = &process->activity->devices;
    struct profile_device_activity *device = add(devices, &device_activity_shape);
    *device = (struct profile_device_activity){(int64_t)devices->count - 1, time};
    struct profile_device_user *user = add(&gpu_numbered(number)->users, &device_user_shape);
    user->process = process->id;
    user->ordinal = device->device;
}

/* A span of ten seconds. */
static inline struct profile_busy_time busy_for(int64_t percent)
{
    return (struct profile_busy_time){10 * SECOND, percent * SECOND / 10, .error_ns = MILLISECOND};
}

/* Add the costliest first. */
static inline struct profile_gap *add_gap(struct profile_process *process, const char *cause,
                                          const char *next, int64_t count, int64_t idle_ns)
{
    struct profile_gap *gap = add(&process->activity->gaps, &gap_shape);
    *gap = (struct profile_gap){cause, next, count, .idle_ns = idle_ns};
    list_append(&pool, &profile->cuda.activity->gaps, gap);
    return gap;
}

static inline struct profile_kernel *add_kernel(const char *name, int64_t launches)
{
    struct profile_kernel *kernel = add(&profile->cuda.kernels, &kernel_shape);
    kernel->name = kernel->demangled = kernel->label = name;
    kernel->launches = launches;
    profile->cuda.totals.launches += launches;
    return kernel;
}

/* The rules that fire, in their order. */
static inline const char *advised(void)
{
    advise(profile);
    struct text rules = {.pool = &pool};
    for (size_t i = 0; i < profile->advice.count; i++) {
        text_add(&rules, i ? " " : "");
        text_add(&rules, ((const struct profile_advice *)profile->advice.items[i])->rule);
    }
    return text_string(&rules);
}

#endif
