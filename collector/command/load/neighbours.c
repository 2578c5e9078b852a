#include "command/load/neighbours.h"

#include <string.h>

#include "base/numbers.h"
#include "command/load/gather.h"
#include "command/load/renumber.h"
#include "command/records/commands.h"
#include "report/labels/waits.h"
#include "report/merge/memory/memory.h"

enum { UUID_PREFIX = 4 };

/* When the processes of one host were short of memory. */
struct shortage {
    const struct profile_process *on_host_of;
    int64_t start_ns;
    int64_t end_ns;
};

static void widen(struct pool *pool, struct list *shortages, const struct profile_process *process,
                  int64_t start_ns, int64_t end_ns)
{
    for (size_t i = 0; process && i < shortages->count; i++) {
        struct shortage *shortage = shortages->items[i];
        if (process_compare_clocks(shortage->on_host_of, process) != 0)
            continue;
        shortage->start_ns = start_ns < shortage->start_ns ? start_ns : shortage->start_ns;
        shortage->end_ns = end_ns > shortage->end_ns ? end_ns : shortage->end_ns;
        return;
    }
    if (process)
        list_append(pool, shortages,
                    memcpy(pool_alloc(pool, sizeof(struct shortage)),
                           &(struct shortage){process, start_ns, end_ns}, sizeof(struct shortage)));
}

static struct list shortages_of(struct pool *pool, const struct profile *profile)
{
    struct list shortages = {0};
    for (size_t i = 0; i < profile->sharing.timeline.count; i++) {
        const struct profile_lock_span *span = profile->sharing.timeline.items[i];
        if (resource_is_memory(span->resource))
            widen(pool, &shortages, profile_process(profile, span->process),
                  profile_sum(span->start_ns, -HANDOVER_NS),
                  profile_sum(span->start_ns, span->duration_ns));
    }
    for (size_t i = 0; i < profile->cuda.vram_readings.count; i++) {
        const struct profile_vram_reading *reading = profile->cuda.vram_readings.items[i];
        int64_t ns = reading_instant_ns(profile, reading);
        if (reading->out_of_memory)
            widen(pool, &shortages, profile_process(profile, reading->process), ns, ns);
    }
    return shortages;
}

bool neighbours_are_wanted(const struct profile *profile)
{
    struct pool scratch = {0};
    bool are_wanted = shortages_of(&scratch, profile).count > 0;
    pool_free(&scratch);
    return are_wanted;
}

/* NULL unless the file's process may have lived through one. */
static const struct shortage *shortage_beside(const struct list *shortages,
                                              const struct record_file *file)
{
    const struct record_process *identity = &file->identity;
    struct profile_process process = {.host = identity->host,
                                      .boot_id = *identity->boot_id ? identity->boot_id : NULL};
    uint64_t end_ns = file->header.end != RECORD_END_NONE     ? file->header.end_ns
                      : identity->flags & RECORD_PROCESS_GONE ? identity->seen_ns
                                                              : UINT64_MAX;
    if (!file->is_identified || file->folded || is_stub(file) || is_remark(file))
        return NULL;
    for (size_t i = 0; i < shortages->count; i++) {
        const struct shortage *shortage = shortages->items[i];
        if (process_compare_clocks(shortage->on_host_of, &process) == 0 &&
            profile_number(identity->start_ns) <= shortage->end_ns &&
            profile_number(end_ns) >= shortage->start_ns)
            return shortage;
    }
    return NULL;
}

static bool may_be_wanted(const struct profile *profile, const char *uuid)
{
    const struct list *devices = &profile->cuda.devices;
    for (size_t i = 0; uuid && strlen(uuid) > UUID_PREFIX && i < devices->count; i++) {
        const char *own = ((const struct profile_device *)devices->items[i])->uuid;
        if (own && strlen(own) > UUID_PREFIX && strcmp(own + UUID_PREFIX, uuid + UUID_PREFIX) == 0)
            return true;
    }
    return !uuid || devices->count == 0;
}

static bool had_memory(const struct profile *profile, const struct profile *other,
                       const struct shortage *shortage)
{
    for (size_t i = 0; i < other->sharing.memory_spans.count; i++) {
        const struct profile_memory_span *span = other->sharing.memory_spans.items[i];
        if (memory_span_is_own(span) && span->start_ns <= shortage->end_ns &&
            (span->has_no_end || memory_span_end_ns(span) >= shortage->start_ns) &&
            may_be_wanted(profile, span->device_uuid))
            return true;
    }
    return false;
}

static void adopt(struct profile *profile, const struct profile *other)
{
    struct pool *pool = profile->pool;
    const struct profile_process *from =
        shape_copy(pool, &process_shape, profile_process(other, 0));
    struct profile_process *row = profile_new_process(profile);
    row->pid = from->pid;
    row->parent_pid = from->parent_pid;
    row->uid = from->uid;
    row->host = from->host;
    /* Its run chose to store the whole command, and this one has not. */
    row->command = other->job.full_commands && !profile->job.full_commands
                       ? command_masked(pool, &from->command)
                       : from->command;
    row->end = from->end;
    row->run_id = from->run_id;
    row->boot_id = from->boot_id;
    row->pid_namespace = from->pid_namespace;
    row->start_jiffies = from->start_jiffies;
    row->start_ns = from->start_ns;
    row->last_ns = from->last_ns;
    row->start_epoch_ns = from->start_epoch_ns;
    for (size_t i = 0; i < other->sharing.memory_spans.count; i++) {
        struct profile_memory_span *span = other->sharing.memory_spans.items[i];
        span->process = row->id;
        if (memory_span_is_own(span))
            shape_add(pool, &profile->sharing.memory_spans, &memory_span_shape, span);
    }
    for (size_t i = 0; i < other->timeline.memory_history.count; i++) {
        struct profile_memory_history *history = other->timeline.memory_history.items[i];
        history->process = row->id;
        shape_add(pool, &profile->timeline.memory_history, &memory_history_shape, history);
    }
}

void neighbours_add(struct profile *profile, const struct list *files)
{
    struct pool pool = {0};
    struct list shortages = files->count ? shortages_of(&pool, profile) : (struct list){0};
    for (size_t i = 0; i < files->count; i++) {
        const struct shortage *shortage = shortage_beside(&shortages, files->items[i]);
        if (!shortage)
            continue;
        struct pool scratch = {0};
        struct gathering other = {profile_new(&scratch), .quiet = true, .is_watched = true};
        if (gather_records(&other,
                           &(struct list){.items = (void *[]){files->items[i]}, .count = 1}) &&
            had_memory(profile, other.profile, shortage))
            adopt(profile, other.profile);
        pool_free(&scratch);
    }
    pool_free(&pool);
}

/* The rows that know most of a process come first. */
static int by_start_then_knowledge(const void *left, const void *right)
{
    const struct profile_process *a = left, *b = right;
    int order = compare_numbers(a->start_jiffies, b->start_jiffies);
    order = order ? order : larger_first(a->profiled, b->profiled);
    return order ? order : larger_first(a->last_ns, b->last_ns);
}

static bool is_double_of(const struct profile_process *row, const struct profile_process *other)
{
    return processes_are_one(row, other) &&
           (row->start_ns == PROFILE_NULL || row->start_ns == other->start_ns);
}

/* Drops the items that the heir's record has too. Each has its process at `offset`. */
static void drop_doubled(struct list *items, size_t offset, void *const *heirs)
{
    size_t kept = 0;
    for (size_t i = 0; i < items->count; i++) {
        int64_t id = *(const int64_t *)((const char *)items->items[i] + offset);
        const struct profile_process *heir = heirs[id];
        if (heir->id == id || heir->start_ns == PROFILE_NULL)
            items->items[kept++] = items->items[i];
    }
    items->count = kept;
}

void neighbours_join_doubles(struct profile *profile)
{
    struct pool *pool = profile->pool;
    struct list old = profile->job.processes, sorted = {0}, rows = {0};
    void **heirs = pool_array(pool, old.count + 1, sizeof *heirs);
    for (size_t i = 0; i < old.count; i++)
        list_append(pool, &sorted, heirs[i] = old.items[i]);
    list_sort(pool, &sorted, by_start_then_knowledge);
    for (size_t i = 0, first = 0; i < sorted.count; i++) {
        const struct profile_process *row = sorted.items[i];
        if (row->start_jiffies != ((struct profile_process *)sorted.items[first])->start_jiffies)
            first = i;
        for (size_t at = first; !row->profiled && row->start_jiffies != PROFILE_NULL && at < i &&
                                heirs[row->id] == row;
             at++)
            if (is_double_of(row, sorted.items[at]))
                heirs[row->id] = heirs[((const struct profile_process *)sorted.items[at])->id];
    }
    for (size_t i = 0; i < old.count; i++)
        if (heirs[i] == old.items[i])
            list_append(pool, &rows, old.items[i]);
    if (rows.count == old.count)
        return;
    drop_doubled(&profile->sharing.memory_spans, offsetof(struct profile_memory_span, process),
                 heirs);
    drop_doubled(&profile->timeline.memory_history,
                 offsetof(struct profile_memory_history, process), heirs);
    renumber_processes(profile, rows, heirs);
    join_waits(profile);
}
