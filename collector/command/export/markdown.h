/* Markdown, for a pull request or a job summary. */
#ifndef COMMAND_EXPORT_MARKDOWN_H
#define COMMAND_EXPORT_MARKDOWN_H

#include "report/text/table.h"

/* The table without its title, and a blank line. Columns that may be cut are set as code. */
void markdown_add_table(struct text *out, const struct table *table);

#endif
