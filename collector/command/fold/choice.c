#include "command/fold/choice.h"

#include "base/numbers.h"
#include "command/load/gather.h"
#include "command/machine/procfs.h"
#include "report/advice/advice.h"
#include "report/labels/labels.h"
#include "report/merge/processes/dismissal.h"

#define KEY(member, type) #member, offsetof(struct kind, member), type, .merge = MERGE_KEY
static const struct field kind_fields[] = {
    {KEY(program, FIELD_TEXT)},        {KEY(host, FIELD_TEXT)},
    {KEY(run_id, FIELD_TEXT)},         {KEY(launcher_job, FIELD_TEXT)},
    {KEY(device_uuid, FIELD_TEXT)},    {KEY(end, FIELD_TEXT)},
    {KEY(uid, FIELD_NUMBER)},          {KEY(rank, FIELD_NUMBER)},
    {KEY(world_size, FIELD_NUMBER)},   {KEY(exit_code, FIELD_NUMBER)},
    {KEY(signal, FIELD_NUMBER)},       {KEY(stretch, FIELD_NUMBER)},
    {KEY(parent_pid, FIELD_NUMBER)},   {KEY(pid_namespace, FIELD_NUMBER)},
    {KEY(dismissed, FIELD_BOOL)},      {KEY(used_gpu, FIELD_BOOL)},
    {KEY(lacks_activity, FIELD_BOOL)}, {0},
};
#undef KEY
static const struct shape kind_shape = {"kind", sizeof(struct kind), kind_fields, NULL};

struct choice {
    struct pool *pool;
    const struct profile *profile;
    const struct outlook *outlook;
    bool *stays; /* by id */
};

/* Summing knows what to do with these. Whatever else names a process needs its row. */
static bool can_be_summed(const struct shape *shape, const void *item)
{
    if (shape == &vram_reading_shape)
        return !((const struct profile_vram_reading *)item)->out_of_memory;
    return shape == &process_shape || shape == &device_user_shape || shape == &summed_step_shape ||
           shape == &memory_history_shape || shape == &history_shape || shape == &wait_shape ||
           shape == &memory_span_shape;
}

static void keep_named(const struct shape *shape, void *item, void *stays)
{
    if (can_be_summed(shape, item))
        return;
    for (const struct field *field = shape->fields; field->key; field++)
        if (field->kind == FIELD_PROCESS && *(int64_t *)field_in(field, item) != PROFILE_NULL)
            ((bool *)stays)[*(int64_t *)field_in(field, item)] = true;
}

/* A lock's holder may be known by its pid alone, and a script's waits are found through parents. */
static void keep_wanted(struct choice *choice)
{
    const struct list *rows = &choice->profile->job.processes;
    const struct list *sightings = &choice->profile->sharing.sightings;
    struct index wanted = {0};
    for (size_t i = 0; i < sightings->count; i++) {
        int64_t pid = ((const struct profile_sighting *)sightings->items[i])->pid;
        if (!index_find(&wanted, (uint64_t)pid, NULL, NULL))
            index_add(choice->pool, &wanted, (uint64_t)pid, choice);
    }
    for (size_t i = 0; i < rows->count; i++) {
        int64_t pid = ((const struct profile_process *)rows->items[i])->parent_pid;
        if (choice->stays[i] && !index_find(&wanted, (uint64_t)pid, NULL, NULL))
            index_add(choice->pool, &wanted, (uint64_t)pid, choice);
    }
    for (size_t i = 0; i < rows->count; i++) {
        uint64_t pid = (uint64_t)((const struct profile_process *)rows->items[i])->pid;
        choice->stays[i] |= index_find(&wanted, pid, NULL, NULL) ||
                            index_find(&choice->outlook->wanted, pid, NULL, NULL);
    }
}

/* The advice names the process whose memory grew most. */
static void keep_worst_growth(struct choice *choice)
{
    const struct list *histories = &choice->profile->timeline.memory_history;
    int64_t worst = PROFILE_NULL, worst_bytes = 0;
    for (size_t i = 0; i < histories->count; i++) {
        const struct profile_memory_history *history = histories->items[i];
        int64_t bytes = memory_growth_bytes(choice->profile, history);
        if (bytes > worst_bytes) {
            worst = history->process;
            worst_bytes = bytes;
        }
    }
    if (worst != PROFILE_NULL)
        choice->stays[worst] = true;
}

static bool is_finished_here(const struct profile_process *process)
{
    return process->profiled && process->last_ns > process->start_ns && process_is_local(process) &&
           (!process_is_unfinished(process) || process_ended_by(process, END_SIGNAL));
}

/* SIGKILL counts as a failure, since whether it was one is known only at the job's end. */
static bool may_have_failed(const struct profile_process *process)
{
    return process->exit_code > 0 || process->signal == SIGKILL ||
           (process->signal != PROFILE_NULL && !signal_may_dismiss(process->signal));
}

static int by_start(const void *left, const void *right)
{
    const struct profile_process *a = left, *b = right;
    return compare_numbers(a->start_ns, b->start_ns);
}

static int latest_end_first(const void *left, const void *right)
{
    const struct profile_process *a = left, *b = right;
    return larger_first(a->last_ns, b->last_ns);
}

static int busiest_first(const void *left, const void *right)
{
    const struct profile_process *a = left, *b = right;
    int order = larger_first(a->launches, b->launches);
    return order ? order : by_start(a, b);
}

static void keep_first_and_last(struct choice *choice, struct list rows)
{
    list_sort(choice->pool, &rows, by_start);
    if (rows.count > FIRST_ROWS) {
        struct list rest = {.items = rows.items + FIRST_ROWS, .count = rows.count - FIRST_ROWS};
        list_sort(choice->pool, &rest, latest_end_first);
    }
    for (size_t i = 0; i < rows.count && i < FIRST_ROWS + LAST_ROWS; i++)
        choice->stays[((const struct profile_process *)rows.items[i])->id] = true;
}

static bool parent_may_come(const struct outlook *outlook, int64_t pid)
{
    return index_find(&outlook->parents, (uint64_t)pid, NULL, NULL) ||
           (outlook->others_may_come && pid_exists((pid_t)pid));
}

static struct kind kind_of(const struct outlook *outlook, const struct profile_process *row)
{
    bool needs_parent = dismissal_rests_on_parent(row) && parent_may_come(outlook, row->parent_pid);
    bool is_undecided = row->signal == SIGKILL && row->last_ns > outlook->undecided_ns;
    return (struct kind){
        .program = process_program(row),
        .host = row->host,
        .run_id = row->run_id,
        .launcher_job = row->launcher_job,
        .device_uuid = row->device_uuid,
        .end = row->end,
        .uid = row->uid,
        .rank = row->rank,
        .world_size = row->world_size,
        .exit_code = row->exit_code,
        .signal = row->signal,
        .stretch = is_undecided ? row->last_ns / OUTLOOK_STRETCH_NS : PROFILE_NULL,
        .parent_pid = needs_parent ? row->parent_pid : PROFILE_NULL,
        .pid_namespace = needs_parent ? row->pid_namespace : PROFILE_NULL,
        .dismissed = row->dismissed,
        .lacks_activity = process_lacks_activity(row),
        .used_gpu = row->launches > 0 || row->copies > 0 || row->peak_bytes > 0,
    };
}

static void keep_foremost(struct choice *choice, const struct list *rows,
                          int (*compare)(const void *, const void *))
{
    const struct profile_process *best = NULL;
    for (size_t i = 0; i < rows->count; i++) {
        const struct profile_process *row = rows->items[i];
        if (row->summed == 0 && (!best || compare(row, best) < 0))
            best = row;
    }
    if (best)
        choice->stays[best->id] = true;
}

/*
 * The first, the busiest and the last of each kind stay: a rank is represented by one of these, and
 * a job's real work may look like its helpers.
 */
static void leave_those_to_sum(struct choice *choice, struct list *rows)
{
    keep_foremost(choice, rows, by_start);
    keep_foremost(choice, rows, busiest_first);
    keep_foremost(choice, rows, latest_end_first);
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        struct profile_process *row = rows->items[i];
        if (row->summed > 0 || !choice->stays[row->id])
            rows->items[count++] = row;
    }
    rows->count = count;
    if (processes_in_rows(rows) < 2)
        rows->count = 0;
}

struct list choose_workers(struct pool *pool, const struct profile *profile,
                           const struct outlook *outlook)
{
    const struct list *rows = &profile->job.processes;
    struct choice choice = {pool, profile, outlook, pool_array(pool, rows->count, sizeof(bool))};
    shape_walk(&profile_shape, (void *)profile, keep_named, choice.stays);
    keep_wanted(&choice);
    keep_worst_growth(&choice);

    struct list kinds = {0}, by_outcome[2] = {{0}};
    for (size_t i = 0; i < rows->count; i++) {
        struct profile_process *row = rows->items[i];
        if (!is_finished_here(row))
            continue;
        struct kind probe = kind_of(outlook, row);
        struct kind *kind = shape_add(pool, &kinds, &kind_shape, &probe);
        list_append(pool, &kind->rows, row);
        if (row->summed == 0)
            list_append(pool, &by_outcome[may_have_failed(row)], row);
    }
    keep_first_and_last(&choice, by_outcome[false]);
    keep_first_and_last(&choice, by_outcome[true]);
    for (size_t i = 0; i < kinds.count; i++)
        leave_those_to_sum(&choice, &((struct kind *)kinds.items[i])->rows);
    return kinds;
}
