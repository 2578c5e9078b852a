#include "command/gate/diff/diff.h"

#include <math.h>

#include "command/export/escape.h"
#include "command/export/markdown.h"
#include "command/gate/baseline/baseline.h"
#include "command/os/printf.h"
#include "report/json/json.h"
#include "report/labels/units.h"

struct difference {
    double rank; /* must be first, as in struct arrival: by_rank reads both */
    const char *metric;
    const char *kernel;
    enum unit unit;
    const char *unit_name;
    double old;
    double new;
    double change;
};

struct arrival {
    double rank;
    const char *kind;
    const char *name;
    const char *status;
    double launches;
    double time_ns;
};

#define DIFFERENCE(member) offsetof(struct difference, member)
#define ARRIVAL(member) offsetof(struct arrival, member)
#define DIFF(member) offsetof(struct diff, member)

static const struct field difference_fields[] = {
    {"metric", DIFFERENCE(metric), FIELD_TEXT, .doc = "As a rule would name it."},
    {"unit", DIFFERENCE(unit_name), FIELD_TEXT, .doc = "count, bytes or ns."},
    {"old", DIFFERENCE(old), FIELD_REAL, .doc = "The median of the old runs."},
    {"new", DIFFERENCE(new), FIELD_REAL, .doc = "The median of the new runs."},
    {"change", DIFFERENCE(change), FIELD_REAL, .doc = "0.1 is 10% more.", .nullable = true},
    {0},
};

static const struct shape difference_shape = {"difference", sizeof(struct difference),
                                              difference_fields, NULL};

static const struct field arrival_fields[] = {
    {"kind", ARRIVAL(kind), FIELD_TEXT, .doc = "kernel, graph or region."},
    {"name", ARRIVAL(name), FIELD_TEXT, .doc = "Its name."},
    {"status", ARRIVAL(status), FIELD_TEXT, .doc = "new or gone."},
    {"launches", ARRIVAL(launches), FIELD_REAL, .doc = "Direct or replayed.", .nullable = true},
    {"time_ns", ARRIVAL(time_ns), FIELD_REAL, .doc = "Its device time, or a region's total.",
     .nullable = true},
    {0},
};

static const struct shape arrival_shape = {"arrival", sizeof(struct arrival), arrival_fields, NULL};

static const struct field diff_fields[] = {
    {"format", DIFF(format), FIELD_TEXT, .doc = "gpuprof-diff."},
    {"version", DIFF(version), FIELD_NUMBER, .doc = "Of this format."},
    {"old_runs", DIFF(old_runs), FIELD_COUNT, .doc = "Measured runs."},
    {"new_runs", DIFF(new_runs), FIELD_COUNT, .doc = "Measured runs."},
    {"times", DIFF(times), FIELD_LIST, .doc = "By time gained or lost.",
     .shape = &difference_shape},
    {"counts", DIFF(counts), FIELD_LIST, .doc = "And sizes, by share.", .shape = &difference_shape},
    {"came_and_went", DIFF(arrivals), FIELD_LIST, .doc = "By time.", .shape = &arrival_shape},
    {"notes", DIFF(notes), FIELD_TEXTS, .doc = "What makes the two hard to compare."},
    {0},
};

static const struct shape diff_shape = {"diff", sizeof(struct diff), diff_fields, NULL};

static int by_rank(const void *a, const void *b)
{
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

static void add_difference(struct pool *pool, struct diff *diff, const struct change *change)
{
    double old = change_median(pool, change, OLD);
    double new = change_median(pool, change, NEW);
    if (isnan(old) || isnan(new) || old == new)
        return;
    bool is_time = change->unit == UNIT_NS;
    struct difference *difference = pool_alloc(pool, sizeof *difference);
    *difference = (struct difference){
        .rank = fabs(new - old) / (is_time ? 1 : fmax(fabs(old), fabs(new)) + 1),
        .metric = change_name(pool, change),
        .kernel = change->subject->scope == SCOPE_KERNEL ? change->subject->label : NULL,
        .unit = change->unit,
        .unit_name = unit_name(change->unit),
        .old = old,
        .new = new,
        .change = old > 0 ? new / old - 1 : NAN,
    };
    list_append(pool, is_time ? &diff->times : &diff->counts, difference);
}

static double median_of(struct pool *pool, const struct subject *subject, const char *name)
{
    const struct change *change = subject_change(subject, name);
    return change ? change_median(pool, change, subject->present[NEW] ? NEW : OLD) : 0;
}

static void add_arrival(struct pool *pool, struct diff *diff, const struct subject *subject)
{
    struct arrival *arrival = pool_alloc(pool, sizeof *arrival);
    *arrival = (struct arrival){
        .kind = scope_specs[subject->scope].name,
        .name = subject->label,
        .status = status_name(subject->present[NEW] ? STATUS_NEW : STATUS_GONE),
        .launches = median_of(pool, subject, "launches") +
                    fmax(0, median_of(pool, subject, "replayed_launches")),
        .time_ns =
            median_of(pool, subject, subject->scope == SCOPE_REGION ? "total" : "device.total"),
    };
    arrival->rank = fmax(0, fmax(arrival->time_ns, arrival->launches));
    list_append(pool, &diff->arrivals, arrival);
}

struct diff *diff_between(struct pool *pool, const struct side sides[SIDES])
{
    struct diff *diff = pool_alloc(pool, sizeof *diff);
    *diff = (struct diff){"gpuprof-diff", 1, (int64_t)sides[OLD].runs.count,
                          (int64_t)sides[NEW].runs.count, .notes = sides_mismatches(pool, sides)};
    struct list subjects = changes_between(pool, sides);
    for (size_t i = 0; i < subjects.count; i++) {
        const struct subject *subject = subjects.items[i];
        if (subject->present[OLD] != subject->present[NEW] && subject->scope != SCOPE_COUNTER)
            add_arrival(pool, diff, subject);
        else
            for (size_t c = 0; c < subject->change_count; c++)
                add_difference(pool, diff, &subject->changes[c]);
    }
    list_sort(pool, &diff->times, by_rank);
    list_sort(pool, &diff->counts, by_rank);
    list_sort(pool, &diff->arrivals, by_rank);
    return diff;
}

static void add_difference_row(struct table *table, const void *item, size_t width)
{
    struct pool *pool = table->pool;
    const struct difference *difference = item;
    double rise = difference->new - difference->old;
    table_text(table, metric_fitted(pool, difference->metric, difference->kernel, width));
    table_text(table, quantity_format(pool, difference->old, difference->unit));
    table_text(table, quantity_format(pool, difference->new, difference->unit));
    table_text(table, pool_printf(pool, "%c%s", rise > 0 ? '+' : '-',
                                  quantity_format(pool, fabs(rise), difference->unit)))
        ->tone = rise > 0 ? TONE_WARNING : TONE_GOOD;
    table_text(table, format_change(pool, difference->change));
}

static void add_arrival_row(struct table *table, const void *item, size_t width)
{
    (void)width;
    const struct arrival *arrival = item;
    table_text(table, arrival->status);
    table_text(table, arrival->kind);
    table_text(table, arrival->name);
    table_text(table, quantity_format(table->pool, arrival->launches, UNIT_COUNT));
    table_text(table, quantity_format(table->pool, arrival->time_ns, UNIT_NS));
}

static void write_tables(struct text *out, const struct diff *diff, bool as_markdown, size_t top,
                         const struct text_style *style)
{
    static const struct column differences[] = {
        {"metric", .cut = CUT_MIDDLE}, {.title = "old"},    {.title = "new"},
        {.title = "difference"},       {.title = "change"}, {0}};
    static const struct column arrivals[] = {{"change", .left = true},    {"kind", .left = true},
                                             {"name", .cut = CUT_SYMBOL}, {.title = "launches"},
                                             {.title = "time"},           {0}};
    const struct {
        const char *title;
        const struct column *columns;
        const struct list *items;
        void (*add_row)(struct table *table, const void *item, size_t width);
    } parts[] = {
        {"Times", differences, &diff->times, add_difference_row},
        {"Counts and sizes", differences, &diff->counts, add_difference_row},
        {"Came and went", arrivals, &diff->arrivals, add_arrival_row},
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
    if (diff->times.count + diff->counts.count + diff->arrivals.count == 0)
        line = "Nothing changed.";
    else if (diff->old_runs > 1 || diff->new_runs > 1)
        line = pool_printf(pool, "Medians of %s and %s.",
                           format_counted(pool, diff->old_runs, "old run", "old runs"),
                           format_counted(pool, diff->new_runs, "new run", "new runs"));
    add_line(out, as_markdown, style, "", line);
    for (size_t i = 0; i < diff->notes.count; i++)
        add_line(out, as_markdown, style, "Note: ", diff->notes.items[i]);
    write_tables(out, diff, as_markdown, top, style);
}
