#include "command/export/html/chart_json.h"

#include <math.h>
#include <time.h>

#include "base/numbers.h"
#include "command/os/printf.h"
#include "report/json/json.h"
#include "report/labels/units.h"

enum { DAY_S = 86400, MOST_LOOKS_AT_ZONE = 1000 };

void chart_open(struct text *json, const char *opening)
{
    char last = json->bytes[json->length - 1];
    text_add(json, last == '[' || last == '{' || last == ':' ? "" : ",");
    text_add(json, opening);
}

void chart_number(struct text *json, const char *opening, int64_t number)
{
    chart_open(json, opening);
    text_add_int(json, number > 0 ? number : 0);
}

void chart_process(struct text *json, const char *opening, int64_t id)
{
    chart_open(json, opening);
    text_add_int(json, id >= 0 ? id : -1);
}

void chart_name(struct text *json, const char *opening, const char *name)
{
    chart_open(json, opening);
    json_add_string(json, display_safe(json->pool, name));
}

void chart_step(struct text *json, int64_t offset_ns, int64_t duration_ns, const double *values,
                size_t count)
{
    chart_number(json, "[", offset_ns);
    chart_number(json, "", duration_ns);
    for (size_t i = 0; i < count; i++)
        chart_open(json, isfinite(values[i]) ? pool_printf(json->pool, "%.5g", values[i]) : "null");
    text_add_char(json, ']');
}

/* [from when, seconds ahead of UTC, name] */
static void add_zone(struct text *json, time_t epoch_s)
{
    struct tm local = local_time(epoch_s);
    chart_number(json, "[", epoch_s);
    chart_open(json, "");
    text_add_int(json, local.tm_gmtoff);
    chart_name(json, "", local.tm_zone);
    text_add_char(json, ']');
}

static bool is_same_zone(time_t a, time_t b)
{
    return local_time(a).tm_gmtoff == local_time(b).tm_gmtoff;
}

/* The zone at the start, and each change of the clocks after it. */
static void add_zones(struct text *json, time_t start_s, time_t end_s)
{
    time_t stride_s = higher(DAY_S, (end_s - start_s) / MOST_LOOKS_AT_ZONE);
    tzset();
    chart_open(json, "\"zones\":[");
    add_zone(json, start_s);
    for (time_t at = start_s, next; at < end_s; at = next) {
        next = lower(at + stride_s, end_s);
        if (is_same_zone(at, next))
            continue;
        while (next - at > 1) {
            time_t middle = at + (next - at) / 2;
            *(is_same_zone(at, middle) ? &at : &next) = middle;
        }
        add_zone(json, next);
    }
    text_add_char(json, ']');
}

struct text chart_json_start(struct pool *pool, const struct job_span *span)
{
    struct text json = {.pool = pool};
    time_t start_s = span->start_epoch_ns / SECOND_NS;
    text_add_char(&json, '{');
    chart_number(&json, "\"end\":", span->length_ns);
    chart_number(&json, "\"startSecond\":", start_s);
    chart_number(&json, "\"startNs\":", span->start_epoch_ns % SECOND_NS);
    add_zones(&json, start_s, start_s + span->length_ns / SECOND_NS + 1);
    return json;
}

void chart_json_add(struct html_page *page, struct text *json)
{
    text_add(&page->body, "<script type=\"application/json\" id=\"chart-data\">");
    text_add(&page->body, text_string(json));
    text_add(&page->body, "}</script>\n");
}

void html_add_chart(struct html_page *page, const struct section *section, const char *kind,
                    const char *legend)
{
    html_open_section(page, section);
    text_add(&page->body, format_strings(page->body.pool,
                                         "<div class=\"chart\" data-kind=\"%s\"><noscript>This "
                                         "chart needs JavaScript.</noscript></div>\n%s",
                                         kind, legend));
    for (size_t i = 0; i < section->notes.count; i++)
        html_add_note(page, "note", section->notes.items[i]);
    html_close_section(page);
}
