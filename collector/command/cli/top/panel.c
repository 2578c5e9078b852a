#include "command/cli/top/panel.h"

#include <string.h>

#include "report/labels/units.h"

struct layout {
    const struct table *table;
    const struct text_style *style;
    size_t gap;
    size_t widths[PANEL_COLUMNS]; /* 0 for a column that is left out */
};

static void widen(size_t *width, const char *text)
{
    size_t needed = display_width(text);
    *width = needed > *width ? needed : *width;
}

static size_t total_width(const struct layout *layout)
{
    size_t total = 0;
    for (size_t i = 0; i < layout->table->column_count; i++)
        total += layout->widths[i] ? layout->widths[i] + (total ? layout->gap : 0) : 0;
    return total;
}

static bool drop_column(struct layout *layout, unsigned least_optional)
{
    const struct column *columns = layout->table->columns;
    size_t *least_wanted = NULL;
    for (size_t i = 0, highest = least_optional - 1; i < layout->table->column_count; i++) {
        if (layout->widths[i] && columns[i].optional > highest) {
            highest = columns[i].optional;
            least_wanted = &layout->widths[i];
        }
    }
    if (least_wanted)
        *least_wanted = 0;
    return least_wanted != NULL;
}

static void narrow(struct layout *layout, size_t times_least, unsigned least_optional)
{
    for (size_t i = 0; i < layout->table->column_count; i++) {
        const struct column *column = &layout->table->columns[i];
        size_t least = column->least * (column->optional < LUXURY ? times_least : 1);
        layout->widths[i] = least && least < layout->widths[i] ? least : layout->widths[i];
    }
    while (total_width(layout) > layout->style->columns && drop_column(layout, least_optional))
        continue;
}

/* By turns, with a double share for the last column. */
static void share_out(struct layout *layout, const struct panel_widths *widest, size_t spare)
{
    size_t count = layout->table->column_count;
    for (size_t before = 0; spare != before;) {
        before = spare;
        for (size_t turn = 0; turn <= count && spare > 0; turn++) {
            size_t i = turn ? turn - 1 : count - 1;
            if (layout->widths[i] && layout->widths[i] < widest->of[i]) {
                layout->widths[i]++;
                spare--;
            }
        }
    }
}

static void lay_out(struct layout *layout, struct panel_widths *widest)
{
    const struct table *table = layout->table;
    size_t columns = layout->style->columns;
    for (size_t i = 0; i < table->column_count; i++) {
        size_t *width = &widest->of[i];
        if (table_uses_column(table, i)) {
            widen(width, table->columns[i].title);
            for (size_t row = 0; row < table_rows(table); row++)
                widen(width, table_cell(table, row, i)->text);
        }
        layout->widths[i] = *width;
    }
    narrow(layout, 2, LUXURY);
    narrow(layout, 1, 1);
    if (total_width(layout) < columns)
        share_out(layout, widest, columns - total_width(layout));
}

static const char *fitted(struct pool *pool, const struct cell *cell, size_t width, enum cut cut)
{
    const char *text =
        cell->shorter && display_width(cell->text) > width ? cell->shorter : cell->text;
    const char *last_word = cut == CUT_MIDDLE ? strrchr(text, ' ') : NULL;
    if (display_width(text) <= width || !last_word || display_width(last_word) > width / 2)
        return display_cut(pool, text, width, cut == CUT_START ? cut : CUT_END);
    const char *start = pool_text_bytes(pool, text, (size_t)(last_word - text));
    return format_strings(pool, "%s%s",
                          display_cut(pool, start, width - display_width(last_word), CUT_END),
                          last_word);
}

/* `row` is SIZE_MAX for the heading. Returns the line's width. */
static size_t draw_row(struct text *out, const struct layout *layout, size_t row)
{
    const struct table *table = layout->table;
    size_t columns = layout->style->columns, drawn = 0;
    for (size_t i = 0, at = 0; i < table->column_count && at < columns; i++) {
        const struct column *column = &table->columns[i];
        size_t width = layout->widths[i] < columns - at ? layout->widths[i] : columns - at;
        if (!width)
            continue;
        struct cell cell =
            row == SIZE_MAX ? (struct cell){.text = column->title} : *table_cell(table, row, i);
        const char *text = fitted(out->pool, &cell, width, column->cut);
        size_t length = display_width(text),
               start = column_is_left(column) ? at : at + width - length;
        if (length) {
            text_add_repeated(out, " ", start - drawn);
            text_add_toned(out, layout->style, cell.tone, text);
            drawn = start + length;
        }
        at += width + layout->gap;
    }
    return drawn;
}

void panel_draw(struct text *out, const struct text_style *style, const struct table *table,
                size_t first, size_t count, struct panel_widths *widest)
{
    struct layout layout = {table, style, .gap = style->columns >= ROOMY_COLUMNS ? 2 : 1};
    lay_out(&layout, widest);
    text_add(out, style->colour ? "\033[7m" : "");
    size_t drawn = draw_row(out, &layout, SIZE_MAX);
    text_add_repeated(out, " ", style->colour ? style->columns - drawn : 0);
    text_add(out, style->colour ? "\033[0m\n" : "\n");
    for (size_t row = first; row < first + count; row++) {
        draw_row(out, &layout, row);
        text_add_char(out, '\n');
    }
}

void panel_line(struct text *out, const struct text_style *style, enum tone tone, const char *line)
{
    text_add_toned(out, style, tone,
                   display_cut(out->pool, display_safe(out->pool, line), style->columns, CUT_END));
    text_add_char(out, '\n');
}
