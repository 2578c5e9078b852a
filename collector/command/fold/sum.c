#include "command/fold/sum.h"

#include <string.h>

#include "base/hash.h"
#include "command/fold/choice.h"
#include "command/fold/steps.h"
#include "command/load/renumber.h"
#include "report/merge/processes/dismissal.h"

static int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static bool is_same_command(const struct list *a, const struct list *b)
{
    for (size_t i = 0; i < a->count && a->count == b->count; i++)
        if (strcmp(a->items[i], b->items[i]) != 0)
            return false;
    return a->count == b->count;
}

static int64_t mean_of(int64_t a, int64_t a_count, int64_t b, int64_t b_count)
{
    if (a_count == 0 || b_count == 0)
        return a_count ? a : b;
    if (a < 0 || b < 0)
        return PROFILE_NULL;
    return a + (int64_t)((double)(b - a) * ((double)b_count / ((double)a_count + (double)b_count)));
}

/* Workers have a step only if they all have the same. */
static void add_step(struct pool *pool, struct profile_process *sum,
                     const struct profile_process *row)
{
    struct profile_step *all = sum->step;
    const struct profile_step *step = row->step;
    if (!all || !step || compare_texts(all->region, step->region) != 0) {
        sum->step = NULL;
        return;
    }
    int64_t before = step_cycles(all, sum->summed), more = step_cycles(step, processes_in_row(row));
    all->cycle_ns = mean_of(all->cycle_ns, before, step->cycle_ns, more);
    all->wait_ns = mean_of(all->wait_ns, before, step->wait_ns, more);
    all->lead_ns = mean_of(all->lead_ns, before, step->lead_ns, more);
    all->launches = profile_sum(all->launches, step->launches);
    shape_merge(pool, &duration_shape, &all->visits, &step->visits);
}

static void add_row(struct pool *pool, struct profile_process *sum,
                    const struct profile_process *row)
{
    add_step(pool, sum, row);
    sum->summed += processes_in_row(row);
    if (row->start_ns < sum->start_ns) {
        sum->start_ns = row->start_ns;
        sum->start_epoch_ns = row->start_epoch_ns;
    }
    sum->last_ns = larger(sum->last_ns, row->last_ns);
    sum->wall_ns = profile_sum(sum->wall_ns, row->wall_ns);
    sum->launches = profile_sum(sum->launches, row->launches);
    sum->unawaited_launches = profile_sum(sum->unawaited_launches, row->unawaited_launches);
    sum->syncs = profile_sum(sum->syncs, row->syncs);
    sum->copies = profile_sum(sum->copies, row->copies);
    sum->peak_bytes = larger(sum->peak_bytes, row->peak_bytes);
    sum->live_bytes = profile_sum(sum->live_bytes, row->live_bytes);
    activity_add(pool, &sum->activity, row->activity);
    if (sum->device != row->device)
        sum->device = PROFILE_NULL;
}

static struct profile_process *sum_of(struct pool *pool, const struct kind *kind)
{
    const struct profile_process *first = kind->rows.items[0];
    struct profile_process *sum = shape_copy(pool, &process_shape, first);
    sum->summed = processes_in_row(first);
    sum->pid = 0;
    sum->parent_pid = kind->parent_pid;
    sum->pid_namespace = kind->pid_namespace;
    sum->start_jiffies = PROFILE_NULL;
    sum->threads = sum->python_stacks = sum->queued = (struct list){0};
    bool has_one_command = true;
    for (size_t i = 1; i < kind->rows.count; i++) {
        const struct profile_process *row = kind->rows.items[i];
        add_row(pool, sum, row);
        has_one_command &= is_same_command(&first->command, &row->command);
    }
    if (!has_one_command && kind->program)
        sum->command = split_strings(pool, kind->program, strlen(kind->program) + 1);
    return sum;
}

static bool is_summed(const struct profile *profile, int64_t id)
{
    return profile_process(profile, id)->summed > 0;
}

/* For each worker that is about to lose its row. */
static void add_steps(struct profile *profile, void *const *heirs)
{
    for (size_t i = 0; i < profile->job.processes.count; i++) {
        const struct profile_process *row = profile->job.processes.items[i];
        if (row != heirs[i] && row->summed == 0)
            steps_add(profile->pool, &profile->cuda.summed_steps, row, row->peak_bytes);
    }
    for (size_t i = 0; i < profile->cuda.devices.count; i++) {
        struct profile_device *device = profile->cuda.devices.items[i];
        for (size_t at = 0; at < device->users.count; at++) {
            struct profile_device_user *user = device->users.items[at];
            const struct profile_process *row = profile_process(profile, user->process);
            if (row == heirs[user->process] || row->summed > 0)
                continue;
            steps_add(profile->pool, &device->summed_steps, row, user->peak_bytes);
            user->summed = 1;
        }
    }
}

/* The earlier item of a summed row under that number; else NULL, and `item` becomes it. */
static void *earlier_item(struct pool *scratch, struct index *items, int64_t process,
                          int64_t number, void *item)
{
    uint64_t key = hash_number(hash_number(1, (uint64_t)process), (uint64_t)number);
    void *earlier = index_find(items, key, NULL, NULL);
    if (!earlier)
        index_add(scratch, items, key, item);
    return earlier;
}

static void sum_users(struct pool *scratch, struct list *users)
{
    struct index sums = {0};
    size_t kept = 0;
    for (size_t i = 0; i < users->count; i++) {
        struct profile_device_user *user = users->items[i];
        struct profile_device_user *sum =
            user->summed ? earlier_item(scratch, &sums, user->process, user->ordinal, user) : NULL;
        if (!sum) {
            users->items[kept++] = user;
            continue;
        }
        sum->summed += user->summed;
        sum->peak_bytes = larger(sum->peak_bytes, user->peak_bytes);
        sum->live_bytes = profile_sum(sum->live_bytes, user->live_bytes);
    }
    users->count = kept;
}

static void keep_tightest_readings(struct pool *scratch, struct profile *profile)
{
    struct list *readings = &profile->cuda.vram_readings;
    struct index tightest = {0};
    size_t kept = 0;
    for (size_t i = 0; i < readings->count; i++) {
        struct profile_vram_reading *reading = readings->items[i], *best = NULL;
        if (is_summed(profile, reading->process)) {
            if (!reading->tightest)
                continue;
            best = earlier_item(scratch, &tightest, reading->process, reading->device, reading);
        }
        if (!best)
            readings->items[kept++] = reading;
        else if ((uint64_t)reading->free_bytes < (uint64_t)best->free_bytes)
            *best = *reading;
    }
    profile_miss(profile, "VRAM readings of summed workers: only the tightest is kept",
                 (int64_t)(readings->count - kept), false);
    readings->count = kept;
}

static void drop_histories(struct profile *profile)
{
    struct list *histories = &profile->timeline.memory_history;
    size_t kept = 0;
    for (size_t i = 0; i < histories->count; i++) {
        struct profile_memory_history *history = histories->items[i];
        if (!is_summed(profile, history->process))
            histories->items[kept++] = history;
    }
    profile_miss(profile, "charts of memory over time, for workers that are summed",
                 (int64_t)(histories->count - kept), false);
    histories->count = kept;
}

static void replace_rows(struct pool *scratch, struct profile *profile, const struct list *kinds)
{
    const struct list *old = &profile->job.processes;
    void **heirs = pool_array(scratch, old->count, sizeof *heirs);
    struct list rows = {0};
    for (size_t i = 0; i < kinds->count; i++) {
        const struct kind *kind = kinds->items[i];
        if (kind->rows.count == 0)
            continue;
        struct profile_process *sum = sum_of(profile->pool, kind);
        list_append(profile->pool, &rows, sum);
        for (size_t at = 0; at < kind->rows.count; at++)
            heirs[((const struct profile_process *)kind->rows.items[at])->id] = sum;
    }
    for (size_t i = 0; i < old->count; i++)
        if (!heirs[i])
            list_append(profile->pool, &rows, heirs[i] = old->items[i]);
    add_steps(profile, heirs);
    renumber_processes(profile, rows, heirs);
}

bool sum_workers(struct profile *profile, const struct outlook *outlook)
{
    if (processes_in_rows(&profile->job.processes) <= FIRST_ROWS + LAST_ROWS)
        return false;
    struct pool scratch = {0};
    dismiss_by_parents(profile);
    struct list kinds = choose_workers(&scratch, profile, outlook);
    replace_rows(&scratch, profile, &kinds);
    steps_shorten(profile, outlook);
    for (size_t i = 0; i < profile->cuda.devices.count; i++)
        sum_users(&scratch, &((struct profile_device *)profile->cuda.devices.items[i])->users);
    keep_tightest_readings(&scratch, profile);
    join_waits(profile);
    drop_histories(profile);
    pool_free(&scratch);
    return true;
}
