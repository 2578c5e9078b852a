/* Counts what was dropped or could not be seen, for the profile's `missed` list. */
#ifndef SHIM_CORE_MISSED_H
#define SHIM_CORE_MISSED_H

#include <stdint.h>

#include "record/format.h"

/* `what` is a plural noun phrase that reads well after a count: "launches of unnamed kernels". */
void missed_add(enum record_missed_kind kind, const char *what, uint64_t count);

void missed_after_fork(void);

#endif
