#include "report/labels/python.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "report/labels/units.h"

const char *python_line_label(struct pool *pool, const struct profile_python_line *line)
{
    struct text text = {.pool = pool};
    text_add(&text, line->file ? path_base_name(line->file) : "?");
    text_add_char(&text, ':');
    text_add_int(&text, line->line);
    return text_string(&text);
}

const char *python_line_phrase(struct pool *pool, const struct profile_python_line *line)
{
    const char *label = python_line_label(pool, line);
    if (!line->function || strcmp(line->function, "<module>") == 0)
        return label;
    return format_strings(pool, "%s, in %s", label, line->function);
}
