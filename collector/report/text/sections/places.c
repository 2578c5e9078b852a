#include "report/text/sections/places.h"

#include <string.h>

#include "report/labels/python.h"
#include "report/text/sections/sections.h"

const char *call_site_kind_label(const char *kind)
{
    return strcmp(kind, "pageable_copy") == 0 ? "pageable copy"
           : strcmp(kind, "lock_wait") == 0   ? "lock wait"
                                              : kind;
}

void table_line(struct table *table, const struct profile_python_line *line)
{
    struct pool *pool = table->pool;
    struct cell *cell = table_text(table, line ? python_line_phrase(pool, line) : "-");
    if (!line)
        return;
    cell->shorter = display_safe(pool, python_line_label(pool, line));
    cell->longer = display_safe(pool, python_line_in_full(pool, line));
}

void table_place(const struct document *document, struct table *table,
                 const struct profile_python_line *line, const char *function, const char *library)
{
    table_line(table, line);
    if (line && document->detail == DETAIL_BRIEF) {
        table_skip(table, 2);
        return;
    }
    table_text(table, function ? function : line ? "" : "unknown");
    table_text(table, library ? library : "");
}

void table_place_rest(struct table *table, size_t column, size_t count, const char *many)
{
    bool has_lines = table_uses_column(table, column);
    table_skip(table, has_lines ? 0 : 1);
    table_start_rest(table, count, many);
    table_skip(table, has_lines ? 2 : 1);
}

const char *place_phrase(struct pool *pool, const struct profile_python_line *line,
                         const char *function)
{
    if (line)
        return format_strings(pool, "at %s", python_line_phrase(pool, line));
    return function ? format_strings(pool, "in %s", function_label(pool, function)) : NULL;
}
