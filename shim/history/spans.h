/*
 * What is learned only after it has ended, from any thread and in any order. A curve cannot go
 * back, so each such span goes to one of several that has not yet passed its start.
 */
#ifndef SHIM_HISTORY_SPANS_H
#define SHIM_HISTORY_SPANS_H

#include "record/sharing.h"

void spans_add_wait(const struct record_span *span);

/* Busy time within what the device's own curve has as idle. */
void spans_add_busy(int32_t ordinal, int64_t start_ns, int64_t end_ns, double busy_ns);

void spans_after_fork(void);

#endif
