/* The curve of a level that any thread may change. Nothing here waits, or takes a lock. */
#ifndef SHIM_HISTORY_GAUGE_H
#define SHIM_HISTORY_GAUGE_H

#include "history/curve.h"

/* All zeroes is a start. */
struct gauge {
    bool busy; /* a thread is writing */
    struct curve *curve;
};

/* After a change of `level`, which other threads may change meanwhile. */
void gauge_note(struct gauge *gauge, enum curve_kind kind, int32_t ordinal, const uint64_t *level);

#endif
