#include "command/export/html/charts.h"

#include "report/labels/units.h"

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

void html_add_charts(struct html_page *page, const struct document *document)
{
    struct job_span span = job_span_of(document->profile);
    struct chart_writer writer = {document, page, span, chart_json_start(document->pool, &span)};
    add_processes(&writer);
    chart_lanes(&writer);
    chart_history(&writer);
    chart_memory(&writer);
    chart_json_add(page, &writer.json);
}

const char *chart_gpu_title(const struct document *document, size_t index)
{
    if (index == SIZE_MAX)
        return "GPU ?";
    const struct profile_device *device = document->profile->cuda.devices.items[index];
    const struct profile_process *user = gpu_first_user(document->profile, device);
    const char *title = format_strings(document->pool, "GPU %s", document->gpus.labels[index]);
    return document->has_many_hosts && user && user->host
               ? format_strings(document->pool, "%s on %s", title, user->host)
               : title;
}

void chart_add_note(struct pool *pool, struct section *section, const char *text)
{
    struct note *note = pool_alloc(pool, sizeof *note);
    note->text = text;
    list_append(pool, &section->notes, note);
}
