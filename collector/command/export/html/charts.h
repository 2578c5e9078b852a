/* Writes the JSON that the page's scripts draw their charts from. */
#ifndef COMMAND_EXPORT_HTML_CHARTS_H
#define COMMAND_EXPORT_HTML_CHARTS_H

#include "command/export/html/html.h"
#include "command/export/span.h"

struct chart_writer {
    const struct document *document;
    struct job_span span;
    struct text json;
};

/* Each adds a comma where one is due, then `opening`, such as a key, and then its value. */
void chart_open(struct text *json, const char *opening);
void chart_number(struct text *json, const char *opening, int64_t number); /* 0 if below that */
void chart_process(struct text *json, const char *opening, int64_t id);    /* -1 for none */
void chart_name(struct text *json, const char *opening, const char *name);

/* Each adds its key to the JSON, and says in `data` what the page needs to know. */
void chart_lanes(struct chart_writer *writer, struct chart_data *data);
void chart_memory(struct chart_writer *writer, struct chart_data *data);

#endif
