/* Draws a table in a box that fits the terminal. */
#include <string.h>

#include "report/labels/symbol.h"
#include "report/text/table.h"

enum {
    PADDING = 3,       /* "│ " before a cell and " " after it */
    TITLE_PADDING = 6, /* "┌─ " and " ─┐" */
    COMFORTABLE = 28,  /* optional columns are dropped before a name is cut below this */
    NARROWEST = 8,
};

struct box {
    const struct table *table;
    const struct text_style *style;
    size_t *widths;    /* 0 for a column that is left out */
    struct list peers; /* the C++ names in the table */
    bool is_second;    /* this is the "continued" box, with the columns dropped from the first */
};

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool can_narrow(const struct column *column)
{
    return column->cut != CUT_NEVER || column->wraps;
}

static size_t natural_width(const struct table *table, size_t column)
{
    size_t widest = display_width(table->columns[column].title);
    for (size_t row = 0; row < table_rows(table); row++) {
        const struct cell *cell = table_cell(table, row, column);
        const char *text = cell->text;
        if (table->columns[column].cut == CUT_SYMBOL)
            text = symbol_bare(table->pool, text);
        size_t width = 2 * (size_t)cell->indent + display_width(text);
        widest = width > widest ? width : widest;
    }
    return widest ? widest : 1;
}

/* The box's width if no column that may be cut were wider than `cap`. */
static size_t box_width(const struct box *box, size_t cap)
{
    size_t total = 1;
    for (size_t i = 0; i < box->table->column_count; i++)
        if (box->widths[i])
            total += PADDING +
                     smaller(box->widths[i], can_narrow(&box->table->columns[i]) ? cap : SIZE_MAX);
    return total;
}

/* The box's width if its names were cut as far as is comfortable. */
static size_t comfortable_width(const struct box *box)
{
    size_t cap = COMFORTABLE;
    for (size_t i = 0; i < box->table->column_count; i++)
        if (box->table->columns[i].least)
            cap = box->table->columns[i].least;
    return box_width(box, cap);
}

static bool can_drop(const struct box *box, size_t index)
{
    return box->widths[index] && !(box->is_second && box->table->columns[index].spills);
}

/* Leaves out the columns that are wanted least. False if all that remain are needed. */
static bool drop_columns(struct box *box)
{
    const struct column *columns = box->table->columns;
    unsigned highest = 0;
    for (size_t i = 0; i < box->table->column_count; i++)
        if (can_drop(box, i) && columns[i].optional > highest)
            highest = columns[i].optional;
    for (size_t i = 0; i < box->table->column_count && highest > 0; i++)
        if (can_drop(box, i) && columns[i].optional == highest)
            box->widths[i] = 0;
    return highest > 0;
}

static void narrow_the_names(struct box *box, size_t columns)
{
    size_t cap = columns;
    while (cap > NARROWEST && box_width(box, cap) > columns)
        cap--;
    for (size_t i = 0; i < box->table->column_count; i++)
        if (can_narrow(&box->table->columns[i]))
            box->widths[i] = smaller(box->widths[i], cap);
}

static void widen_for_title(struct box *box, size_t wanted)
{
    size_t width = box_width(box, SIZE_MAX);
    for (size_t i = 0; i < box->table->column_count && width < wanted; i++)
        if (box->widths[i]) {
            box->widths[i] += wanted - width;
            return;
        }
}

static void draw_top(struct text *out, const struct box *box, const char *title)
{
    size_t width = box_width(box, SIZE_MAX);
    text_add_toned(out, box->style, TONE_FAINT, "┌─");
    struct text rest = {.pool = out->pool};
    size_t used = 3;
    if (*title) {
        text_add_char(out, ' ');
        text_add_toned(out, box->style, TONE_STRONG, title);
        text_add_char(out, ' ');
        used += display_width(title) + 2;
    }
    text_add_repeated(&rest, "─", width > used ? width - used : 0);
    text_add(&rest, "┐");
    text_add_toned(out, box->style, TONE_FAINT, text_string(&rest));
    text_add_char(out, '\n');
}

static void draw_cell(struct text *out, const struct box *box, size_t index,
                      const struct cell *cell)
{
    const struct column *column = &box->table->columns[index];
    size_t indent = 2 * (size_t)cell->indent;
    if (column->cut && indent + display_width(cell->text) > box->widths[index])
        indent = smaller(indent, box->widths[index] * 2 / 3);
    size_t room = box->widths[index] - indent;
    const char *text =
        cell->shorter && display_width(cell->text) > room ? cell->shorter : cell->text;
    text = column->cut == CUT_SYMBOL
               ? symbol_cut_among(out->pool, text, room, &box->peers)
               : display_cut(out->pool, text, room, column->wraps ? CUT_END : column->cut);
    size_t gap = room - smaller(display_width(text), room);
    text_add_toned(out, box->style, TONE_FAINT, "│");
    text_add_repeated(out, " ", 1 + indent + (column_is_left(column) ? 0 : gap));
    text_add_toned(out, box->style, cell->tone, text);
    text_add_repeated(out, " ", 1 + (column_is_left(column) ? gap : 0));
}

static void end_line(struct text *out, const struct box *box)
{
    text_add_toned(out, box->style, TONE_FAINT, "│");
    text_add_char(out, '\n');
}

/* A line across the box: `first`, each column's `fill` with `between` them, and `last`. */
static void draw_rule(struct text *out, const struct box *box, const char *first, const char *fill,
                      const char *between, const char *last)
{
    struct text line = {.pool = out->pool};
    for (size_t i = 0; i < box->table->column_count; i++)
        if (box->widths[i]) {
            text_add(&line, line.length ? between : first);
            text_add_repeated(&line, fill, box->widths[i]);
        }
    text_add(&line, last);
    text_add_toned(out, box->style, TONE_FAINT, text_string(&line));
    text_add_char(out, '\n');
}

/* Takes one line's worth from the front of the cell. */
static struct cell take_line(struct pool *pool, const struct box *box, size_t index,
                             struct cell *rest)
{
    struct cell line = *rest;
    size_t length = strlen(rest->text);
    if (box->table->columns[index].wraps || rest->needs_shorter_whole) {
        length = display_line(rest->text, box->widths[index]);
        line.text = pool_text_bytes(pool, rest->text, length);
    }
    rest->text += length + strspn(rest->text + length, " ");
    return line;
}

static void draw_row(struct text *out, const struct box *box, size_t row)
{
    size_t count = box->table->column_count;
    struct cell *rest = pool_array(out->pool, count, sizeof *rest);
    for (size_t i = 0; i < count; i++) {
        rest[i] = *table_cell(box->table, row, i);
        if (rest[i].needs_shorter_whole)
            rest[i].text = cell_cut(out->pool, &rest[i], box->widths[i], CUT_NEVER);
    }
    for (bool goes_on = true; goes_on; end_line(out, box)) {
        goes_on = false;
        for (size_t i = 0; i < count; i++) {
            if (!box->widths[i])
                continue;
            struct cell line = take_line(out->pool, box, i, &rest[i]);
            draw_cell(out, box, i, &line);
            goes_on |= *rest[i].text != '\0';
        }
    }
}

/* In a second box, a row may have nothing but its name. */
static bool says_something(const struct box *box, size_t row)
{
    for (size_t i = 1; i < box->table->column_count; i++)
        if (box->widths[i] && *table_cell(box->table, row, i)->text)
            return true;
    return false;
}

static void fit_and_draw(struct text *out, struct box *box, const char *title)
{
    const struct table *table = box->table;
    size_t columns = style_columns(box->style);
    while (comfortable_width(box) > columns && drop_columns(box))
        continue;
    narrow_the_names(box, columns);
    title =
        display_cut(out->pool, display_safe(out->pool, title), columns - TITLE_PADDING, CUT_END);
    widen_for_title(box, display_width(title) + TITLE_PADDING);

    draw_top(out, box, title);
    for (size_t i = 0; i < table->column_count; i++)
        if (box->widths[i])
            draw_cell(out, box, i, &(struct cell){.text = table->columns[i].title});
    end_line(out, box);
    draw_rule(out, box, "│ ", "-", " │ ", " │");
    for (size_t row = 0; row < table_rows(table); row++)
        if (!box->is_second || says_something(box, row))
            draw_row(out, box, row);
    draw_rule(out, box, "└─", "─", "─┴─", "─┘");
}

/* Returns the second box, which is due if it says so. */
static struct box draw_first_box(struct text *out, const struct table *table,
                                 const struct text_style *style)
{
    if (table_rows(table) == 0)
        return (struct box){0};
    size_t count = table->column_count;
    struct box box = {table, style, .widths = pool_array(out->pool, count, sizeof *box.widths),
                      .peers = table_symbols(table)};
    for (size_t i = 0; i < count; i++)
        box.widths[i] = table_uses_column(table, i) ? natural_width(table, i) : 0;
    fit_and_draw(out, &box, table->title ? table->title : "");

    for (size_t i = 0; i < count; i++) {
        bool was_dropped = !box.widths[i] && table_uses_column(table, i);
        box.is_second |= was_dropped && table->columns[i].spills;
        box.widths[i] = i == 0 || was_dropped ? natural_width(table, i) : 0;
    }
    return box;
}

bool table_draw_first_box(struct text *out, const struct table *table,
                          const struct text_style *style)
{
    return draw_first_box(out, table, style).is_second;
}

void table_draw(struct text *out, const struct table *table, const struct text_style *style)
{
    struct box box = draw_first_box(out, table, style);
    if (box.is_second)
        fit_and_draw(out, &box, "continued");
}
