#include "command/cli/top/frame.h"

#include <string.h>
#include <time.h>

#include "command/cli/top/alerts.h"
#include "command/cli/top/look.h"
#include "command/cli/top/queue.h"
#include "command/cli/top/tables.h"
#include "command/os/printf.h"
#include "report/text/document.h"

enum { PRINTED_KERNELS = 5, MOST_KERNELS = 20, MOST_ALERTS = 3, TALL_LINES = 36 };

/* What there is to show, or how many of each fit. A panel's heading is one of its lines. */
struct extent {
    size_t title;
    size_t alerts;
    size_t panels[PANELS];
    size_t limits;
    size_t blanks;
};

/* Gives a part up to `wanted` lines, unless that would leave it with fewer than `least`. */
static void grant(size_t *left, size_t *lines, size_t least, size_t wanted, size_t most)
{
    size_t total = wanted < most ? wanted : most;
    total = total < *lines + *left ? total : *lines + *left;
    if (total <= *lines || total < least)
        return;
    *left -= total - *lines;
    *lines = total;
}

static struct extent share_lines(const struct extent *all, size_t lines)
{
    struct extent fit = {0};
    size_t left = lines, *panels = fit.panels;
    const size_t *most = all->panels;
    bool is_tall = lines >= TALL_LINES;
    grant(&left, &fit.title, 1, 1, all->title);
    grant(&left, &panels[PANEL_PROCESSES], 1, 3, most[PANEL_PROCESSES]);
    grant(&left, &fit.alerts, 1, 1, all->alerts);
    grant(&left, &panels[PANEL_GPUS], 2, lines / 2, most[PANEL_GPUS]);
    grant(&left, &panels[PANEL_PROCESSES], 1, lines / 4, most[PANEL_PROCESSES]);
    grant(&left, &fit.alerts, 1, MOST_ALERTS, all->alerts);
    grant(&left, &panels[PANEL_QUEUE], 3, SIZE_MAX, most[PANEL_QUEUE]);
    grant(&left, &panels[PANEL_KERNELS], 2, lines / 7, most[PANEL_KERNELS]);
    grant(&left, &fit.limits, 1, 1, all->limits);
    grant(&left, &fit.blanks, all->blanks, is_tall ? SIZE_MAX : 0, all->blanks);
    grant(&left, &panels[PANEL_PROCESSES], 1, SIZE_MAX, most[PANEL_PROCESSES]);
    grant(&left, &fit.title, 1, SIZE_MAX, all->title);
    grant(&left, &panels[PANEL_GPUS], 2, SIZE_MAX, most[PANEL_GPUS]);
    grant(&left, &fit.alerts, 1, SIZE_MAX, all->alerts);
    grant(&left, &fit.blanks, all->blanks, SIZE_MAX, all->blanks);
    grant(&left, &panels[PANEL_KERNELS], 2, SIZE_MAX, most[PANEL_KERNELS]);
    return fit;
}

static void add_chosen(struct pool *pool, struct list *rows, const struct list *processes, bool all)
{
    for (size_t i = 0; i < processes->count; i++)
        if (all || ((const struct top_process *)processes->items[i])->is_chosen)
            list_append(pool, rows, processes->items[i]);
}

static struct list rows_of(struct pool *pool, struct top_frame *frame,
                           const struct top_scene *scene)
{
    struct list rows = {0};
    add_chosen(pool, &rows, &scene->living, false);
    add_chosen(pool, &rows, &scene->strangers, frame->lists_strangers);
    order_rows(&frame->order, pool, &rows);
    if (frame->lists_ended)
        add_chosen(pool, &rows, &scene->ended, false);
    return rows;
}

static const char *why_empty(const struct top_frame *frame, const struct top_scene *scene)
{
    if (scene->ended_count)
        return frame->lines ? "nothing is running; e lists the ended"
                            : "nothing is running; --ended lists the ended";
    if (frame->is_watched)
        return "nothing is running; gpuprof usage has the ended";
    return frame->lists_strangers ? "no records yet: a process makes one when it first uses a GPU"
                                  : "no records yet of that run";
}

/* In one line, the summary takes the place of as much of the title as it needs. */
static void draw_title(struct text *out, const struct top_frame *frame,
                       const struct top_scene *scene, size_t lines)
{
    struct pool *pool = out->pool;
    char clock[16] = "";
    struct tm local;
    strftime(clock, sizeof clock, "%T", localtime_r(&(time_t){(time_t)scene->now_s}, &local));
    const char *summary = top_summary(pool, scene);
    const char *titles[] = {
        display_safe(pool, pool_printf(pool, "gpuprof top  %s  %s  ", clock, frame->folders)),
        pool_printf(pool, "gpuprof top  %s  ", clock), pool_printf(pool, "%s  ", clock), ""};
    size_t i = 0;
    while (*titles[i] && display_width(titles[i]) + display_width(summary) > frame->style.columns)
        i++;
    if (lines > 1 && i > 0)
        panel_line(out, &frame->style, TONE_STRONG,
                   pool_text_bytes(pool, titles[0], strlen(titles[0]) - 2));
    else
        text_add_toned(out, &frame->style, TONE_STRONG, titles[i]);
    panel_line(out, &frame->style, TONE_PLAIN, summary);
}

static void draw_gpus(struct text *out, struct top_frame *frame, const struct table *table,
                      size_t lines)
{
    size_t all = table_rows(table), rows = lines - 1;
    bool tells_rest = rows < all && rows > 1;
    panel_draw(out, &frame->style, table, 0, rows - tells_rest, &frame->widths[PANEL_GPUS]);
    if (tells_rest)
        panel_line(out, &frame->style, TONE_FAINT,
                   pool_printf(out->pool, "and %zu more GPUs", all - rows + 1));
}

static void draw_queue(struct text *out, struct top_frame *frame, const struct top_queue *queue,
                       size_t lines)
{
    size_t rows = table_rows(queue->table) < lines - 2 ? table_rows(queue->table) : lines - 2;
    panel_line(out, &frame->style, TONE_WARNING, queue->table->title);
    panel_draw(out, &frame->style, queue->table, 0, rows, &frame->widths[PANEL_QUEUE]);
    for (size_t i = 0; i < lines - 2 - rows; i++)
        panel_line(out, &frame->style, TONE_FAINT, queue->notes.items[i]);
}

static void draw_footer(struct text *out, const struct top_frame *frame, size_t rows)
{
    struct pool *pool = out->pool;
    const char *place = frame->page < rows && frame->page > 0
                            ? pool_printf(pool, "↑↓ %zu-%zu of %zu  ", frame->skipped + 1,
                                          frame->skipped + frame->page, rows)
                            : "";
    const char *const keys[] = {
        "r reverse  sort: b busy  m memory  l launches  i idle  g gpu  u user  p pid  c command",
        "r reverse  sort: Busy Mem Launch Idle Gpu User Pid Cmd",
        "sort: Busy Mem Launch Idle Gpu User Pid Cmd", "b m l i g u p c r sort", NULL};
    const char *line = "";
    for (size_t i = 0; keys[i] && (i == 0 || display_width(line) > frame->style.columns); i++)
        line = pool_printf(pool, "q quits  %se ended  %s", place, keys[i]);
    panel_line(out, &frame->style, TONE_FAINT, line);
}

static size_t with_heading(const struct table *table, size_t more_lines)
{
    return table_rows(table) ? table_rows(table) + 1 + more_lines : 0;
}

static size_t kernels_to_print(const struct top_scene *scene)
{
    size_t count = PRINTED_KERNELS;
    while (count < scene->kernels.count &&
           ((const struct top_kernel *)scene->kernels.items[count])->slow_since_s)
        count++;
    return count;
}

void top_frame_draw(struct text *out, struct top_frame *frame, const struct top_scene *scene)
{
    struct pool *pool = out->pool;
    size_t columns = frame->style.columns, start = out->length;
    bool has_footer = frame->lines > 2;
    struct list rows = rows_of(pool, frame, scene), alerts = top_alerts(pool, scene, columns);
    struct table *gpus = gpu_table(pool, scene, columns);
    struct top_queue queue =
        top_queue_of(pool, scene->profile, frame->lines ? frame->lines / 8 + 1 : SIZE_MAX);
    struct table *processes = process_table(pool, scene, &rows, &frame->order, columns);
    struct table *kernels =
        kernel_table(pool, scene, frame->lines ? MOST_KERNELS : kernels_to_print(scene));
    const char *limits = top_limits(pool, scene);
    struct extent fit = {2,
                         alerts.count,
                         {with_heading(gpus, 0), with_heading(queue.table, 1 + queue.notes.count),
                          rows.count + 1, with_heading(kernels, 0)},
                         .limits = limits != NULL};
    for (size_t i = 0; i < PANELS; i++)
        fit.blanks += fit.panels[i] > 0;
    if (frame->lines)
        fit = share_lines(&fit, frame->lines - has_footer);

    draw_title(out, frame, scene, fit.title);
    for (size_t i = 0; i < fit.alerts; i++) {
        const struct note *alert = alerts.items[i];
        panel_line(out, &frame->style, alert->tone, alert->text);
    }
    frame->page = fit.panels[PANEL_PROCESSES] ? fit.panels[PANEL_PROCESSES] - 1 : 0;
    if (frame->skipped > rows.count - frame->page)
        frame->skipped = rows.count - frame->page;
    for (enum top_panel panel = 0; panel < PANELS; panel++) {
        size_t lines = fit.panels[panel];
        if (!lines)
            continue;
        text_add(out, fit.blanks ? "\n" : "");
        if (panel == PANEL_GPUS)
            draw_gpus(out, frame, gpus, lines);
        else if (panel == PANEL_QUEUE)
            draw_queue(out, frame, &queue, lines);
        else if (panel == PANEL_KERNELS)
            panel_draw(out, &frame->style, kernels, 0, lines - 1, &frame->widths[panel]);
        else if (rows.count)
            panel_draw(out, &frame->style, processes, frame->skipped, frame->page,
                       &frame->widths[panel]);
        else
            panel_line(out, &frame->style, TONE_PLAIN, why_empty(frame, scene));
    }
    if (fit.limits)
        panel_line(out, &frame->style, TONE_FAINT, limits);
    if (!has_footer)
        return;
    size_t drawn = 0;
    for (size_t i = start; i < out->length; i++)
        drawn += out->bytes[i] == '\n';
    text_add_repeated(out, "\n", frame->lines - 1 - drawn);
    draw_footer(out, frame, rows.count);
}
