/* Each process's and GPU's busy time side by side, and the idle gaps that cost the most. */
#include "report/advice/advice.h"
#include "report/text/sections/lanes.h"
#include "report/text/sections/sections.h"

enum { BRIEF_LANES = 16, LEAST_BUSY_LANES = 8, MOST_BUSY_LANES = 3, BRIEF_GAPS = 5 };

static const char *gap_end(struct pool *pool, const struct profile_gap *gap)
{
    return gap->to.function ? gap->to.function : gap_next_label(pool, gap);
}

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
        table_text(table, gap_end(pool, gap));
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
    size_t resume = sorted->count - MOST_BUSY_LANES;
    for (size_t i = 0; i < sorted->count; i++)
        if (i < LEAST_BUSY_LANES || i >= resume)
            add_lane(document, lanes, table, sorted->items[i], own_gaps(sorted->items[i]));
        else if (i == LEAST_BUSY_LANES)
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

static void add_gap(struct table *table, const struct profile_gap *gap)
{
    table_text(table, gap_cause_label(gap));
    table_text(table, gap->from.function ? gap->from.function : "-");
    table_text(table, gap_end(table->pool, gap));
    table_text(table, gap->to.function ? gap->next : "");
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
    table_skip(table, 3);
    table_count(table, count);
    table_skip(table, 1);
    table_ns(table, idle_ns);
    table_end_row(table, TONE_FAINT);
}

/* A gap with under a hundredth of the idle time gets no row of its own in a brief report. */
static size_t gaps_worth_a_row(const struct profile_activity *activity)
{
    size_t count = 0;
    for (; count < activity->gaps.count && count < BRIEF_GAPS; count++) {
        const struct profile_gap *gap = activity->gaps.items[count];
        if (count > 0 && gap->idle_ns < activity->time.idle_ns / 100)
            break;
    }
    return count;
}

static void describe_gaps(struct document *document, const struct busy_lanes *lanes)
{
    static const struct column columns[] = {
        {"cause", .left = true},   {"from", .cut = CUT_SYMBOL, .least = 14, .if_used = true},
        {"to", .cut = CUT_SYMBOL}, {"next", .left = true, .optional = 2, .if_used = true},
        {.title = "count"},        {"each", .optional = 1},
        {.title = "total"},        {0},
    };
    struct pool *pool = document->pool;
    const struct profile_activity *activity = document->profile->cuda.activity;
    const struct profile_busy_time *time = &activity->time;
    if (document->detail == DETAIL_BRIEF && !time_matters(time->idle_ns, time->span_ns))
        return;
    const char *sum = lanes->processes > 1   ? ", summed over processes"
                      : lanes->all.count > 1 ? ", summed over GPUs"
                                             : "";
    struct section *section = section_add(
        document, "gaps", "Idle gaps",
        format_strings(pool, "%s idle%s", format_ns(pool, time->idle_ns), sum), columns);
    section->is_opening = true;
    size_t shown = rows_shown(document, activity->gaps.count, gaps_worth_a_row(activity));
    for (size_t i = 0; i < shown; i++)
        add_gap(section->table, activity->gaps.items[i]);
    if (shown < activity->gaps.count)
        add_other_gaps(section->table, &activity->gaps, shown);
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
