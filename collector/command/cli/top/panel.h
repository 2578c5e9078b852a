/* Draws a table with no box, a line for each row, since a screen has no room to spare. */
#ifndef COMMAND_CLI_TOP_PANEL_H
#define COMMAND_CLI_TOP_PANEL_H

#include "report/text/table.h"

enum { PANEL_COLUMNS = 16, ROOMY_COLUMNS = 100 };

/* A column that is so optional, or more, is shown only if the others have twice their `least`. */
enum { LUXURY = 8 };

/* The widest that each column has been, so that none moves back and forth. All zeroes is a start.
 */
struct panel_widths {
    size_t of[PANEL_COLUMNS];
};

/*
 * The heading, and `count` rows from `first` on, in exactly the style's columns or fewer. A column
 * with a `least` is narrowed that far before optional ones go. CUT_MIDDLE keeps the last word.
 */
void panel_draw(struct text *out, const struct text_style *style, const struct table *table,
                size_t first, size_t count, struct panel_widths *widest);

/* One line, made safe and cut to fit. */
void panel_line(struct text *out, const struct text_style *style, enum tone tone, const char *line);

#endif
