#include "report/profile/processes.h"

#include <string.h>

#include "base/hash.h"
#include "report/profile/profile.h"

struct profile_process *profile_process(const struct profile *profile, int64_t id)
{
    const struct list *processes = &profile->job.processes;
    return id >= 0 && (uint64_t)id < processes->count ? processes->items[id] : NULL;
}

struct profile_process *profile_new_process(struct profile *profile)
{
    struct profile_process *process = shape_new(profile->pool, &process_shape);
    process->id = (int64_t)profile->job.processes.count;
    process->host = "";
    process->end = END_UNKNOWN;
    list_append(profile->pool, &profile->job.processes, process);
    return process;
}

struct list split_strings(struct pool *pool, const char *strings, size_t length)
{
    struct list list = {0};
    for (size_t at = 0; at < length;) {
        size_t size = strnlen(strings + at, length - at);
        list_append(pool, &list, pool_text_bytes(pool, strings + at, size));
        at += size + 1;
    }
    return list;
}

static bool is_same_stranger(const struct profile_process *process,
                             const struct profile_process *wanted)
{
    return !process->profiled && process->pid == wanted->pid &&
           process->pid_namespace == wanted->pid_namespace &&
           strcmp(process->host, wanted->host) == 0;
}

struct profile_process *profile_unprofiled_process(struct profile *profile, int64_t beside,
                                                   int64_t pid, int64_t uid, struct list command)
{
    const struct profile_process *neighbour = profile_process(profile, beside);
    struct profile_process wanted = {
        .pid = pid,
        .host = neighbour ? neighbour->host : "",
        .pid_namespace = neighbour ? neighbour->pid_namespace : PROFILE_NULL,
    };
    for (size_t i = 0; i < profile->job.processes.count; i++)
        if (is_same_stranger(profile->job.processes.items[i], &wanted))
            return profile->job.processes.items[i];

    struct profile_process *process = profile_new_process(profile);
    process->pid = pid;
    process->uid = uid;
    process->host = wanted.host;
    process->pid_namespace = wanted.pid_namespace;
    process->boot_id = neighbour ? neighbour->boot_id : NULL;
    process->command = command;
    return process;
}

bool process_ended_by(const struct profile_process *process, const char *end)
{
    return process->end && strcmp(process->end, end) == 0;
}

bool process_is_unfinished(const struct profile_process *process)
{
    return process->profiled && !process_ended_by(process, END_EXIT) &&
           !process_ended_by(process, END_EXEC);
}

int64_t processes_in_rows(const struct list *rows)
{
    int64_t count = 0;
    for (size_t i = 0; i < rows->count; i++)
        count = profile_sum(count, processes_in_row(rows->items[i]));
    return count;
}

int compare_texts(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) : (a != NULL) - (b != NULL);
}

uint64_t process_hash(const struct profile_process *process)
{
    return hash_number(hash_number(0, (uint64_t)process->pid), (uint64_t)process->start_ns);
}

int process_compare_clocks(const struct profile_process *a, const struct profile_process *b)
{
    return compare_texts(a->boot_id ? a->boot_id : a->host, b->boot_id ? b->boot_id : b->host);
}

const struct profile_lateness *lateness_around(const struct profile *profile,
                                               const struct profile_process *process)
{
    for (size_t i = 0; process->rank >= 0 && i < profile->job.worlds.count; i++) {
        const struct profile_world *world = profile->job.worlds.items[i];
        if (world->late && compare_texts(world->launcher_job, process->launcher_job) == 0)
            return world->late;
    }
    return NULL;
}

bool lateness_includes(const struct profile_lateness *late, const struct profile_process *process)
{
    for (size_t i = 0; late && i < late->ranks.count; i++) {
        const struct profile_rank_range *range = late->ranks.items[i];
        if (process->rank >= range->first && process->rank <= range->last)
            return true;
    }
    return false;
}
