#include <math.h>
#include <string.h>

#include "command/cli/top/panel.h"
#include "command/cli/top/tables.h"
#include "command/cli/top/words.h"
#include "report/labels/labels.h"
#include "report/labels/python.h"
#include "report/labels/units.h"

/* How long a call or a pause lasts before it is the state, and a pause before it is idleness. */
enum { STEADY_S = 1, IDLE_S = 3, LONG_IDLE_S = 60 };

struct rows {
    struct table *table;
    const struct top_scene *scene;
    size_t seconds; /* of a trail */
    bool is_roomy;
    bool has_hosts;
};

struct state {
    const char *text;
    const char *shorter;
    enum tone tone;
    bool tells_call;
};

static const char *lasting(struct pool *pool, const char *what, double seconds)
{
    return format_strings(pool, "%s %s", what, time_in_short(pool, seconds));
}

static struct state quiet_state(struct pool *pool, const struct top_process *process)
{
    bool has_memory = process->row->live_bytes > 0;
    if (process->idle_s < IDLE_S || !has_memory)
        return (struct state){lasting(pool, "outside CUDA", process->idle_s), "outside CUDA",
                              .tells_call = true};
    const char *text = lasting(pool, process->may_have_work ? "no calls" : "idle", process->idle_s);
    if (process->idle_s < LONG_IDLE_S)
        return (struct state){text, .tells_call = true};
    return (struct state){format_strings(pool, "%s, holds memory", text), text, TONE_WARNING, true};
}

static struct state state_of(struct pool *pool, const struct top_process *process, double now_s)
{
    const struct profile_process *row = process->row;
    const struct profile_thread *thread = top_thread(process);
    double for_s = thread && thread->for_ns >= 0 ? seconds_of(thread->for_ns) : 0;
    if (!row->profiled)
        return (struct state){"no record", .tone = TONE_FAINT};
    if (process->end_s) {
        const char *ending = process_ending(pool, row);
        return (struct state){
            format_strings(pool, "%s, %s ago", ending, time_in_short(pool, now_s - process->end_s)),
            ending, .tone = top_has_failed(process) ? TONE_BAD : TONE_FAINT};
    }
    if (process->is_stub)
        return (struct state){"in a spool", .tone = TONE_FAINT};
    if (process->wait) {
        double waited_s = seconds_of(process->wait->total_ns);
        const char *what =
            process->wait->lock && strcmp(process->wait->waiting_for, RESOURCE_LOCK) == 0
                ? process->wait->lock
                : process->wait->waiting_for;
        return (struct state){lasting(pool, format_strings(pool, "waiting for %s", what), waited_s),
                              lasting(pool, "waiting", waited_s), TONE_WARNING, true};
    }
    if (process->slow)
        return (struct state){format_strings(pool, "slower %s", kernel_factor(pool, process->slow)),
                              .tone = TONE_BAD};
    if (thread && thread_is_in_call(thread) && for_s >= STEADY_S && !process->has_new_calls)
        return (struct state){lasting(pool, thread->doing, for_s), .tells_call = true};
    if (process->idle_s < STEADY_S)
        return (struct state){.text = "running"};
    return process_ended_by(row, END_UNKNOWN)
               ? (struct state){lasting(pool, "out of sight", process->idle_s), "out of sight",
                                .tone = TONE_FAINT}
               : quiet_state(pool, process);
}

static void add_identity(const struct rows *rows, const struct top_process *process)
{
    struct table *table = rows->table;
    struct pool *pool = table->pool;
    const struct profile_process *row = process->row;
    table_text(table, row->summed > 0
                          ? format_strings(pool, "%s ×", format_count(pool, row->summed))
                          : format_number(pool, row->pid));
    table_text(table,
               display_cut(pool, user_in_short(pool, row), rows->is_roomy ? 16 : 8, CUT_END));
    table_number(table, row->rank);
    table_text(table, rows->has_hosts && row->host ? row->host : "");
    table_text(table, *process->gpus ? process->gpus : "-");
}

static double highest(const struct trail *trail)
{
    double top = 0;
    for (size_t i = 0; i < TRAIL_SECONDS; i++)
        top = fmax(top, trail->at[i]);
    return top;
}

static void add_pace(const struct rows *rows, const struct top_process *process)
{
    struct table *table = rows->table;
    struct pool *pool = table->pool;
    const struct profile_process *row = process->row;
    double age_s = floor(rows->scene->now_s) - floor(seconds_of(row->start_epoch_ns));
    size_t known = (size_t)fmin(fmax(age_s, 0) + 1, TRAIL_SECONDS);
    bool has_fallen = !isnan(process->earlier_launches);
    if (process->end_s) {
        table_skip(table, 4);
        return;
    }
    table_text(table, share_in_short(pool, process->busy.at[0]));
    table_text(table, trail_drawn(pool, &process->busy, 1, rows->seconds, known))->tone = TONE_GOOD;
    table_text(table, format_strings(pool, "%s%s", has_fallen ? "↓" : "",
                                     rate_in_short(pool, process->launches.at[0])))
        ->tone = has_fallen ? TONE_WARNING : TONE_PLAIN;
    table_text(table, trail_drawn(pool, &process->launches, highest(&process->launches),
                                  rows->seconds, row->profiled ? known : 0));
}

static void add_command(const struct rows *rows, const struct top_process *process)
{
    struct pool *pool = rows->table->pool;
    struct job_names *jobs = rows->scene->jobs;
    const struct profile_process *row = process->row;
    const char *command = command_from_program(pool, row);
    struct cell *cell =
        table_text(rows->table, *command || row->pid >= 0 ? command : "(unnamed users)");
    if (profile_process(rows->scene->profile, row->id) == row && job_of(jobs, row->id) == row &&
        job_has_lookalikes(jobs, row->id))
        cell->shorter = display_safe(pool, job_short_command(jobs, row->id));
}

static void add_process(const struct rows *rows, const struct top_process *process)
{
    struct table *table = rows->table;
    struct pool *pool = table->pool;
    const struct profile_process *row = process->row;
    const struct profile_thread *thread = top_thread(process);
    add_identity(rows, process);
    add_pace(rows, process);
    table_count(table, row->profiled && !process->is_stub ? row->launches : PROFILE_NULL);
    table_text(table, process->end_s                      ? ""
                      : process->is_stub                  ? "?"
                      : rows->is_roomy && row->live_bytes ? format_bytes(pool, row->live_bytes)
                                                          : bytes_in_short(pool, row->live_bytes));
    struct state state = state_of(pool, process, rows->scene->now_s);
    struct cell *cell = table_text(table, state.text);
    cell->shorter = state.shorter ? display_safe(pool, state.shorter) : NULL;
    cell->tone = state.tone;
    table_text(table, thread && !state.tells_call ? thread->doing : "");
    table_text(table, thread && thread->python ? python_line_label(pool, thread->python) : "");
    table_text(table, thread && thread->region ? thread->region : "");
    add_command(rows, process);
    table_end_row(table, process->end_s ? TONE_FAINT : TONE_PLAIN);
}

static const char *heading(struct pool *pool, const struct row_order *order, enum sort_key key,
                           const char *title)
{
    if ((int)key != order->key)
        return title;
    return format_strings(pool, "%s%s", title, (key <= BY_IDLE) != order->is_reversed ? "▼" : "▲");
}

struct table *process_table(struct pool *pool, const struct top_scene *scene,
                            const struct list *processes, const struct row_order *order,
                            size_t columns)
{
    struct rows rows = {.scene = scene,
                        .seconds = columns >= 200             ? 20
                                   : columns >= ROOMY_COLUMNS ? 12
                                                              : 6,
                        .is_roomy = columns >= ROOMY_COLUMNS,
                        .has_hosts = job_host_count(pool, scene->profile) > 1};
    const char *trail = trail_title(pool, rows.seconds);
    const struct column headings[] = {
        {.title = heading(pool, order, BY_PID, "pid")},
        {heading(pool, order, BY_USER, "user"), .left = true, .optional = 1},
        {"rank", .optional = 5, .if_used = true},
        {"host", .cut = CUT_END, .least = 8, .optional = 7, .if_used = true},
        {heading(pool, order, BY_GPU, "gpu"), .cut = CUT_END, .least = 4, .optional = 3},
        {.title = heading(pool, order, BY_BUSY, "busy")},
        {trail, .left = true, .optional = 6},
        {heading(pool, order, BY_LAUNCHES, "launch/s"), .optional = 4},
        {trail, .left = true, .optional = 11},
        {"launches", .optional = 12},
        {.title = heading(pool, order, BY_MEMORY, "memory")},
        {heading(pool, order, BY_IDLE, "state"), .cut = CUT_MIDDLE, .least = 12, .optional = 2},
        {"call", .cut = CUT_END, .least = 16, .optional = 10, .if_used = true},
        {"line", .cut = CUT_START, .least = 14, .optional = 8, .if_used = true},
        {"region", .cut = CUT_START, .least = 10, .optional = 9, .if_used = true},
        {heading(pool, order, BY_COMMAND, "command"), .cut = CUT_END,
         .least = rows.is_roomy ? 14 : 11},
        {0},
    };
    rows.table = table_new(pool, NULL, headings);
    for (size_t i = 0; i < processes->count; i++)
        add_process(&rows, processes->items[i]);
    return rows.table;
}
