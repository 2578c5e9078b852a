/* The JSON that charts.js draws: lock spans by lock and process, and memory by process. */
#include "base/numbers.h"
#include "command/export/html/html.h"
#include "command/export/span.h"
#include "report/json/json.h"
#include "report/labels/name_sums.h"
#include "report/labels/units.h"
#include "report/labels/waits.h"

enum { MOST_SERIES = 64 };

struct writer {
    const struct document *document;
    struct job_span span;
    struct text json;
};

/* Adds a comma where one is due, and then `opening`. */
static void next(struct text *json, const char *opening)
{
    char last = json->bytes[json->length - 1];
    text_add(json, last == '[' || last == '{' || last == ':' ? "" : ",");
    text_add(json, opening);
}

static void add_number(struct text *json, const char *key, int64_t number)
{
    next(json, key);
    text_add_int(json, number > 0 ? number : 0);
}

static void add_process(struct text *json, const char *key, int64_t id)
{
    next(json, key);
    text_add_int(json, id >= 0 ? id : -1);
}

static void add_name(struct text *json, const char *key, const char *name)
{
    next(json, key);
    json_add_string(json, display_safe(json->pool, name));
}

static void add_spans(struct writer *writer, const char *key, const struct list *spans, bool holds)
{
    struct text *json = &writer->json;
    next(json, key);
    for (size_t i = 0; i < spans->count; i++) {
        const struct profile_lock_span *span = spans->items[i];
        if (lock_span_is_hold(span) != holds)
            continue;
        add_number(json, "[", job_span_offset(&writer->span, span->start_epoch_ns));
        add_number(json, "", span->duration_ns);
        add_number(json, "", span->unfinished);
        if (!holds)
            add_process(json, "", span->holder);
        text_add_char(json, ']');
    }
    text_add_char(json, ']');
}

static void add_lock(struct writer *writer, const struct name_sum *lock, const char *name)
{
    struct text *json = &writer->json;
    struct name_sums lanes = {.pool = json->pool};
    for (size_t i = 0; i < lock->items.count; i++) {
        struct profile_lock_span *span = lock->items.items[i];
        name_sums_file(&lanes, format_number(json->pool, span->process), 0, span);
    }
    add_name(json, "{\"name\":", name);
    const char *path = ((const struct profile_lock_span *)lock->items.items[0])->path;
    add_name(json, "\"path\":", path ? path : name);
    next(json, "\"lanes\":[");
    for (size_t i = 0; i < lanes.entries.count; i++) {
        const struct list *spans = &((const struct name_sum *)lanes.entries.items[i])->items;
        add_process(json,
                    "{\"process\":", ((const struct profile_lock_span *)spans->items[0])->process);
        add_spans(writer, "\"hold\":[", spans, true);
        add_spans(writer, "\"wait\":[", spans, false);
        text_add_char(json, '}');
    }
    text_add(json, "]}");
}

static void add_locks(struct writer *writer)
{
    struct name_sums locks = spans_by_awaited(writer->json.pool, writer->document->profile);
    next(&writer->json, "\"locks\":[");
    struct name_sums names = lock_names(writer->json.pool, writer->document->profile);
    for (size_t i = 0; i < locks.entries.count; i++) {
        const struct name_sum *lock = locks.entries.items[i];
        const struct profile_lock_span *first = lock->items.items[0];
        add_lock(writer, lock, awaited_label(&names, &writer->document->gpus, AWAITED(first)));
    }
    text_add_char(&writer->json, ']');
}

static int64_t peak_of(const struct profile_memory_history *history)
{
    int64_t peak = 0;
    for (size_t i = 0; i < history->points.count; i++) {
        const struct profile_memory_point *point = history->points.items[i];
        peak = point->peak_bytes > peak ? point->peak_bytes : peak;
    }
    return peak;
}

static int by_peak(const void *a, const void *b)
{
    return larger_first(peak_of(a), peak_of(b));
}

static void add_series(struct writer *writer, const struct profile_memory_history *history)
{
    struct text *json = &writer->json;
    const struct profile *profile = writer->document->profile;
    const struct profile_process *process = profile_process(profile, history->process);
    const char *label = process_label(json->pool, process, writer->document->has_many_hosts);
    if (profile->cuda.devices.count > 1)
        label = format_strings(
            json->pool, "%s, gpu %s", label,
            gpu_of_ordinal(&writer->document->gpus, history->process, history->device));
    add_name(json, "{\"label\":", label);
    add_number(json, "\"peak\":", peak_of(history));
    add_number(json, "\"step\":", history->step_ns);
    add_number(json, "\"end\":", job_span_process_end(&writer->span, process));
    next(json, "\"points\":[");
    for (size_t i = 0; i < history->points.count; i++) {
        const struct profile_memory_point *point = history->points.items[i];
        add_number(json, "[", job_span_offset(&writer->span, point->epoch_ns));
        add_number(json, "", point->live_bytes);
        add_number(json, "", point->peak_bytes);
        text_add_char(json, ']');
    }
    text_add(json, "]}");
}

/* Adds the MOST_SERIES largest memory histories. Returns how many there are in all. */
static size_t add_memory(struct writer *writer)
{
    struct pool *pool = writer->json.pool;
    const struct list *all = &writer->document->profile->timeline.memory_history;
    struct list series = {0};
    for (size_t i = 0; i < all->count; i++)
        if (peak_of(all->items[i]) > 0)
            list_append(pool, &series, all->items[i]);
    list_sort(pool, &series, by_peak);
    next(&writer->json, "\"memory\":[");
    for (size_t i = 0; i < series.count && i < MOST_SERIES; i++)
        add_series(writer, series.items[i]);
    text_add_char(&writer->json, ']');
    return series.count;
}

struct chart_data chart_data_build(const struct document *document)
{
    struct pool *pool = document->pool;
    const struct profile *profile = document->profile;
    struct writer writer = {document, job_span_of(profile), {.pool = pool}};
    text_add_char(&writer.json, '{');
    add_number(&writer.json, "\"end\":", writer.span.length_ns);
    next(&writer.json, "\"processes\":[");
    for (size_t i = 0; i < profile->job.processes.count; i++)
        add_name(&writer.json, "",
                 process_label(pool, profile->job.processes.items[i], document->has_many_hosts));
    text_add_char(&writer.json, ']');
    add_locks(&writer);
    size_t series = add_memory(&writer);
    text_add_char(&writer.json, '}');

    struct chart_data data = {.json = text_string(&writer.json),
                              .has_locks = profile->sharing.timeline.count > 0,
                              .has_memory = series > 0};
    if (profile->sharing.lost_spans > 0)
        data.locks_note = format_strings(pool, "%s older holds and waits are not shown.",
                                         format_count(pool, profile->sharing.lost_spans));
    if (series > MOST_SERIES)
        data.memory_note =
            format_strings(pool, "Only the %s largest of %s are shown.",
                           format_count(pool, MOST_SERIES), format_count(pool, (int64_t)series));
    return data;
}
