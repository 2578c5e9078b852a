/* The formats of `gpuprof usage`. */
#ifndef COMMAND_USAGE_FORMATS_H
#define COMMAND_USAGE_FORMATS_H

#include "command/usage/query.h"
#include "report/text/style.h"

/* Each adds a whole document. Text heeds the style, and HTML its detail. */
typedef void usage_writer(struct text *out, const struct usage_answer *answer,
                          const struct text_style *style);

usage_writer usage_write_text, usage_write_html, usage_write_json, usage_write_csv;

#endif
