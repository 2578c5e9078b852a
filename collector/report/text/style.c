#include "report/text/style.h"

#include <string.h>

#include "report/labels/display.h"

enum { DEFAULT_COLUMNS = 80, FEWEST_COLUMNS = 40 };

size_t style_columns(const struct text_style *style)
{
    if (style->columns == 0)
        return DEFAULT_COLUMNS;
    return style->columns < FEWEST_COLUMNS ? FEWEST_COLUMNS : style->columns;
}

void text_add_toned(struct text *out, const struct text_style *style, enum tone tone,
                    const char *string)
{
    static const char *const escapes[] = {
        [TONE_STRONG] = "\033[1m",   [TONE_FAINT] = "\033[2m",  [TONE_GOOD] = "\033[32m",
        [TONE_WARNING] = "\033[33m", [TONE_BAD] = "\033[1;31m",
    };
    bool coloured = style->colour && tone != TONE_PLAIN && *string;
    if (coloured)
        text_add(out, escapes[tone]);
    text_add(out, string);
    if (coloured)
        text_add(out, "\033[0m");
}

/* GitHub's runner obeys a line that starts with "::", and a line may break before any name. */
static bool reads_as_log_command(const char *line, size_t columns)
{
    const char *end = line + display_prefix(line, columns);
    while (line < end && (*line == ' ' || (unsigned char)*line >= 0x80))
        line++;
    return line < end && text_reads_as(line, "::");
}

/* The first line's indent is already in place. */
static void add_lines(struct text *out, const struct text_style *style, enum tone tone,
                      size_t indent, const char *string)
{
    for (const char *rest = display_safe(out->pool, string);;) {
        bool is_guarded = reads_as_log_command(rest, style_columns(style));
        text_add_repeated(out, "\\", is_guarded);
        size_t length = display_line(rest, style_columns(style) - indent - is_guarded);
        text_add_toned(out, style, tone, pool_text_bytes(out->pool, rest, length));
        text_add_char(out, '\n');
        rest += length + strspn(rest + length, " ");
        if (!*rest)
            return;
        text_add_repeated(out, " ", indent);
    }
}

void text_add_wrapped(struct text *out, const struct text_style *style, enum tone tone,
                      size_t indent, const char *string)
{
    text_add_repeated(out, " ", indent);
    add_lines(out, style, tone, indent, string);
}

void text_add_paragraph(struct text *out, const struct text_style *style, enum tone tone,
                        const char *prefix, const char *string)
{
    size_t prefix_width = display_width(prefix);
    text_add_toned(out, style, tone, prefix);
    if (prefix_width < style_columns(style) / 2) {
        add_lines(out, style, TONE_PLAIN, prefix_width, string);
        return;
    }
    text_add_char(out, '\n');
    text_add_wrapped(out, style, TONE_PLAIN, 2, string);
}
