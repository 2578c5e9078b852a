/* Writes any struct that has a shape as JSON. */
#ifndef REPORT_JSON_JSON_H
#define REPORT_JSON_JSON_H

#include "base/text.h"
#include "report/profile/shape.h"

/* A whole document, with a newline at its end. */
void json_write(struct text *out, const struct shape *shape, const void *item);

/* A quoted string that is valid UTF-8, and inert on a terminal and inside an HTML script tag. */
void json_add_string(struct text *out, const char *string);

#endif
