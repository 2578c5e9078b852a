#include "report/text/table.h"

#include <math.h>
#include <string.h>

#include "report/labels/symbol.h"
#include "report/labels/units.h"
#include "report/profile/shape.h"

struct table *table_new(struct pool *pool, const char *title, const struct column *columns)
{
    struct table *table = pool_alloc(pool, sizeof *table);
    *table = (struct table){.pool = pool, .title = title};
    while (columns[table->column_count].title)
        table->column_count++;
    size_t bytes = table->column_count * sizeof *columns;
    table->columns = memcpy(pool_alloc(pool, bytes), columns, bytes);
    return table;
}

struct cell *table_value(struct table *table, const char *text, double value)
{
    struct cell *cell = pool_alloc(table->pool, sizeof *cell);
    const char *safe = display_safe(table->pool, text);
    cell->text = safe == text ? pool_text(table->pool, text) : safe;
    cell->value = value;
    cell->is_blank = value == 0 || !*safe || strcmp(safe, "-") == 0;
    list_append(table->pool, &table->cells, cell);
    return cell;
}

struct cell *table_text(struct table *table, const char *text)
{
    return table_value(table, text, NAN);
}

static double sort_value(int64_t number)
{
    return number == PROFILE_NULL ? NAN : (double)number;
}

struct cell *table_count(struct table *table, int64_t count)
{
    return table_value(table, format_count(table->pool, count), sort_value(count));
}

struct cell *table_number(struct table *table, int64_t number)
{
    struct cell *cell = table_value(table, format_number(table->pool, number), sort_value(number));
    cell->is_blank = number == PROFILE_NULL;
    return cell;
}

struct cell *table_ns(struct table *table, int64_t ns)
{
    return table_value(table, ns ? format_ns(table->pool, ns) : "0", sort_value(ns));
}

struct cell *table_bytes(struct table *table, int64_t bytes)
{
    return table_value(table, bytes ? format_bytes(table->pool, bytes) : "0", sort_value(bytes));
}

struct cell *table_bytes_if_any(struct table *table, int64_t bytes)
{
    return bytes > 0 ? table_bytes(table, bytes) : table_text(table, "");
}

struct cell *table_percent(struct table *table, double share)
{
    struct cell *cell =
        table_value(table, format_percent(table->pool, share), isfinite(share) ? share : NAN);
    cell->is_share = share >= 0 && share <= 1;
    return cell;
}

void table_skip(struct table *table, size_t cells)
{
    while (cells-- > 0)
        table_text(table, "");
}

void table_end_row(struct table *table, enum tone tone)
{
    while (table->cells.count % table->column_count != 0)
        table_text(table, "");
    for (size_t back = 1; back <= table->column_count && back <= table->cells.count; back++) {
        struct cell *cell = table->cells.items[table->cells.count - back];
        if (cell->tone == TONE_PLAIN)
            cell->tone = tone;
    }
}

size_t table_rows(const struct table *table)
{
    return table->cells.count / table->column_count;
}

const struct cell *table_cell(const struct table *table, size_t row, size_t column)
{
    return table->cells.items[row * table->column_count + column];
}

bool table_uses_column(const struct table *table, size_t column)
{
    if (!table->columns[column].if_used)
        return true;
    for (size_t row = 0; row < table_rows(table); row++)
        if (!table_cell(table, row, column)->is_blank)
            return true;
    return false;
}

const char *cell_cut(struct pool *pool, const struct cell *cell, size_t columns, enum cut cut)
{
    return cell->needs_shorter_whole && display_width(cell->text) > columns
               ? cell->shorter
               : display_cut(pool, cell->text, columns, cut);
}

struct list table_symbols(const struct table *table)
{
    struct list peers = {0};
    for (size_t column = 0; column < table->column_count; column++)
        for (size_t row = 0; table->columns[column].cut == CUT_SYMBOL && row < table_rows(table);
             row++)
            symbol_peers_add(table->pool, &peers, table_cell(table, row, column)->text);
    return peers;
}
