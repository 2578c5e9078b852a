#include "command/cli/top/queue.h"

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

/* Those who have memory on the GPU now, by their ids as text, the largest first. */
static struct name_sums holders_now(const struct queue *queue, const char *uuid, int64_t waiter)
{
    struct pool *pool = queue->table->pool;
    struct name_sums holders = {.pool = pool};
    const struct list *histories = &queue->profile->timeline.memory_history;
    for (size_t i = 0; uuid && i < histories->count; i++) {
        struct profile_memory_history *history = histories->items[i];
        const struct profile_process *process = profile_process(queue->profile, history->process);
        if (!process || !top_is_running(process) || history->process == waiter ||
            history->points.count == 0 || compare_texts(history->device_uuid, uuid) != 0)
            continue;
        const struct profile_memory_point *last = history->points.items[history->points.count - 1];
        if (last->live_bytes > 0)
            name_sums_file(&holders, format_number(pool, history->process), last->live_bytes,
                           history);
    }
    name_sums_sort(&holders);
    return holders;
}

/* The op's own holder is the one to blame, and leads. Others that have memory there follow. */
static void add_holders(struct queue *queue, const struct profile_unfinished_op *op,
                        const struct op_wait *wait, size_t most_rows)
{
    struct table *table = queue->table;
    struct name_sums holders = holders_now(queue, wait->awaited.device_uuid, op->process);
    const struct name_sum *first = name_sums_find(&holders, format_number(table->pool, op->holder));
    add_holder(queue, op->holder);
    table_bytes_if_any(table, first ? first->sum : 0);
    if (wait->reason)
        name_sums_add(&queue->reasons, wait->reason, 1);
    size_t shown = 1;
    for (size_t i = 0; i < holders.entries.count && shown < MOST_HOLDERS; i++) {
        const struct name_sum *holder = holders.entries.items[i];
        if (holder == first || table_rows(table) >= most_rows)
            continue;
        table_skip(table, 3);
        add_holder(queue, ((const struct profile_memory_history *)holder->items.items[0])->process);
        table_bytes(table, holder->sum);
        shown++;
    }
}

static bool waits_now(const struct profile *profile, const struct profile_unfinished_op *op)
{
    const struct profile_process *process = profile_process(profile, op->process);
    return op->waiting && process && top_is_running(process);
}

void top_queue_draw(struct text *out, const struct profile *profile, const struct text_style *style,
                    size_t most_rows)
{
    static const struct column columns[] = {
        {"wants", .cut = CUT_START}, {"waiter", .cut = CUT_END}, {.title = "for"},
        {"holder", .cut = CUT_END},  {"has", .if_used = true},   {0},
    };
    struct pool *pool = out->pool;
    struct queue queue = {profile, table_new(pool, NULL, columns), job_names(pool, profile),
                          gpu_names(pool, profile), .reasons.pool = pool};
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
    table_draw(out, queue.table, style);
    for (size_t i = 0; i < queue.reasons.entries.count; i++) {
        const struct name_sum *reason = queue.reasons.entries.items[i];
        text_add_wrapped(out, style, TONE_FAINT, 2,
                         format_strings(pool, "Unknown: %s.", reason->name));
    }
}
