/* The runs of a series. */
#include <string.h>

#include "base/numbers.h"
#include "report/text/sections/device_time.h"
#include "report/text/sections/sections.h"

enum { BRIEF_RUNS = 12 };

static void add_run(struct table *table, const struct profile_run *run, bool is_representative)
{
    table_number(table, run->number);
    table_number(table, run->exit_code)->tone =
        run->exit_code == 0 || run->exit_code == PROFILE_NULL ? TONE_PLAIN : TONE_BAD;
    table_ns(table, run->wall_ns);
    table_ns(table, profile_sum(run->usage.user_ns, run->usage.system_ns));
    table_bytes(table, run->usage.max_rss_bytes);
    table_count(table, run->measured ? run->cuda.totals.launches : PROFILE_NULL);
    struct cell *device =
        table_ns(table, run->measured ? run->cuda.totals.device_ns : PROFILE_NULL);
    if (!device->is_blank)
        device->text = device_time_label(table->pool, &run->cuda);
    table_text(table, !run->measured      ? "unmeasured"
                      : run->incomplete   ? "incomplete"
                      : is_representative ? "shown above"
                                          : "");
}

static int by_wall_time(const void *a, const void *b)
{
    return larger_first(((const struct profile_run *)b)->wall_ns,
                        ((const struct profile_run *)a)->wall_ns);
}

static void note_spread(struct section *section, const struct list *runs)
{
    struct pool *pool = section->table->pool;
    struct list measured = {0};
    for (size_t i = 0; i < runs->count; i++)
        if (((const struct profile_run *)runs->items[i])->measured)
            list_append(pool, &measured, runs->items[i]);
    if (measured.count < 2)
        return;
    list_sort(pool, &measured, by_wall_time);
    const struct profile_run *least = measured.items[0], *most = measured.items[measured.count - 1],
                             *median = measured.items[(measured.count - 1) / 2];
    section_note(section,
                 format_strings(pool, "Wall time: %s to %s, median %s.",
                                format_ns(pool, least->wall_ns), format_ns(pool, most->wall_ns),
                                format_ns(pool, median->wall_ns)));
}

static const char *why_stopped(const char *reason)
{
    if (strcmp(reason, "failed") == 0)
        return "the series stopped at a run that failed.";
    if (strcmp(reason, "reset_failed") == 0)
        return "the series stopped because the reset command failed.";
    if (strcmp(reason, STOPPED_INPUT) == 0)
        return "the series stopped because its runs would not get the same input.";
    return "the series was interrupted.";
}

void describe_runs(struct document *document)
{
    static const struct column columns[] = {
        {.title = "run"},
        {.title = "exit"},
        {.title = "wall"},
        {"cpu", .optional = 2},
        {"max rss", .optional = 3},
        {"launches", .if_used = true},
        {"device", .optional = 1, .if_used = true},
        {"", .left = true},
        {0},
    };
    struct pool *pool = document->pool;
    const struct profile_series *series = &document->profile->series;
    const struct profile_summary *summary = series->summary;
    if (!summary || (series->runs.count < 2 && !summary->stopped))
        return;
    const char *subtitle =
        format_strings(pool, "%s measured", format_count(pool, summary->measured_runs));
    if (summary->warmup_runs > 0)
        subtitle = format_strings(pool, "%s, after %s to warm up", subtitle,
                                  format_count(pool, summary->warmup_runs));
    struct section *section = section_add(document, "runs", "Runs", subtitle, columns);
    section->weight = summary->stopped ? WEIGHT_VITAL : WEIGHT_KEY;
    size_t shown = rows_shown(document, series->runs.count, BRIEF_RUNS), hidden = 0;
    for (size_t i = 0; i < series->runs.count; i++) {
        const struct profile_run *run = series->runs.items[i];
        bool is_representative = run->number == summary->representative;
        if (i < shown || is_representative || !run->measured)
            add_run(section->table, run, is_representative);
        else
            hidden++;
    }
    if (hidden) {
        table_start_rest(section->table, hidden, "");
        table_end_row(section->table, TONE_FAINT);
    }
    note_spread(section, &series->runs);
    if (summary->stopped)
        section_warn(section, why_stopped(summary->stopped));
}
