/*
 * A table: filled cell by cell, row after row, and then drawn in a box. The exports write the same
 * value as Markdown or HTML. Cells and titles may hold any bytes.
 */
#ifndef REPORT_TEXT_TABLE_H
#define REPORT_TEXT_TABLE_H

#include "base/list.h"
#include "report/labels/display.h"
#include "report/text/style.h"

/* A column with neither `cut` nor `wraps` is never narrowed, and is right-aligned unless `left`. */
struct column {
    const char *title; /* NULL ends a list of columns */
    enum cut cut;
    bool left;
    bool wraps;        /* holds words, not names: goes on in the next line and is never cut */
    unsigned optional; /* above 0: left out when room is short, the highest first */
    bool spills;       /* if left out, it moves to a second box that repeats the first column */
    unsigned least;    /* the width it is cut to before optional columns go; 0 for the default */
    bool if_used;      /* left out when every cell is empty, "-" or "0" */
};

struct cell {
    const char *text;    /* safe to display, as the next two are */
    const char *shorter; /* stands in where the text would be cut; may be NULL */
    const char *longer;  /* what the text stands for, which HTML shows on request; may be NULL */
    double value;        /* to sort by; NAN for text */
    enum tone tone;
    unsigned indent;          /* its depth in a tree */
    bool needs_shorter_whole; /* `shorter` tells it from other cells, so it wraps and is not cut */
    bool is_blank;
    bool is_remainder; /* in a row's first cell: it is no item, so HTML keeps it under the others */
    bool is_share;     /* `value` is a part of 1 */
};

struct table {
    struct pool *pool;
    const char *title;
    const struct column *columns;
    size_t column_count;
    struct list cells; /* of struct cell, row after row */
    bool lacks_rows;   /* one of its rows stands for others that are not shown */
};

struct table *table_new(struct pool *pool, const char *title, const struct column *columns);

/* Each adds the next cell, and returns it so that its tone can be set. */
struct cell *table_text(struct table *table, const char *text);
struct cell *table_value(struct table *table, const char *text, double value);
struct cell *table_count(struct table *table, int64_t count);
struct cell *table_number(struct table *table, int64_t number); /* an id: 0 is not blank */
struct cell *table_ns(struct table *table, int64_t ns);
struct cell *table_bytes(struct table *table, int64_t bytes);
struct cell *table_bytes_if_any(struct table *table, int64_t bytes);
struct cell *table_percent(struct table *table, double share);

void table_skip(struct table *table, size_t cells);

/* Fills the rest of the row with empty cells, and gives `tone` to its cells that have none. */
void table_end_row(struct table *table, enum tone tone);

size_t table_rows(const struct table *table);
const struct cell *table_cell(const struct table *table, size_t row, size_t column);
bool table_uses_column(const struct table *table, size_t column);

/* The cell in about so many columns, for a format that does not wrap. */
const char *cell_cut(struct pool *pool, const struct cell *cell, size_t columns, enum cut cut);

/* The C++ names in the table, as the `peers` of symbol_cut_among. */
struct list table_symbols(const struct table *table);

static inline bool column_is_left(const struct column *column)
{
    return column->left || column->wraps || column->cut != CUT_NEVER;
}

/*
 * Draws the table in the style's width, unless columns that cannot be cut or dropped need more. A
 * table with no rows adds nothing.
 */
void table_draw(struct text *out, const struct table *table, const struct text_style *style);

/* The same with no second box. Returns whether there would have been one. */
bool table_draw_first_box(struct text *out, const struct table *table,
                          const struct text_style *style);

#endif
