/*
 * Spends the lines of a brief report. Each piece of advice and each table can be drawn in several
 * sizes. All start at the least that may be shown, and then grow in turn while lines are left.
 */
#ifndef REPORT_TEXT_FIT_H
#define REPORT_TEXT_FIT_H

#include "report/text/document.h"

/* Advice has two sizes: its title alone at SIZE_LEAST, and all of it at any other. */
enum piece_size {
    SIZE_LEAST, /* no table at all */
    SIZE_FEW_ROWS,
    SIZE_SOME_ROWS,
    SIZE_MANY_ROWS,
    SIZE_ALL_ROWS, /* that a brief document has */
    SIZE_WHOLE,    /* and the box of columns that did not fit */
};

struct report_piece {
    enum weight weight;
    enum piece_size size;
};

/* How many lines the piece with this index takes in this size. */
typedef size_t piece_lines(size_t index, enum piece_size size, void *context);

/*
 * Sets the pieces' sizes so that they take no more than `lines`. Only what must be shown can take
 * more: the least of each piece, and all of one that has WEIGHT_VITAL.
 */
void pieces_fit(struct report_piece *pieces, size_t count, size_t lines, piece_lines *measure,
                void *context);

#endif
