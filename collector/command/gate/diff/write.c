/* A diff as text, Markdown or JSON. */
#include <math.h>

#include "command/export/escape.h"
#include "command/export/markdown.h"
#include "command/gate/diff/diff.h"
#include "command/gate/verdict/culprits.h"
#include "command/os/printf.h"
#include "report/json/json.h"
#include "report/labels/units.h"
#include "report/text/sections/places.h"

#define DIFFERENCE(member) offsetof(struct difference, member)
#define ARRIVAL(member) offsetof(struct arrival, member)
#define DIFF(member) offsetof(struct diff, member)

static const struct field difference_fields[] = {
    {"metric", DIFFERENCE(metric), FIELD_TEXT, .doc = "As a rule would name it."},
    {"unit", DIFFERENCE(unit_name), FIELD_TEXT, .doc = "count, bytes or ns."},
    {"old", DIFFERENCE(old), FIELD_REAL, .doc = "The median of the old runs."},
    {"new", DIFFERENCE(new), FIELD_REAL, .doc = "The median of the new runs."},
    {"change", DIFFERENCE(change), FIELD_REAL, .doc = "0.1 is 10% more.", .nullable = true},
    {"error", DIFFERENCE(error), FIELD_REAL, .nullable = true,
     .doc = "Of new - old, for busy and idle time: half of a 95% interval."},
    {"old_is_partial", DIFFERENCE(in_graphs[OLD]), FIELD_BOOL,
     .doc = "The old device time leaves out the kernel's runs in graphs."},
    {"new_is_partial", DIFFERENCE(in_graphs[NEW]), FIELD_BOOL, .doc = "Likewise the new one."},
    {0},
};

static const struct shape difference_shape = {"difference", sizeof(struct difference),
                                              difference_fields, NULL};

static const struct field arrival_fields[] = {
    {"kind", ARRIVAL(kind), FIELD_TEXT, .doc = "kernel, graph or region."},
    {"name", ARRIVAL(name), FIELD_TEXT, .doc = "Its name."},
    {"label", ARRIVAL(label), FIELD_TEXT, .doc = "A kernel's label; else the name."},
    {"status", ARRIVAL(status), FIELD_TEXT, .doc = "new or gone."},
    {"launches", ARRIVAL(launches), FIELD_REAL, .doc = "Direct or replayed.", .nullable = true},
    {"time_ns", ARRIVAL(time_ns), FIELD_REAL, .doc = "Its device time, or a region's total.",
     .nullable = true},
    {"is_partial", ARRIVAL(in_graphs), FIELD_BOOL,
     .doc = "time_ns leaves out the kernel's runs in graphs."},
    {0},
};

static const struct shape arrival_shape = {"arrival", sizeof(struct arrival), arrival_fields, NULL};

static const struct field diff_fields[] = {
    {"format", DIFF(format), FIELD_TEXT, .doc = "gpuprof-diff."},
    {"version", DIFF(version), FIELD_NUMBER, .doc = "Of this format."},
    {"old_runs", DIFF(old_runs), FIELD_COUNT, .doc = "Measured runs."},
    {"new_runs", DIFF(new_runs), FIELD_COUNT, .doc = "Measured runs."},
    {"activity", DIFF(activity), FIELD_LIST, .shape = &difference_shape,
     .doc = "Busy and idle time, summed over processes and devices."},
    {"times", DIFF(times), FIELD_LIST, .doc = "By time gained or lost.",
     .shape = &difference_shape},
    {"counts", DIFF(counts), FIELD_LIST, .doc = "And sizes, by share.", .shape = &difference_shape},
    {"came_and_went", DIFF(arrivals), FIELD_LIST, .doc = "By time.", .shape = &arrival_shape},
    {"call_sites", DIFF(sites), FIELD_LIST, .shape = &site_change_shape,
     .doc = "The Python lines and native functions whose calls changed in number."},
    {"notes", DIFF(notes), FIELD_TEXTS, .doc = "What makes the two hard to compare."},
    {0},
};

static const struct shape diff_shape = {"diff", sizeof(struct diff), diff_fields, NULL};

static const char *at_least(struct pool *pool, double value, enum unit unit, bool is_partial)
{
    return pool_printf(pool, "%s%s", is_partial && !isnan(value) ? "≥" : "",
                       quantity_format(pool, value, unit));
}

static void add_difference_row(struct table *table, const void *item, size_t width)
{
    struct pool *pool = table->pool;
    const struct difference *difference = item;
    enum unit unit = difference->unit;
    double rise = difference->new - difference->old;
    bool is_partial = difference->in_graphs[OLD] || difference->in_graphs[NEW];
    bool is_in_doubt = is_partial || fabs(rise) <= difference->error;
    table_text(table, metric_fitted(pool, difference->title, difference->kernel, width));
    table_text(table, at_least(pool, difference->old, unit, difference->in_graphs[OLD]));
    table_text(table, at_least(pool, difference->new, unit, difference->in_graphs[NEW]));
    table_text(table, pool_printf(pool, "%c%s", rise > 0 ? '+' : '-',
                                  quantity_format(pool, fabs(rise), unit)))
        ->tone = is_in_doubt ? TONE_PLAIN
                 : rise > 0  ? TONE_WARNING
                             : TONE_GOOD;
    table_text(table, quantity_format(pool, difference->error, unit));
    table_text(table, is_partial ? "?" : format_change(pool, difference->change));
}

static void add_site_row(struct table *table, const void *item, size_t width)
{
    (void)width;
    const struct site_change *site = item;
    int64_t rise = site->new - site->old;
    table_text(table, call_site_kind_label(site->kind));
    if (site->python)
        table_line(table, site->python);
    else
        table_text(table, site_place(table->pool, site));
    table_count(table, site->old);
    table_count(table, site->new);
    table_text(table,
               pool_printf(table->pool, "%s%c%s%s", site->estimated ? "≈" : "",
                           rise > 0 ? '+' : '-', format_count(table->pool, rise > 0 ? rise : -rise),
                           site->uncertain ? "?" : ""))
        ->tone = rise > 0 ? TONE_WARNING : TONE_GOOD;
}

static void add_arrival_row(struct table *table, const void *item, size_t width)
{
    (void)width;
    const struct arrival *arrival = item;
    table_text(table, arrival->status);
    table_text(table, arrival->kind);
    table_text(table, arrival->label);
    table_text(table, quantity_format(table->pool, arrival->launches, UNIT_COUNT));
    table_text(table, at_least(table->pool, arrival->time_ns, UNIT_NS, arrival->in_graphs));
}

static void write_tables(struct text *out, const struct diff *diff, bool as_markdown, size_t top,
                         const struct text_style *style)
{
    static const struct column differences[] = {{"metric", .cut = CUT_MIDDLE},
                                                {.title = "old"},
                                                {.title = "new"},
                                                {.title = "difference"},
                                                {"±", .if_used = true},
                                                {.title = "change"},
                                                {0}};
    static const struct column arrivals[] = {{"change", .left = true},    {"kind", .left = true},
                                             {"name", .cut = CUT_MIDDLE}, {.title = "launches"},
                                             {.title = "time"},           {0}};
    static const struct column sites[] = {{"call", .left = true},  {"place", .cut = CUT_START},
                                          {.title = "old"},        {.title = "new"},
                                          {.title = "difference"}, {0}};
    /* Counts seldom vary between runs and times always do, so counts come first. */
    const struct {
        const char *title;
        const struct column *columns;
        const struct list *items;
        void (*add_row)(struct table *table, const void *item, size_t width);
    } parts[] = {
        {"Call sites", sites, &diff->sites, add_site_row},
        {"Counts and sizes", differences, &diff->counts, add_difference_row},
        {"Came and went", arrivals, &diff->arrivals, add_arrival_row},
        {"Busy and idle, summed over processes and GPUs", differences, &diff->activity,
         add_difference_row},
        {"Times", differences, &diff->times, add_difference_row},
    };
    for (size_t p = 0; p < sizeof parts / sizeof *parts; p++) {
        size_t count = parts[p].items->count;
        if (count == 0)
            continue;
        const char *title = count > top ? pool_printf(out->pool, "%s (the first %zu of %zu)",
                                                      parts[p].title, top, count)
                                        : parts[p].title;
        struct table *table = table_new(out->pool, title, parts[p].columns);
        for (size_t i = 0; i < count && i < top; i++)
            parts[p].add_row(table, parts[p].items->items[i],
                             as_markdown ? 0 : style_columns(style));
        text_add(out, as_markdown ? pool_printf(out->pool, "**%s**\n\n", title) : "\n");
        if (as_markdown)
            markdown_add_table(out, table);
        else
            table_draw(out, table, style);
    }
}

static void add_line(struct text *out, bool as_markdown, const struct text_style *style,
                     const char *prefix, const char *line)
{
    if (as_markdown) {
        text_add(out, prefix);
        markdown_add_text(out, line);
        text_add(out, "\n\n");
    } else {
        text_add_paragraph(out, style, TONE_WARNING, prefix, line);
    }
}

static bool has_uncertain_sites(const struct diff *diff)
{
    for (size_t i = 0; i < diff->sites.count; i++)
        if (((const struct site_change *)diff->sites.items[i])->uncertain)
            return true;
    return false;
}

void diff_write(struct text *out, const struct diff *diff, enum verdict_format format, size_t top,
                const struct text_style *style)
{
    if (format == VERDICT_JSON) {
        json_write(out, &diff_shape, diff);
        return;
    }
    struct pool *pool = out->pool;
    bool as_markdown = format == VERDICT_MARKDOWN;
    const char *line = "One run of each, so a difference in time may be noise.";
    if (diff->sites.count + diff->counts.count + diff->arrivals.count + diff->activity.count +
            diff->times.count ==
        0)
        line = "Nothing changed.";
    else if (diff->old_runs > 1 || diff->new_runs > 1)
        line = pool_printf(pool, "Medians of %s and %s.",
                           format_counted(pool, diff->old_runs, "old run", "old runs"),
                           format_counted(pool, diff->new_runs, "new run", "new runs"));
    add_line(out, as_markdown, style, "", line);
    for (size_t i = 0; i < diff->notes.count; i++)
        add_line(out, as_markdown, style, "Note: ", diff->notes.items[i]);
    if (has_uncertain_sites(diff))
        add_line(
            out, as_markdown, style, "Note: ",
            "A call site with a ? is a candidate: the profiles do not settle whether it changed.");
    write_tables(out, diff, as_markdown, top, style);
}
