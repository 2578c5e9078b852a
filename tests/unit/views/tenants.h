/* Jobs of several users on shared GPUs, added to the profile of job.h. */
#ifndef TESTS_UNIT_VIEWS_TENANTS_H
#define TESTS_UNIT_VIEWS_TENANTS_H

#include "view.h"

#define GIB (INT64_C(1) << 30)

/* `command` has spaces between its arguments. */
static inline struct profile_process *add_tenant(const char *user, const char *command)
{
    struct profile_process *process = add_process();
    process->user = user;
    while (*command) {
        size_t length = strcspn(command, " ");
        list_append(&pool, &process->command, pool_text_bytes(&pool, command, length));
        command += length + (command[length] == ' ');
    }
    return process;
}

/* The UUID of a GPU of 16 GiB. */
static inline const char *shared_gpu(int64_t number)
{
    struct profile_device *device = gpu_numbered(number);
    device->total_bytes = 16 * GIB;
    return device->uuid = format_strings(&pool, "GPU-%s", format_number(&pool, number));
}

static inline struct profile_memory_history *add_history(const struct profile_process *process,
                                                         const char *uuid, int64_t step_ns)
{
    struct profile_memory_history *history =
        add(&profile->timeline.memory_history, &memory_history_shape);
    *history = (struct profile_memory_history){process->id, 0, step_ns, .device_uuid = uuid};
    return history;
}

/* `at_ns` counts from the job's start. */
static inline void add_level(struct profile_memory_history *history, int64_t at_ns, int64_t bytes)
{
    struct profile_memory_point *point = pool_alloc(&pool, sizeof *point);
    *point = (struct profile_memory_point){SECOND + at_ns, bytes, bytes};
    list_append(&pool, &history->points, point);
}

#endif
