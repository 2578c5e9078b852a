#include "command/export/html/charts.h"

#include "report/json/json.h"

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

static void add_processes(struct chart_writer *writer)
{
    const struct document *document = writer->document;
    struct text *json = &writer->json;
    chart_open(json, "\"processes\":[");
    for (size_t i = 0; i < document->profile->job.processes.count; i++) {
        const char *command =
            process_command(json->pool, document->profile->job.processes.items[i]);
        chart_name(json, "{\"name\":", job_title(document->jobs, (int64_t)i));
        chart_name(json, "\"label\":", job_label(document->jobs, (int64_t)i));
        chart_name(json, "\"command\":", command ? command : "");
        text_add_char(json, '}');
    }
    text_add_char(json, ']');
}

struct chart_data chart_data_build(const struct document *document)
{
    struct chart_writer writer = {
        document, job_span_of(document->profile), {.pool = document->pool}};
    struct chart_data data = {0};
    text_add_char(&writer.json, '{');
    chart_number(&writer.json, "\"end\":", writer.span.length_ns);
    add_processes(&writer);
    chart_lanes(&writer, &data);
    chart_memory(&writer, &data);
    text_add_char(&writer.json, '}');
    data.json = text_string(&writer.json);
    return data;
}
