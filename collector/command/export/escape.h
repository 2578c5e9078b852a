/* Escapes names from the profiled program for markup. Each takes any bytes, and adds one line. */
#ifndef COMMAND_EXPORT_ESCAPE_H
#define COMMAND_EXPORT_ESCAPE_H

#include "base/text.h"

/* For XML 1.0 and HTML, between tags or in a quoted attribute. */
void xml_add_text(struct text *out, const char *string);

/* For CommonMark with GitHub's extensions, in a paragraph, a heading or a table's cell. */
void markdown_add_text(struct text *out, const char *string);

/* As a code span, in a table's cell. There a name cannot even become a link or a mention. */
void markdown_add_code_cell(struct text *out, const char *string);

/*
 * In double quotes, for JSON and for Prometheus. Only quotes and backslashes are escaped: some
 * releases of Perfetto show JSON's escapes as they stand, which would spoil every "<".
 */
void quoted_add_text(struct text *out, const char *string);

#endif
