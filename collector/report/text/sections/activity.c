/* Each process's and GPU's busy time side by side. */
#include "report/text/sections/lanes.h"
#include "report/text/sections/sections.h"

enum { BRIEF_LANES = 16, EXTREME_LANES = 11 };

/* `activity` gives the costliest gap, unless it is NULL. */
static void add_lane(const struct document *document, const struct busy_lanes *lanes,
                     struct table *table, const struct busy_lane *lane,
                     const struct profile_activity *activity)
{
    struct pool *pool = table->pool;
    const struct profile_busy_time *time = lane->time;
    bool is_named = lanes->processes > 1;
    table_text(table, is_named ? document_process(document, lane->process->id) : "");
    table_text(table, lane->gpu);
    table_ns(table, time->span_ns);
    struct cell *busy = table_value(table, busy_label(pool, time), busy_share(time));
    busy->is_share = true;
    table_ns(table, time->idle_ns);
    table_ns(table, time->collective_ns);
    if (activity && activity->gaps.count > 0) {
        const struct profile_gap *gap = activity->gaps.items[0];
        table_value(
            table,
            format_strings(pool, "%s, %s", gap_cause_label(gap), format_ns(pool, gap->idle_ns)),
            (double)gap->idle_ns);
        table_gap_line(table, gap);
        table_text(table, gap_has_line(gap) ? "" : gap_end(pool, gap));
    }
    table_end_row(table, TONE_PLAIN);
}

/* Gaps are kept by process, so they are a lane's own only where it has no other. */
static const struct profile_activity *own_gaps(const struct busy_lane *lane)
{
    return lane->process->activity->devices.count == 1 ? lane->process->activity : NULL;
}

static void add_every_lane(const struct document *document, const struct busy_lanes *lanes,
                           struct table *table)
{
    const struct profile_process *previous = NULL;
    for (size_t i = 0; i < lanes->all.count; i++) {
        const struct busy_lane *lane = lanes->all.items[i];
        const struct profile_activity *activity = lane->process->activity;
        if (lanes->rows > 1 && lane->process != previous && !own_gaps(lane))
            add_lane(document, lanes, table,
                     &(struct busy_lane){lane->process, "all", &activity->time}, activity);
        add_lane(document, lanes, table, lane, own_gaps(lane));
        previous = lane->process;
    }
}

static void add_lanes_between(struct table *table, const struct list *sorted, size_t from,
                              size_t to)
{
    struct pool *pool = table->pool;
    const struct busy_lane *least = sorted->items[from], *most = sorted->items[to - 1];
    table_start_rest(table, to - from, "");
    table_skip(table, 2);
    table_text(table, format_strings(pool, "%s-%s", busy_percent(pool, least->time),
                                     busy_percent(pool, most->time)));
    table_end_row(table, TONE_FAINT);
}

static void add_extreme_lanes(const struct document *document, const struct busy_lanes *lanes,
                              struct table *table)
{
    const struct list *sorted = &lanes->by_share;
    size_t shown = rows_shown(document, sorted->count, EXTREME_LANES);
    size_t most_busy = (shown + 1) / 4, least_busy = shown - most_busy;
    size_t resume = sorted->count - most_busy;
    for (size_t i = 0; i < sorted->count; i++)
        if (i < least_busy || i >= resume)
            add_lane(document, lanes, table, sorted->items[i], own_gaps(sorted->items[i]));
        else if (i == least_busy)
            add_lanes_between(table, sorted, i, resume);
}

static void describe_lanes(struct document *document, const struct busy_lanes *lanes)
{
    static const struct column columns[] = {
        {"process", .cut = CUT_MIDDLE, .least = 22, .if_used = true},
        {"gpu", .cut = CUT_END},
        {"span", .optional = 2},
        {.title = "busy"},
        {.title = "idle"},
        {"NCCL", .if_used = true},
        {"costliest gap", .wraps = true, .if_used = true},
        {"line", .cut = CUT_START, .optional = 3, .if_used = true},
        {"before", .cut = CUT_SYMBOL, .optional = 3, .if_used = true},
        {0},
    };
    size_t count = lanes->all.count;
    if (count < 2)
        return;
    bool is_cut = rows_shown(document, count, BRIEF_LANES) < count;
    struct section *section =
        section_add(document, "activity", "Busy and idle",
                    is_cut ? "the least and the most busy" : "each by its own work", columns);
    section->is_opening = true;
    if (is_cut)
        add_extreme_lanes(document, lanes, section->table);
    else
        add_every_lane(document, lanes, section->table);
}

void describe_activity(struct document *document)
{
    struct busy_lanes lanes = lanes_of(document);
    describe_headline(document, &lanes);
    if (!activity_is_known(document->profile->cuda.activity))
        return;
    describe_lanes(document, &lanes);
    describe_gaps(document, &lanes);
}
