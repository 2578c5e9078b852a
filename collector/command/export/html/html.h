/* What the files that write HTML share: assets, elements and tables. */
#ifndef COMMAND_EXPORT_HTML_HTML_H
#define COMMAND_EXPORT_HTML_HTML_H

#include "report/text/table.h"

/* The files page.css and *.js beside this one, which the build turns into strings. */
extern const char html_style[];
extern const char html_script[];

/* `<tag>`, the text, `</tag>`. The tag may have attributes. */
void html_add_element(struct text *out, const char *tag, const char *string);

/* A long table starts with `first_rows` on show. */
void html_add_table(struct text *out, const struct table *table, size_t first_rows);

#endif
