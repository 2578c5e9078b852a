/*
 * The GPU's idle time. It is judged by how much longer it makes the GPU's span, since a little idle
 * time may double and cost nothing, and since faster kernels leave more of it.
 */
#ifndef COMMAND_GATE_BASELINE_TIMES_IDLE_H
#define COMMAND_GATE_BASELINE_TIMES_IDLE_H

#include "command/gate/baseline/changes.h"

/* The same figure, with each run's busy time added, but no more of that than the baseline had. */
const struct change *idle_as_span(struct pool *pool, const struct change *idle);

/* NULL, or where the host was in a gap that the baseline's idle time cannot account for. */
const char *idle_new_gap(struct pool *pool, const struct side sides[SIDES],
                         const struct change *idle);

#endif
