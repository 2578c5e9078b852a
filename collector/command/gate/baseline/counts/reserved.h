/* Device memory that outlives a test serves the next, so the order decides who reserves it. */
#ifndef COMMAND_GATE_BASELINE_COUNTS_RESERVED_H
#define COMMAND_GATE_BASELINE_COUNTS_RESERVED_H

#include "command/gate/baseline/counts/suite.h"

/* Sets aside what a cache decides. */
void reserved_align(const struct suite *suite);

bool change_is_reserved_memory(const struct change *change);

#endif
