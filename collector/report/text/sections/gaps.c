/* The idle gaps that cost the most, by the line at which the host was or the calls at their ends.
 */
#include "base/numbers.h"
#include "report/advice/advice.h"
#include "report/labels/python.h"
#include "report/text/sections/lanes.h"
#include "report/text/sections/places.h"
#include "report/text/sections/sections.h"

enum { BRIEF_GAPS = 5 };

bool gap_has_line(const struct profile_gap *gap)
{
    return (gap->during && gap->during->python) || gap->from.python || gap->to.python;
}

const char *gap_end(struct pool *pool, const struct profile_gap *gap)
{
    return gap->to.function ? gap->to.function : gap_next_label(pool, gap);
}

/* "train.py:76 → train.py:61"; `tersely`, the file is named once. NULL if no end has a line. */
static const char *between_lines(struct pool *pool, const struct profile_gap *gap, bool tersely)
{
    const struct profile_python_line *from = gap->from.python, *to = gap->to.python;
    if (!from || !to)
        return from || to ? format_strings(pool, "%s %s", from ? "after" : "before",
                                           python_line_label(pool, from ? from : to))
                          : NULL;
    return format_strings(pool, "%s → %s", python_line_label(pool, from),
                          tersely && compare_texts(from->file, to->file) == 0
                              ? format_strings(pool, ":%s", format_number(pool, to->line))
                              : python_line_label(pool, to));
}

void table_gap_line(struct table *table, const struct profile_gap *gap)
{
    struct pool *pool = table->pool;
    if (gap->during && gap->during->python)
        table_line(table, gap->during->python);
    else if (gap_has_line(gap))
        table_text(table, between_lines(pool, gap, false))->shorter =
            display_safe(pool, between_lines(pool, gap, true));
    else
        table_text(table, "-");
}

/* What a row says of its place where that has one column: a line, or else the function after it. */
static const char *place_of_gap(struct pool *pool, const struct profile_gap *gap)
{
    enum { FUNCTION_COLUMNS = 21 };
    if (gap->during && gap->during->python)
        return python_line_phrase(pool, gap->during->python);
    if (gap_has_line(gap))
        return between_lines(pool, gap, false);
    if (!gap->to.function)
        return "-";
    return format_strings(
        pool, "before %s",
        display_cut(pool, display_safe(pool, gap->to.function), FUNCTION_COLUMNS, CUT_SYMBOL));
}

static int costliest_first(const void *a, const void *b)
{
    const struct profile_gap *left = a, *right = b;
    return larger_first(left->idle_ns, right->idle_ns);
}

/* Gaps that would read the same without their functions share a row. */
static struct list gaps_by_line(struct pool *pool, const struct list *gaps)
{
    struct name_sums alike = {.pool = pool};
    for (size_t i = 0; i < gaps->count; i++) {
        struct profile_gap *gap = gaps->items[i];
        name_sums_file(&alike,
                       format_strings(pool, "%s %s", gap_cause_label(gap), place_of_gap(pool, gap)),
                       gap->idle_ns, gap);
    }
    struct list rows = {0};
    for (size_t i = 0; i < alike.entries.count; i++) {
        const struct name_sum *entry = alike.entries.items[i];
        struct profile_gap *row = pool_alloc(pool, sizeof *row);
        *row = *(const struct profile_gap *)entry->items.items[0];
        row->idle_ns = entry->sum;
        for (size_t k = 1; k < entry->items.count; k++)
            row->count =
                profile_sum(row->count, ((const struct profile_gap *)entry->items.items[k])->count);
        list_append(pool, &rows, row);
    }
    list_sort(pool, &rows, costliest_first);
    return rows;
}

static void add_gap(struct table *table, const struct profile_gap *gap, bool is_by_line)
{
    table_text(table, gap_cause_label(gap));
    if (is_by_line && !gap_has_line(gap))
        table_text(table, place_of_gap(table->pool, gap));
    else
        table_gap_line(table, gap);
    if (is_by_line) {
        table_skip(table, 3);
    } else {
        table_text(table, gap->from.function ? gap->from.function : "-");
        table_text(table, gap_end(table->pool, gap));
        table_text(table, gap->to.function ? gap->next : "");
    }
    table_count(table, gap->count);
    table_ns(table, gap->count > 0 ? gap->idle_ns / gap->count : PROFILE_NULL);
    table_ns(table, gap->idle_ns);
}

static void add_other_gaps(struct table *table, const struct list *gaps, size_t from)
{
    int64_t count = 0, idle_ns = 0;
    for (size_t i = from; i < gaps->count; i++) {
        const struct profile_gap *gap = gaps->items[i];
        count = profile_sum(count, gap->count);
        idle_ns = profile_sum(idle_ns, gap->idle_ns);
    }
    table_start_rest(table, gaps->count - from, "");
    table_skip(table, 4);
    table_count(table, count);
    table_skip(table, 1);
    table_ns(table, idle_ns);
    table_end_row(table, TONE_FAINT);
}

/* A gap with under a hundredth of the idle time gets no row of its own in a brief report. */
static size_t gaps_worth_a_row(const struct list *gaps, int64_t idle_ns)
{
    size_t count = 0;
    for (; count < gaps->count && count < BRIEF_GAPS; count++) {
        const struct profile_gap *gap = gaps->items[count];
        if (count > 0 && gap->idle_ns < idle_ns / 100)
            break;
    }
    return count;
}

/* Whether a gap that may get a row in a brief report has a line. */
static bool has_lines(const struct profile_activity *activity)
{
    for (size_t i = gaps_worth_a_row(&activity->gaps, activity->time.idle_ns); i-- > 0;)
        if (gap_has_line(activity->gaps.items[i]))
            return true;
    return false;
}

void describe_gaps(struct document *document, const struct busy_lanes *lanes)
{
    struct pool *pool = document->pool;
    const struct profile_activity *activity = document->profile->cuda.activity;
    const struct profile_busy_time *time = &activity->time;
    bool has_any = has_lines(activity), is_by_line = has_any && document->detail == DETAIL_BRIEF;
    const struct column columns[] = {
        {"cause", .left = true},
        LINE_COLUMN,
        {"from", .cut = CUT_SYMBOL, .least = has_any ? 0 : 14, .optional = has_any ? 3 : 0,
         .spills = true, .if_used = true},
        {"to", .cut = CUT_SYMBOL, .optional = has_any ? 3 : 0, .spills = true, .if_used = true},
        {"next", .left = true, .optional = 2, .if_used = true},
        {.title = "count"},
        {"each", .optional = 1},
        {.title = "total"},
        {0},
    };
    const char *sum = lanes->processes > 1   ? ", summed over processes"
                      : lanes->all.count > 1 ? ", summed over GPUs"
                                             : "";
    struct section *section = section_add(
        document, "gaps", "Idle gaps",
        format_strings(pool, "%s idle%s", format_ns(pool, time->idle_ns), sum), columns);
    section->is_opening = true;
    section->weight = time_matters(time->idle_ns, time->span_ns) ? WEIGHT_KEY : WEIGHT_FULL_ONLY;
    struct list gaps = is_by_line ? gaps_by_line(pool, &activity->gaps) : activity->gaps;
    size_t shown = rows_shown(document, gaps.count, gaps_worth_a_row(&gaps, time->idle_ns));
    for (size_t i = 0; i < shown; i++)
        add_gap(section->table, gaps.items[i], is_by_line);
    if (shown < gaps.count)
        add_other_gaps(section->table, &gaps, shown);
}
