/* The JSON Schema of a shape. It allows unlisted keys, since later releases add some. */
#ifndef COMMAND_LOAD_SCHEMA_H
#define COMMAND_LOAD_SCHEMA_H

#include "base/text.h"
#include "report/profile/shape.h"

void schema_write(struct text *out, const struct shape *shape);

#endif
