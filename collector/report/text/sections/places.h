/* Where in the program something happened: its Python line if that is known, else its function. */
#ifndef REPORT_TEXT_SECTIONS_PLACES_H
#define REPORT_TEXT_SECTIONS_PLACES_H

#include "report/text/document.h"

/* The column for table_line. It vanishes where no line is known. */
#define LINE_COLUMN                                                                                \
    {                                                                                              \
        "line", .cut = CUT_START, .if_used = true                                                  \
    }

/* "sync", "pageable copy". */
const char *call_site_kind_label(const char *kind);

/* "train.py:32, in main", or "-" for NULL. */
void table_line(struct table *table, const struct profile_python_line *line);

/*
 * Three cells: the line, the native function and its library. A brief document gives the last two
 * only where there is no line.
 */
void table_place(const struct document *document, struct table *table,
                 const struct profile_python_line *line, const char *function, const char *library);

/* The same three cells in the row that sums up those not shown. They start at `column`. */
void table_place_rest(struct table *table, size_t column, size_t count, const char *many);

/* "at train.py:32, in main" or "in alloc_block"; NULL if neither is known. */
const char *place_phrase(struct pool *pool, const struct profile_python_line *line,
                         const char *function);

#endif
