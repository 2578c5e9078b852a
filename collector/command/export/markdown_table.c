/* A table in Markdown, for the report, the gate's verdict and `gpuprof diff`. */
#include "command/export/escape.h"
#include "command/export/markdown.h"
#include "report/labels/symbol.h"

enum { NAME_COLUMNS = 72 };

static void add_cell(struct text *out, const struct column *column, const struct cell *cell)
{
    bool is_strong = (cell->tone == TONE_STRONG || cell->tone == TONE_BAD) && *cell->text;
    text_add(out, "| ");
    text_add_repeated(out, "&emsp;", cell->indent);
    if (column->cut && cell->tone != TONE_FAINT) {
        struct cell name = *cell;
        if (column->cut == CUT_SYMBOL)
            name.text = symbol_bare(out->pool, name.text);
        markdown_add_code_cell(out, cell_cut(out->pool, &name, NAME_COLUMNS, column->cut));
    } else {
        text_add_repeated(out, "**", is_strong);
        markdown_add_text(out, cell->text);
        text_add_repeated(out, "**", is_strong);
    }
    text_add_char(out, ' ');
}

void markdown_add_table(struct text *out, const struct table *table)
{
    if (table_rows(table) == 0)
        return;
    bool *used = pool_array(out->pool, table->column_count, sizeof *used);
    struct text rule = {.pool = out->pool};
    for (size_t i = 0; i < table->column_count; i++) {
        used[i] = table_uses_column(table, i);
        if (!used[i])
            continue;
        add_cell(out, &(struct column){0}, &(struct cell){.text = table->columns[i].title});
        text_add(&rule, column_is_left(&table->columns[i]) ? "| :-- " : "| --: ");
    }
    text_add(out, "|\n");
    text_add(out, text_string(&rule));
    text_add(out, "|\n");
    for (size_t row = 0; row < table_rows(table); row++) {
        for (size_t i = 0; i < table->column_count; i++)
            if (used[i])
                add_cell(out, &table->columns[i], table_cell(table, row, i));
        text_add(out, "|\n");
    }
    text_add_char(out, '\n');
}
