/* What lanes.js draws: the holds and waits, by what they were for and by job. */
#include "command/export/html/charts.h"
#include "report/labels/helpers.h"
#include "report/labels/units.h"
#include "report/labels/waits.h"

struct lane {
    struct list spans;
    int64_t processes;
    int64_t end_epoch_ns;
};

/* The helpers that one script starts with one command, one after another, share a lane. */
static const char *lane_key(struct pool *pool, const struct profile *profile, int64_t id)
{
    const struct profile_process *process = profile_process(profile, id);
    if (!process || !process_is_helper(process) || process->parent_pid <= 0)
        return format_number(pool, id);
    return format_strings(pool, "%s %s %s", process->host, format_number(pool, process->parent_pid),
                          process_command(pool, process));
}

/* `spans` are one process's, by their start. */
static void place(struct name_sums *by_key, struct list *lanes, const char *key,
                  const struct list *spans)
{
    struct pool *pool = by_key->pool;
    const struct profile_lock_span *first = spans->items[0];
    const struct list *alike = &name_sums_add(by_key, key, 0)->items;
    struct lane *lane = NULL;
    for (size_t i = 0; i < alike->count && !lane; i++)
        if (((const struct lane *)alike->items[i])->end_epoch_ns <= first->start_epoch_ns)
            lane = alike->items[i];
    if (!lane) {
        lane = pool_alloc(pool, sizeof *lane);
        name_sums_file(by_key, key, 0, lane);
        list_append(pool, lanes, lane);
    }
    lane->processes++;
    for (size_t i = 0; i < spans->count; i++) {
        struct profile_lock_span *span = spans->items[i];
        int64_t end_epoch_ns = profile_sum(span->start_epoch_ns, span->duration_ns);
        lane->end_epoch_ns = end_epoch_ns > lane->end_epoch_ns ? end_epoch_ns : lane->end_epoch_ns;
        list_append(pool, &lane->spans, span);
    }
}

static struct list lanes_of(struct pool *pool, const struct profile *profile,
                            const struct list *spans)
{
    struct name_sums by_process = {.pool = pool}, by_key = {.pool = pool};
    for (size_t i = 0; i < spans->count; i++) {
        struct profile_lock_span *span = spans->items[i];
        name_sums_file(&by_process, format_number(pool, span->process), 0, span);
    }
    struct list lanes = {0};
    for (size_t i = 0; i < by_process.entries.count; i++) {
        const struct list *own = &((const struct name_sum *)by_process.entries.items[i])->items;
        const struct profile_lock_span *first = own->items[0];
        place(&by_key, &lanes, lane_key(pool, profile, first->process), own);
    }
    return lanes;
}

/* Each is [start, duration, unfinished, process]; a wait adds its holder, and why there is none. */
static void add_spans(struct chart_writer *writer, const char *key, const struct list *spans,
                      bool holds)
{
    struct text *json = &writer->json;
    chart_open(json, key);
    for (size_t i = 0; i < spans->count; i++) {
        const struct profile_lock_span *span = spans->items[i];
        if (lock_span_is_hold(span) != holds)
            continue;
        chart_number(json, "[", job_span_offset(&writer->span, span->start_epoch_ns));
        chart_number(json, "", span->duration_ns);
        chart_number(json, "", span->unfinished);
        chart_process(json, "", span->process);
        if (!holds)
            chart_process(json, "", span->holder);
        if (!holds && span->holder == PROFILE_NULL && span->reason)
            chart_name(json, "", span->reason);
        text_add_char(json, ']');
    }
    text_add_char(json, ']');
}

static void add_group(struct chart_writer *writer, const struct name_sums *locks,
                      const struct list *spans)
{
    struct text *json = &writer->json;
    const struct profile_lock_span *first = spans->items[0];
    const char *name = awaited_label(locks, &writer->document->gpus, AWAITED(first));
    chart_name(json, "{\"name\":", name);
    chart_name(json, "\"path\":", first->path ? first->path : name);
    chart_number(json, "\"memory\":", resource_is_memory(first->resource));
    chart_open(json, "\"lanes\":[");
    struct list lanes = lanes_of(json->pool, writer->document->profile, spans);
    for (size_t i = 0; i < lanes.count; i++) {
        const struct lane *lane = lanes.items[i];
        chart_process(json, "{\"process\":",
                      ((const struct profile_lock_span *)lane->spans.items[0])->process);
        chart_number(json, "\"processes\":", lane->processes);
        add_spans(writer, "\"hold\":[", &lane->spans, true);
        add_spans(writer, "\"wait\":[", &lane->spans, false);
        text_add_char(json, '}');
    }
    text_add(json, "]}");
}

void chart_lanes(struct chart_writer *writer)
{
    struct pool *pool = writer->json.pool;
    const struct profile *profile = writer->document->profile;
    struct name_sums groups = spans_by_awaited(pool, profile), locks = lock_names(pool, profile);
    chart_open(&writer->json, "\"groups\":[");
    for (size_t i = 0; i < groups.entries.count; i++)
        add_group(writer, &locks, &((const struct name_sum *)groups.entries.items[i])->items);
    text_add_char(&writer->json, ']');

    struct section section = {
        .id = "lock-timeline", .title = "Holds and waits", .subtitle = "drag to zoom"};
    if (profile->sharing.lost_spans > 0)
        chart_add_note(pool, &section,
                       format_strings(pool, "%s older holds and waits are not shown.",
                                      format_count(pool, profile->sharing.lost_spans)));
    if (groups.entries.count > 0)
        html_add_chart(
            writer->page, &section, "lanes",
            "<div class=\"legend\"><span><i style=\"background:var(--hold)\"></i>holds</span>"
            "<span><i style=\"background:var(--wait)\"></i>waits</span></div>\n");
}
