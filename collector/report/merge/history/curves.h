/* Turns a record's curves into strokes. */
#ifndef REPORT_MERGE_HISTORY_CURVES_H
#define REPORT_MERGE_HISTORY_CURVES_H

#include "report/merge/history/canvas.h"

/*
 * `pages` are the curve's own, of struct record_knots. Afterwards `curve` has the latest instant
 * and totals of any knot, which a running process may have written after it was copied. All
 * instants are moved by `shift_ns`.
 */
void curve_paint(struct canvas *canvas, struct record_curve *curve, const struct list *pages,
                 int64_t shift_ns);

/* Adds the time from the curve's last instant on, in which its level has stayed. */
void curve_paint_level(struct canvas *canvas, const struct record_curve *curve, int64_t until_ns);

#endif
