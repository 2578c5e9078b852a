#include "command/export/html/plots.h"

#include "base/numbers.h"
#include "command/export/html/chart_json.h"

static struct job_span span_of_layers(const struct list *layers)
{
    int64_t first = INT64_MAX, last = 0;
    for (size_t i = 0; i < layers->count; i++) {
        const struct list *steps = &((const struct plot_layer *)layers->items[i])->steps;
        for (size_t s = 0; s < steps->count; s++) {
            const struct plot_step *step = steps->items[s];
            first = lower(first, higher(step->start_epoch_ns, 0));
            last = higher(last, profile_sum(step->start_epoch_ns, step->duration_ns));
        }
    }
    return last > first ? (struct job_span){first, last - first} : (struct job_span){0};
}

static void add_layer(struct text *json, const struct job_span *span,
                      const struct plot_layer *layer, size_t plot_count)
{
    chart_name(json, "{\"name\":", layer->name);
    chart_open(json, "\"steps\":[");
    for (size_t i = 0; i < layer->steps.count; i++) {
        const struct plot_step *step = layer->steps.items[i];
        chart_step(json, job_span_offset(span, step->start_epoch_ns), step->duration_ns,
                   step->values, plot_count);
    }
    text_add(json, "]}");
}

void html_add_plots(struct html_page *page, const struct section *section, const struct plot *plots,
                    const struct list *layers)
{
    static const char *const units[] = {
        [PLOT_NUMBER] = "number", [PLOT_SHARE] = "share", [PLOT_BYTES] = "bytes"};
    struct job_span span = span_of_layers(layers);
    if (span.length_ns == 0)
        return;
    struct text json = chart_json_start(page->body.pool, &span);
    size_t count = 0;
    chart_open(&json, "\"plots\":[");
    for (; count < MOST_PLOTS && plots[count].title; count++) {
        chart_name(&json, "{\"title\":", plots[count].title);
        chart_name(&json, "\"unit\":", units[plots[count].unit]);
        text_add_char(&json, '}');
    }
    text_add(&json, "],\"layers\":[");
    for (size_t i = 0; i < layers->count; i++)
        add_layer(&json, &span, layers->items[i], count);
    text_add_char(&json, ']');
    html_add_chart(page, section, "plots", "");
    chart_json_add(page, &json);
}
