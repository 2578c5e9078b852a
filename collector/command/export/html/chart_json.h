/* A chart's place on the page, and the JSON that the page's scripts draw it from. */
#ifndef COMMAND_EXPORT_HTML_CHART_JSON_H
#define COMMAND_EXPORT_HTML_CHART_JSON_H

#include "command/export/html/page.h"
#include "command/export/span.h"
#include "command/os/clock.h"

/* Each adds a comma where one is due, then `opening`, such as a key, and then its value. */
void chart_open(struct text *json, const char *opening);
void chart_number(struct text *json, const char *opening, int64_t number); /* 0 if below that */
void chart_process(struct text *json, const char *opening, int64_t id);    /* -1 for none */
void chart_name(struct text *json, const char *opening, const char *name);

/* [start, duration, values…] for plots.js, with null for NAN. */
void chart_step(struct text *json, int64_t offset_ns, int64_t duration_ns, const double *values,
                size_t count);

/* Opens the JSON with the time axis: its length, and this host's time zone along it. */
struct text chart_json_start(struct pool *pool, const struct job_span *span);

/* Closes it, and puts it on the page. */
void chart_json_add(struct html_page *page, struct text *json);

/* A section for the chart that charts.js knows as `kind`. `legend` is HTML. */
void html_add_chart(struct html_page *page, const struct section *section, const char *kind,
                    const char *legend);

#endif
