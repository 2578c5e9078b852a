/* Decodes a code object's table of lines, in the formats of 3.9, of 3.10, and of 3.11 and later. */
#ifndef BASE_PYTHON_LINE_TABLE_H
#define BASE_PYTHON_LINE_TABLE_H

#include "base/python/view.h"

/* The line of the instruction at `offset` bytes; 0 if it has none, or the table cannot be read. */
uint32_t python_line_at(const struct python_view *view, struct python_data table,
                        int32_t first_line, int32_t offset);

#endif
