/* Merges a record's process: its identity, how it ended and what its threads were doing. */
#include <string.h>

#include "record/process.h"
#include "record/thread.h"
#include "report/labels/units.h"
#include "report/merge/parts.h"
#include "report/merge/processes/python.h"
#include "report/merge/region_tree.h"

/* `rank` orders a process's threads: a wait says more about a stuck process than other work. */
static const struct activity {
    const char *name;
    const char *with_call;
    const char *without_call;
    int rank;
} activities[ACTIVITY_COUNT] = {
    [ACTIVITY_LOCK_WAIT] = {"lock_wait", "waiting for ", "waiting for a lock", 0},
    [ACTIVITY_SYNC] = {"sync", "in ", "in a sync", 1},
    [ACTIVITY_QUERY_SPIN] = {"query_spin", "spinning on ", "spinning on a query", 2},
    [ACTIVITY_COPY] = {"copy", "in ", "in a copy", 3},
    [ACTIVITY_MEMORY] = {"memory", "in ", "in a memory call", 4},
    [ACTIVITY_LAUNCH] = {"launch", "in ", "in a launch", 5},
    [ACTIVITY_HOST] = {"host", "in ", "outside CUDA", 6},
};

static const struct activity *activity_of(const struct record_thread *thread)
{
    uint32_t activity = record_doing_activity(thread->doing);
    return &activities[activity < ACTIVITY_COUNT ? activity : ACTIVITY_HOST];
}

static int most_telling_first(const void *left, const void *right)
{
    const struct record_thread *a = left, *b = right;
    if (activity_of(a) != activity_of(b))
        return activity_of(a)->rank - activity_of(b)->rank;
    if (!record_doing_name(a->doing) != !record_doing_name(b->doing))
        return record_doing_name(a->doing) ? -1 : 1;
    /* The longest wait comes first. Of threads outside CUDA, the one that left CUDA last does. */
    int order = (a->since_ticks > b->since_ticks) - (a->since_ticks < b->since_ticks);
    return activity_of(a) == &activities[ACTIVITY_HOST] ? -order : order;
}

static const char *copy_name(struct pool *pool, const char *name)
{
    return name ? pool_text(pool, name) : NULL;
}

static void add_thread(struct pool *pool, struct profile_process *process,
                       const struct record *record, const struct python_threads *python,
                       const struct record_thread *recorded, uint64_t seen_ns)
{
    const struct activity *activity = activity_of(recorded);
    struct profile_thread *thread = shape_new(pool, &thread_shape);
    thread->tid = recorded->tid;
    thread->activity = activity->name;
    thread->call = copy_name(pool, record_name(record, record_doing_name(recorded->doing)));
    thread->doing = thread->call ? format_strings(pool, "%s%s", activity->with_call, thread->call)
                                 : activity->without_call;
    thread->region = copy_name(pool, regions_name(record, recorded->region));
    add_thread_line(pool, thread, python, recorded);

    uint64_t since_ns = record_instant_ns(&record->header->clock, recorded->since_ticks);
    thread->since_epoch_ns = record_epoch_ns(record, since_ns);
    if (seen_ns)
        thread->for_ns = profile_number(seen_ns > since_ns ? seen_ns - since_ns : 0);
    if (profile_number(since_ns) > process->last_ns)
        process->last_ns = profile_number(since_ns);
    if (recorded->live)
        list_append(pool, &process->threads, thread);
}

static void add_threads(struct pool *pool, struct profile_process *process,
                        const struct record *record, uint64_t seen_ns)
{
    struct list entries = record_entries(record, RECORD_THREAD, sizeof(struct record_thread));
    /* Copies, since a running thread changes its entry. */
    struct list threads = {0};
    for (size_t i = 0; i < entries.count; i++) {
        struct record_thread *copy = pool_alloc(record->pool, sizeof *copy);
        memcpy(copy, entries.items[i], sizeof *copy);
        list_append(record->pool, &threads, copy);
    }
    list_sort(record->pool, &threads, most_telling_first);
    struct python_threads python = python_threads_of(record);
    for (size_t i = 0; i < threads.count; i++)
        add_thread(pool, process, record, &python, threads.items[i], seen_ns);
}

static const char *label(struct pool *pool, const char *text, size_t size)
{
    return *text ? pool_text_bytes(pool, text, strnlen(text, size)) : NULL;
}

static int64_t if_known(bool is_known, int64_t number)
{
    return is_known ? number : PROFILE_NULL;
}

static void add_identity(struct pool *pool, struct profile_process *process,
                         const struct record_process *identity)
{
    process->parent_pid = identity->parent_pid;
    process->uid = identity->uid;
    process->host =
        pool_text_bytes(pool, identity->host, strnlen(identity->host, sizeof identity->host));
    process->rank = if_known(identity->rank >= 0, identity->rank);
    process->world_size = if_known(identity->world_size > 0, identity->world_size);
    process->run_id = label(pool, identity->run_id, sizeof identity->run_id);
    process->launcher_job = label(pool, identity->launcher_job, sizeof identity->launcher_job);
    process->boot_id = label(pool, identity->boot_id, sizeof identity->boot_id);
    process->pid_namespace =
        if_known(identity->pid_namespace, profile_number(identity->pid_namespace));
    process->start_jiffies =
        if_known(identity->start_jiffies, profile_number(identity->start_jiffies));
    process->start_ns = profile_number(identity->start_ns);
    process->dismissed =
        (identity->flags & RECORD_PROCESS_DISMISSED) && signal_may_dismiss(identity->signal);
}

/* Returns the last instant at which somebody looked at the process, or 0. */
static uint64_t add_end(struct profile_process *process, const struct record *record,
                        const struct record_process *identity)
{
    const struct record_header *header = record->header;
    if (header->end == RECORD_END_EXIT || header->end == RECORD_END_EXEC) {
        process->end = header->end == RECORD_END_EXIT ? END_EXIT : END_EXEC;
        process->exit_code =
            if_known(header->end == RECORD_END_EXIT && header->exit_code >= 0, header->exit_code);
        return header->end_ns;
    }
    bool was_seen_gone = identity && (identity->flags & RECORD_PROCESS_GONE);
    if (was_seen_gone || record->liveness == PROCESS_GONE) {
        process->end = END_SIGNAL;
        if (identity && identity->signal > 0)
            process->signal = identity->signal;
    } else if (record->liveness == PROCESS_RUNNING) {
        process->end = END_RUNNING;
    }
    return record->seen_ns || !identity ? record->seen_ns : identity->seen_ns;
}

/* The text of an entry of strings, as far as it lies inside the entry. */
static const char *strings_of(const struct record *record, unsigned type, size_t *length)
{
    const struct record_strings *strings = record_first(record, type, sizeof *strings);
    *length = 0;
    if (!strings || strings->entry.size_bytes < sizeof *strings)
        return "";
    size_t room = strings->entry.size_bytes - sizeof *strings;
    *length = strings->length < room ? strings->length : room;
    return strings->text;
}

static void add_options(struct profile *profile, const struct record *record)
{
    size_t length;
    const char *text = strings_of(record, RECORD_OPTIONS, &length);
    struct list words = split_strings(record->pool, text, length);
    for (size_t i = 0; i + 1 < words.count; i += 2)
        shape_add(profile->pool, &profile->job.options, &option_shape,
                  &(struct profile_option){words.items[i], words.items[i + 1]});
}

int64_t merge_process(struct profile *profile, const struct record *record)
{
    struct profile_process *process = profile_new_process(profile);
    process->profiled = true;
    process->pid = record->header->pid;
    process->start_ns = profile_number(record->header->clock.origin_ns);

    const struct record_process *identity = record_first(record, RECORD_PROCESS, sizeof *identity);
    if (identity)
        add_identity(profile->pool, process, identity);
    size_t length;
    const char *command = strings_of(record, RECORD_COMMAND, &length);
    process->command = split_strings(profile->pool, command, length);
    profile->job.full_commands |= identity && (identity->flags & RECORD_PROCESS_FULL_COMMANDS);
    add_options(profile, record);

    uint64_t seen_ns = add_end(process, record, identity);
    process->last_ns =
        profile_number(seen_ns) > process->start_ns ? profile_number(seen_ns) : process->start_ns;
    if (process_is_unfinished(process))
        add_threads(profile->pool, process, record, seen_ns);
    add_python_stacks(profile->pool, process, record);
    process->start_epoch_ns = record_epoch_ns(record, (uint64_t)process->start_ns);
    process->wall_ns = process->last_ns - process->start_ns;
    return process->id;
}
