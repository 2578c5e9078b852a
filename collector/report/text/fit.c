#include "report/text/fit.h"

/* In each turn, the pieces of one weight that the lines allow grow to one size, the first first. */
static const struct report_piece turns[] = {
    {WEIGHT_ANSWER, SIZE_FEW_ROWS},     {WEIGHT_ANSWER, SIZE_ALL_ROWS},
    {WEIGHT_KEY, SIZE_FEW_ROWS},        {WEIGHT_USEFUL, SIZE_FEW_ROWS},
    {WEIGHT_KEY, SIZE_SOME_ROWS},       {WEIGHT_USEFUL, SIZE_SOME_ROWS},
    {WEIGHT_KEY, SIZE_MANY_ROWS},       {WEIGHT_USEFUL, SIZE_MANY_ROWS},
    {WEIGHT_KEY, SIZE_ALL_ROWS},        {WEIGHT_USEFUL, SIZE_ALL_ROWS},
    {WEIGHT_BACKGROUND, SIZE_FEW_ROWS}, {WEIGHT_BACKGROUND, SIZE_ALL_ROWS},
};

/* Background would only fill a hole that something weightier was too large for. */
static bool is_anything_weightier_cut(const struct report_piece *pieces, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (pieces[i].weight > WEIGHT_BACKGROUND && pieces[i].size < SIZE_ALL_ROWS)
            return true;
    return false;
}

static size_t lines_in_all(const struct report_piece *pieces, size_t count, piece_lines *measure,
                           void *context)
{
    size_t lines = 0;
    for (size_t i = 0; i < count; i++)
        lines += measure(i, pieces[i].size, context);
    return lines;
}

void pieces_fit(struct report_piece *pieces, size_t count, size_t lines, piece_lines *measure,
                void *context)
{
    for (size_t i = 0; i < count; i++)
        pieces[i].size = pieces[i].weight == WEIGHT_FULL_ONLY ? SIZE_LEAST : SIZE_WHOLE;
    if (lines_in_all(pieces, count, measure, context) <= lines)
        return;
    for (size_t i = 0; i < count; i++)
        pieces[i].size = pieces[i].weight == WEIGHT_VITAL ? SIZE_ALL_ROWS : SIZE_LEAST;
    size_t used = lines_in_all(pieces, count, measure, context);
    for (size_t t = 0; t < sizeof turns / sizeof *turns; t++) {
        if (turns[t].weight == WEIGHT_BACKGROUND && is_anything_weightier_cut(pieces, count))
            return;
        for (size_t i = 0; i < count; i++) {
            if (pieces[i].weight != turns[t].weight)
                continue;
            size_t others = used - measure(i, pieces[i].size, context);
            size_t grown = others + measure(i, turns[t].size, context);
            if (grown <= lines) {
                pieces[i].size = turns[t].size;
                used = grown;
            }
        }
    }
}
