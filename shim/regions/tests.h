/* Counts each call site's calls by test, so that the gate sees first-use work change hands. */
#ifndef SHIM_REGIONS_TESTS_H
#define SHIM_REGIONS_TESTS_H

#include "regions/tree.h"

/* It guards no data. */
extern bool tests_in_use __attribute__((visibility("hidden")));

/* Of a new outermost region: its id if it is a test or the fixtures, else 0. */
uint32_t tests_note(const struct region *region);

/* `stack` is a backtrace's id, or 0. */
void tests_count_calls(struct shim_thread *thread, uint32_t stack, uint64_t count);

void tests_after_fork(void);

#endif
