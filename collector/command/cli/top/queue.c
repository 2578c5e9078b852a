#include "command/cli/top/queue.h"

#include "command/cli/top/scene.h"
#include "report/labels/labels.h"
#include "report/labels/units.h"
#include "report/labels/waits.h"
#include "report/text/sections/holders.h"

enum { MOST_HOLDERS = 4 };

struct queue {
    const struct profile *profile;
    struct table *table;
    struct job_names *jobs;
    struct gpu_names gpus;
    struct name_sums reasons;
    struct name_sums listed_gpus;
};

static void add_holder(struct queue *queue, int64_t id)
{
    struct pool *pool = queue->table->pool;
    const struct profile_process *process = profile_process(queue->profile, id);
    if (process)
        table_command(queue->table, queue->jobs, id,
                      format_strings(pool, "%s %s ", format_number(pool, process->pid),
                                     process_user(pool, process)));
    else
        table_text(queue->table, "unknown")->tone = TONE_FAINT;
}

static void add_waiter(struct queue *queue, int64_t id)
{
    struct pool *pool = queue->table->pool;
    const struct profile_process *job = job_of(queue->jobs, id);
    const char *command = process_command(pool, job);
    struct cell *cell =
        table_text(queue->table, format_strings(pool, "%s %s %s", format_number(pool, job->pid),
                                                process_user(pool, job), command ? command : ""));
    cell->shorter = display_safe(
        pool, format_strings(pool, "%s %s", format_number(pool, job->pid), process_program(job)));
}

/* The history of a process that was seen from outside ends with a 0 at the latest look. */
static int64_t bytes_now(const struct profile_memory_history *history,
                         const struct profile_process *process, int64_t now_epoch_ns)
{
    enum { LOOK_INTERVAL_NS = 600000000 };
    size_t count = history->points.count;
    const struct profile_memory_point *last = history->points.items[count - 1];
    if (process->profiled || last->live_bytes > 0 || count < 2 ||
        profile_sum(profile_sum(last->epoch_ns, history->step_ns), LOOK_INTERVAL_NS) < now_epoch_ns)
        return last->live_bytes;
    return last->peak_bytes > 0
               ? last->peak_bytes
               : ((const struct profile_memory_point *)history->points.items[count - 2])
                     ->live_bytes;
}

/* Those who have memory on the GPU now, by their ids as text, the largest first. */
static struct name_sums holders_now(const struct queue *queue, const char *uuid,
                                    const struct profile_unfinished_op *op)
{
    struct pool *pool = queue->table->pool;
    struct name_sums holders = {.pool = pool};
    const struct list *histories = &queue->profile->timeline.memory_history;
    for (size_t i = 0; uuid && i < histories->count; i++) {
        struct profile_memory_history *history = histories->items[i];
        const struct profile_process *process = profile_process(queue->profile, history->process);
        if (!process || !top_is_running(process) || history->process == op->process ||
            history->points.count == 0 || compare_texts(history->device_uuid, uuid) != 0)
            continue;
        int64_t bytes = bytes_now(history, process, profile_sum(op->start_epoch_ns, op->total_ns));
        if (bytes > 0)
            name_sums_file(&holders, format_number(pool, history->process), bytes, history);
    }
    name_sums_sort(&holders);
    return holders;
}

/*
 * Those who have the GPU's memory now, the largest first; the later waiters for that GPU get only
 * the first. The op's own last holder leads if it is not among them, as for a lock.
 */
static void add_holders(struct queue *queue, const struct profile_unfinished_op *op,
                        const struct op_wait *wait, size_t most_rows)
{
    struct table *table = queue->table;
    const char *uuid = wait->awaited.device_uuid;
    struct name_sums now = holders_now(queue, uuid, op);
    struct list holders = now.entries;
    const struct profile_process *last = profile_process(queue->profile, op->holder);
    bool only_reserves = last && top_is_running(last) &&
                         !name_sums_find(&now, format_number(table->pool, op->holder));
    if (wait->reason)
        name_sums_add(&queue->reasons, wait->reason, 1);
    bool is_started = holders.count == 0 || wait->reason || only_reserves;
    if (is_started) {
        add_holder(queue, op->holder);
        table_end_row(table, TONE_PLAIN);
    }
    size_t most = uuid && name_sums_add(&queue->listed_gpus, uuid, 1)->sum == 1 ? MOST_HOLDERS : 1;
    for (size_t i = 0; i < holders.count && i < most; i++) {
        const struct name_sum *holder = holders.items[i];
        if (is_started && table_rows(table) >= most_rows)
            return;
        table_skip(table, is_started ? 3 : 0);
        add_holder(queue, ((const struct profile_memory_history *)holder->items.items[0])->process);
        table_bytes(table, holder->sum);
        is_started = true;
    }
}

static bool waits_now(const struct profile *profile, const struct profile_unfinished_op *op)
{
    const struct profile_process *process = profile_process(profile, op->process);
    return op->waiting && process && top_is_running(process);
}

struct top_queue top_queue_of(struct pool *pool, const struct profile *profile, size_t most_rows)
{
    static const struct column columns[] = {
        {"wants", .cut = CUT_START, .least = 12},
        {"waiter", .cut = CUT_END, .least = 12},
        {.title = "for"},
        {"holder", .cut = CUT_END, .least = 12},
        {"has", .if_used = true},
        {0},
    };
    struct queue queue = {profile,
                          table_new(pool, NULL, columns),
                          job_names(pool, profile),
                          gpu_names(pool, profile),
                          .reasons.pool = pool,
                          .listed_gpus.pool = pool};
    const struct list *ops = &profile->sharing.unfinished;
    size_t waiting = 0;
    for (size_t i = 0; i < ops->count; i++)
        waiting += waits_now(profile, ops->items[i]);
    for (size_t i = 0, later = waiting; i < ops->count && table_rows(queue.table) < most_rows;
         i++) {
        const struct profile_unfinished_op *op = ops->items[i];
        if (!waits_now(profile, op))
            continue;
        later--;
        struct op_wait wait = op_wait_of(profile, op);
        table_text(queue.table, awaited_in_short(pool, &queue.gpus, wait.awaited));
        add_waiter(&queue, op->process);
        table_ns(queue.table, op->total_ns);
        add_holders(&queue, op, &wait, most_rows > later ? most_rows - later : 0);
    }
    queue.table->title =
        format_strings(pool, "Lock queue (%s waiting)", format_count(pool, (int64_t)waiting));
    struct top_queue result = {.table = queue.table};
    for (size_t i = 0; i < queue.reasons.entries.count; i++) {
        const struct name_sum *reason = queue.reasons.entries.items[i];
        list_append(pool, &result.notes,
                    (char *)format_strings(pool, "Unknown: %s.", reason->name));
    }
    return result;
}
