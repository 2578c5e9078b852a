/*
 * Writes a curve of record/history.h, in whatever time it is told. One thread at a time may do so.
 * All stores to the record are relaxed: a reader is content with any mix of old and new.
 */
#ifndef SHIM_HISTORY_CURVE_H
#define SHIM_HISTORY_CURVE_H

#include <stdbool.h>

#include "record/history.h"

struct curve {
    struct record_curve *record;
    int64_t due_ns; /* the end of the finest step that it has reached */
    struct curve_ring {
        uint32_t written;
        uint64_t peak; /* since its latest knot */
        struct record_knots *pages[CURVE_MOST_KNOTS / CURVE_PAGE_KNOTS];
    } rings[CURVE_TIERS];
};

/* NULL if there is no room. */
struct curve *curve_new(enum curve_kind kind, int32_t ordinal, uint32_t gpu_key);

/* Adds amounts that are spread evenly over a time. What lies before `last_ns` is moved there. */
void curve_add(struct curve *curve, int64_t start_ns, int64_t end_ns, double first, double second);

/* Adds the time for which the level before has lasted. */
void curve_set_level(struct curve *curve, int64_t now_ns, uint64_t level);

/* Adds to one total at the curve's last instant. */
static inline void curve_raise(struct record_curve *record, unsigned which, double amount)
{
    double total = record->totals[which] + amount;
    __atomic_store(&record->totals[which], &total, __ATOMIC_RELAXED);
}

#endif
