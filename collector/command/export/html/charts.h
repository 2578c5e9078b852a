/* The report's charts, which share one time axis. */
#ifndef COMMAND_EXPORT_HTML_CHARTS_H
#define COMMAND_EXPORT_HTML_CHARTS_H

#include "command/export/html/chart_json.h"

void html_add_charts(struct html_page *page, const struct document *document);

struct chart_writer {
    const struct document *document;
    struct html_page *page;
    struct job_span span;
    struct text json;
};

/* Each adds its key to the JSON, and its section to the page if it has anything to draw. */
void chart_lanes(struct chart_writer *writer);
void chart_history(struct chart_writer *writer);
void chart_memory(struct chart_writer *writer);

/* "GPU 2", with its host if there are several. `index` is into the devices, or SIZE_MAX. */
const char *chart_gpu_title(const struct document *document, size_t index);

void chart_add_note(struct pool *pool, struct section *section, const char *text);

#endif
