/*
 * A canvas collects what is known of one process and GPU as strokes, which may overlap and have any
 * length, and turns them into steps.
 */
#ifndef REPORT_MERGE_HISTORY_CANVAS_H
#define REPORT_MERGE_HISTORY_CANVAS_H

#include "record/history.h"
#include "report/profile/history.h"

/* Instants and amounts are held below this, so that no sum of two overflows. */
#define HISTORY_LIMIT (INT64_C(1) << 62)

/* Amounts that are spread evenly over a time. */
struct stroke {
    int64_t start_ns;
    int64_t end_ns;
    int64_t grain_ns; /* a tier's step: how well its ends are known */
    enum curve_kind kind;
    /* As a curve's. For CURVE_BLIND: whether busy time is unknown, and its locked part. */
    double amounts[CURVE_TOTALS];
    int64_t peak_bytes;
};

struct canvas {
    struct pool *scratch;
    struct list strokes;
    int64_t start_ns; /* of all strokes */
    int64_t end_ns;
    double totals[CURVE_KINDS][CURVE_TOTALS];

    /* The caller may set these before canvas_steps. */
    bool is_untimed;      /* no busy time is known */
    bool is_lock_unknown; /* nor which part of it was under a lock */
    bool is_one_process;  /* so no step is busy or held for longer than it lasts */
    double extra_busy_ns; /* to be added to the strokes' where it fits best; may be negative */
};

/* It may be any rubbish, and is dropped if it has no amount. */
void canvas_add(struct canvas *canvas, struct stroke stroke);

/*
 * At most `most` steps, in `pool`. With `by_the_second`, a long stroke too is cut into seconds in
 * the last minutes.
 */
struct list canvas_steps(const struct canvas *canvas, struct pool *pool, size_t most,
                         bool by_the_second);

/* 0 for a negative number or NAN, and at most `most`. */
static inline double bounded(double number, double most)
{
    return number > 0 ? (number < most ? number : most) : 0;
}

#endif
