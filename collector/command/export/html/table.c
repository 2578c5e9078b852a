/* A table in HTML. It reads well with no script; tables.js adds sorting, filtering and folding. */
#include <math.h>
#include <string.h>

#include "command/export/escape.h"
#include "command/export/html/html.h"
#include "report/labels/symbol.h"
#include "report/labels/units.h"

enum { NAME_COLUMNS = 72, WIDE_NAME_COLUMNS = 48, ALL_NAMES_COLUMNS = 96, MANY_COLUMNS = 9 };

struct layout {
    const struct table *table;
    bool *used; /* by column */
    size_t name_columns;
    size_t symbol_columns; /* fewer where several names would push the figures off the page */
    struct list peers;
};

static void add_attribute(struct text *out, const char *name, const char *value)
{
    text_add_char(out, ' ');
    text_add(out, name);
    text_add(out, "=\"");
    xml_add_text(out, value);
    text_add_char(out, '"');
}

static void add_class(struct text *out, const struct column *column, const struct cell *cell)
{
    static const char *const tones[] = {
        [TONE_PLAIN] = "",    [TONE_STRONG] = "strong",   [TONE_FAINT] = "faint",
        [TONE_GOOD] = "good", [TONE_WARNING] = "warning", [TONE_BAD] = "bad",
    };
    const char *kind = column->wraps    ? "left prose"
                       : column->cut    ? "name"
                       : column->left   ? "left"
                       : cell->is_share ? "share"
                                        : "";
    const char *tone = tones[cell->tone];
    if (*kind || *tone)
        add_attribute(out, "class",
                      format_strings(out->pool, "%s%s%s", kind, *kind && *tone ? " " : "", tone));
}

static void add_cell(struct text *out, const struct layout *layout, const struct column *column,
                     const struct cell *cell)
{
    struct pool *pool = out->pool;
    const char *shown =
        column->cut == CUT_SYMBOL
            ? symbol_cut_among(pool, cell->text, layout->symbol_columns, &layout->peers)
            : cell_cut(pool, cell, layout->name_columns, column->cut);
    text_add(out, "<td");
    add_class(out, column, cell);
    if (!isnan(cell->value))
        add_attribute(out, "data-value", format_real(pool, cell->value, cell->is_share ? 9 : 0));
    if (cell->is_share)
        add_attribute(out, "style",
                      format_strings(pool, "--share:%s", format_percent(pool, cell->value)));
    else if (cell->indent)
        add_attribute(out, "style",
                      format_strings(pool, "--depth:%s", format_number(pool, cell->indent)));
    const char *whole = cell->longer ? cell->longer : cell->text;
    if (strcmp(shown, whole) != 0 || (column->cut && strlen(shown) > WIDE_NAME_COLUMNS / 2))
        add_attribute(out, "title", whole);
    text_add_char(out, '>');
    xml_add_text(out, shown);
    text_add(out, "</td>");
}

static void add_rows(struct text *out, const struct layout *layout, const size_t *rows,
                     size_t count)
{
    const struct table *table = layout->table;
    for (const size_t *row = rows; row < rows + count; row++) {
        unsigned depth = table_cell(table, *row, 0)->indent;
        text_add(out, "<tr");
        if (depth)
            add_attribute(out, "data-depth", format_number(out->pool, depth));
        text_add_char(out, '>');
        for (size_t i = 0; i < table->column_count; i++)
            if (layout->used[i])
                add_cell(out, layout, &table->columns[i], table_cell(table, *row, i));
        text_add(out, "</tr>\n");
    }
}

struct row_numbers {
    size_t *of;
    size_t count;
};

static struct row_numbers rows_of_kind(const struct table *table, bool is_remainder)
{
    struct row_numbers rows = {pool_array(table->pool, table_rows(table), sizeof *rows.of), 0};
    for (size_t row = 0; row < table_rows(table); row++)
        if (table_cell(table, row, 0)->is_remainder == is_remainder)
            rows.of[rows.count++] = row;
    return rows;
}

void html_add_table(struct text *out, const struct table *table, size_t first_rows)
{
    bool *used = pool_array(out->pool, table->column_count, sizeof *used);
    bool is_wide = table->column_count >= MANY_COLUMNS;
    struct layout layout = {table, used, is_wide ? WIDE_NAME_COLUMNS : NAME_COLUMNS,
                            .peers = table_symbols(table)};
    size_t names = 0;
    text_add(out, is_wide ? "<div class=\"scroll wide\">" : "<div class=\"scroll\">");
    text_add(out, "<table>\n<thead><tr>");
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        used[i] = table_uses_column(table, i);
        names += used[i] && column->cut;
        if (used[i])
            html_add_element(out, column_is_left(column) ? "th class=\"left\"" : "th",
                             column->title);
    }
    layout.symbol_columns = names > 1 ? ALL_NAMES_COLUMNS / names : layout.name_columns;
    struct row_numbers items = rows_of_kind(table, false), rest = rows_of_kind(table, true);
    size_t rows = items.count;
    first_rows = rows > first_rows * 3 / 2 ? first_rows : rows;
    text_add(out, "</tr></thead>\n<tbody>\n");
    add_rows(out, &layout, items.of, first_rows);
    text_add(out, "</tbody>\n<tfoot>");
    add_rows(out, &layout, rest.of, rest.count);
    text_add(out, "</tfoot></table></div>\n<div class=\"more\">");
    if (first_rows < rows)
        text_add(out, format_strings(out->pool, "%s more rows need JavaScript.",
                                     format_count(out->pool, (int64_t)(rows - first_rows))));
    text_add(out, "</div>\n<template>");
    add_rows(out, &layout, items.of + first_rows, rows - first_rows);
    text_add(out, "</template>\n");
}
