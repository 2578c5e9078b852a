#include "command/cli/top/frame.h"

#include <math.h>
#include <string.h>

#include "command/cli/top/queue.h"
#include "command/os/printf.h"
#include "report/labels/gpus.h"
#include "report/labels/labels.h"
#include "report/labels/python.h"
#include "report/labels/units.h"
#include "report/text/table.h"

/* The lines that a box takes besides its rows, and the lines of the footer. */
enum { BOX_LINES = 6, FOOT_LINES = 1 };

static int64_t launch_rate(const struct index *earlier, const struct profile_process *process)
{
    const struct profile_process *before = index_find(earlier, process_hash(process), NULL, NULL);
    if (!before || !top_is_running(process) || before->launches < 0 || before->last_ns < 0 ||
        process->launches < before->launches || process->last_ns <= before->last_ns)
        return PROFILE_NULL;
    return llround((double)(process->launches - before->launches) * 1e9 /
                   (double)(process->last_ns - before->last_ns));
}

static const char *command_of(struct pool *pool, const struct profile_process *process)
{
    const char *command = process_command(pool, process);
    return command ? command : "";
}

static const char *state_of(struct pool *pool, const struct profile_process *process)
{
    const struct profile_thread *thread = process->threads.count ? process->threads.items[0] : NULL;
    if (top_is_running(process))
        return thread ? thread->doing : "outside CUDA";
    return process_ending(pool, process);
}

static void add_process(struct table *table, const struct profile_process *process, int64_t rate,
                        bool has_hosts, const struct gpu_names *gpus)
{
    struct pool *pool = table->pool;
    const struct profile_thread *thread = process->threads.count ? process->threads.items[0] : NULL;
    table_text(table, process->summed > 0
                          ? format_strings(pool, "%s ×", format_count(pool, process->summed))
                          : format_number(pool, process->pid));
    table_text(table, format_number(pool, process->rank));
    table_text(table, has_hosts ? process->host : "");
    table_text(table, gpus_of_process(pool, gpus, process->id));
    table_count(table, rate);
    table_count(table, process->launches);
    table_bytes(table, top_is_running(process) ? process->live_bytes : PROFILE_NULL);
    table_text(table, state_of(pool, process));
    table_ns(table, thread && top_is_running(process) ? thread->for_ns : PROFILE_NULL);
    table_text(table, thread && thread->python ? python_line_label(pool, thread->python) : "");
    table_text(table, thread && thread->region ? thread->region : "");
    table_text(table, command_of(pool, process));
    table_end_row(table, process_ended_by(process, END_SIGNAL) ? TONE_BAD
                         : top_is_running(process)             ? TONE_PLAIN
                                                               : TONE_FAINT);
}

static int running_first(const void *a, const void *b)
{
    return top_is_running(b) - top_is_running(a);
}

struct census {
    struct list processes;
    struct index earlier;
    int64_t running;
    int64_t rate;
    int64_t live_bytes;
    bool has_hosts;
};

static struct census take_census(struct pool *pool, const struct top_frame *frame)
{
    struct census census = {.rate = PROFILE_NULL};
    for (size_t i = 0; frame->before && i < frame->before->job.processes.count; i++) {
        struct profile_process *process = frame->before->job.processes.items[i];
        index_add(pool, &census.earlier, process_hash(process), process);
    }
    for (size_t i = 0; i < frame->now->job.processes.count; i++) {
        struct profile_process *process = frame->now->job.processes.items[i];
        if (!process->profiled)
            continue;
        list_append(pool, &census.processes, process);
        census.has_hosts |= compare_texts(process->host, profile_process(frame->now, 0)->host) != 0;
        if (top_is_running(process)) {
            census.running++;
            census.rate = profile_sum(census.rate, launch_rate(&census.earlier, process));
            census.live_bytes = profile_sum(census.live_bytes, process->live_bytes);
        }
    }
    list_sort(pool, &census.processes, running_first);
    return census;
}

static void add_line(struct text *out, const struct top_frame *frame, enum tone tone,
                     const char *line)
{
    const char *safe = display_safe(out->pool, line);
    text_add_toned(out, &frame->style, tone,
                   display_cut(out->pool, safe, style_columns(&frame->style), CUT_END));
    text_add_char(out, '\n');
}

static void add_summary(struct text *out, const struct top_frame *frame,
                        const struct census *census)
{
    struct pool *pool = out->pool;
    add_line(
        out, frame, TONE_PLAIN,
        format_strings(pool, "%s running, %s ended; %s launches/s; %s reserved",
                       format_count(pool, census->running),
                       format_count(pool, processes_in_rows(&census->processes) - census->running),
                       format_count(pool, census->rate), format_bytes(pool, census->live_bytes)));
    for (size_t i = 0; i < frame->now->job.worlds.count; i++) {
        const struct profile_world *world = frame->now->job.worlds.items[i];
        if (world->odd_label)
            add_line(out, frame, TONE_WARNING,
                     format_strings(pool, "odd one out: %s", world->odd_label));
        if (world->missing_label)
            add_line(out, frame, TONE_WARNING,
                     format_strings(pool, "no record yet: %s", world->missing_label));
    }
    for (size_t i = 0; i < frame->now->missed.count; i++) {
        const struct profile_missed *missed = frame->now->missed.items[i];
        if (strstr(missed->what, "record file") || strstr(missed->what, "separate runs")) {
            add_line(
                out, frame, TONE_WARNING,
                format_strings(pool, "%s %s", format_count(pool, missed->count), missed->what));
            break;
        }
    }
}

/* The rows of processes that fit under what `out` holds. */
static size_t rows_left(const struct text *out, const struct top_frame *frame)
{
    size_t used = BOX_LINES + FOOT_LINES;
    for (size_t i = 0; i < out->length; i++)
        used += out->bytes[i] == '\n';
    if (frame->lines == 0)
        return SIZE_MAX;
    return frame->lines > used ? frame->lines - used : 1;
}

void top_frame_draw(struct text *out, struct top_frame *frame)
{
    static const struct column columns[] = {
        {.title = "pid"},
        {"rank", .if_used = true},
        {"host", .cut = CUT_END, .optional = 1, .if_used = true},
        {"gpu", .cut = CUT_END, .optional = 3},
        {.title = "launch/s"},
        {"launches", .optional = 2},
        {.title = "memory"},
        {"state", .cut = CUT_END},
        {"for", .optional = 1},
        {"line", .cut = CUT_START, .optional = 2, .if_used = true},
        {"region", .cut = CUT_START, .optional = 4, .if_used = true},
        {"command", .cut = CUT_END, .optional = 5},
        {0},
    };
    struct pool *pool = out->pool;
    add_line(out, frame, TONE_STRONG, frame->title);
    if (!frame->now) {
        add_line(out, frame, TONE_PLAIN,
                 "no records yet: a process makes one when it first uses a GPU");
        return;
    }
    struct census census = take_census(pool, frame);
    add_summary(out, frame, &census);
    top_queue_draw(out, frame->now, &frame->style, frame->lines ? frame->lines / 5 + 1 : SIZE_MAX);

    size_t count = census.processes.count, rows = rows_left(out, frame);
    rows = rows < count ? rows : count;
    frame->skipped = frame->skipped < count - rows ? frame->skipped : count - rows;
    const char *title = rows == count
                            ? "Processes"
                            : pool_printf(pool, "Processes %zu-%zu of %zu", frame->skipped + 1,
                                          frame->skipped + rows, count);
    struct table *table = table_new(pool, title, columns);
    struct gpu_names gpus = gpu_names(pool, frame->now);
    for (size_t i = frame->skipped; i < frame->skipped + rows; i++) {
        const struct profile_process *process = census.processes.items[i];
        add_process(table, process, launch_rate(&census.earlier, process), census.has_hosts, &gpus);
    }
    table_draw(out, table, &frame->style);
}
