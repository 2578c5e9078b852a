/* The writer of each export format, for the table in export.c. */
#ifndef COMMAND_EXPORT_FORMATS_H
#define COMMAND_EXPORT_FORMATS_H

#include "report/profile/profile.h"
#include "report/text/style.h"

void markdown_write(struct text *out, const struct profile *profile,
                    const struct text_style *style);
void html_write(struct text *out, const struct profile *profile, const struct text_style *style);
void perfetto_write(struct text *out, const struct profile *profile,
                    const struct text_style *style);

#endif
