/* What the files that write the HTML report share: assets, elements, tables and chart data. */
#ifndef COMMAND_EXPORT_HTML_HTML_H
#define COMMAND_EXPORT_HTML_HTML_H

#include "report/text/document.h"

/* The files page.css and *.js beside this one, which the build turns into strings. */
extern const char html_style[];
extern const char html_script[];

/* `<tag>`, the text, `</tag>`. The tag may have attributes. */
void html_add_element(struct text *out, const char *tag, const char *string);

/* A long table starts with `first_rows` on show. */
void html_add_table(struct text *out, const struct table *table, size_t first_rows);

/* What the page's script draws its charts from. */
struct chart_data {
    const char *json;
    bool has_lanes;
    bool has_memory;
    bool has_errors;        /* out of memory */
    const char *lanes_note; /* what is left out; may be NULL */
    const char *memory_note;
};

struct chart_data chart_data_build(const struct document *document);

#endif
