/* Where a canvas is cut into steps: on boundaries of the clock, more coarsely the older they are.
 */
#ifndef REPORT_MERGE_HISTORY_GRID_H
#define REPORT_MERGE_HISTORY_GRID_H

#include "report/merge/history/canvas.h"

struct grid {
    int64_t *edges_ns; /* ascending, from the canvas's start to its end */
    size_t count;      /* one more than the steps */
};

/* For a canvas with strokes. The arguments are canvas_steps's. */
struct grid grid_of(const struct canvas *canvas, size_t most, bool by_the_second);

/* How many edges are at or before the instant. */
size_t grid_edges_until(const struct grid *grid, int64_t ns);

#endif
