/* Where a canvas is cut into steps: on boundaries of the clock, more coarsely with age. */
#ifndef REPORT_MERGE_HISTORY_GRID_H
#define REPORT_MERGE_HISTORY_GRID_H

#include "report/merge/history/canvas.h"

struct grid {
    int64_t *edges_ns; /* ascending, from the canvas's start to its end */
    size_t count;      /* one more than the steps */
    size_t found;      /* by the latest search, since the next is seldom far from it */
};

/* For a canvas with strokes. The arguments are canvas_steps's. */
struct grid grid_of(const struct canvas *canvas, size_t most, bool by_the_second);

/* The step that has the instant, which is within the canvas. */
size_t grid_find(struct grid *grid, int64_t ns);

#endif
