/* Signs that runs lost time to others on the same CPUs. */
#ifndef COMMAND_GATE_BASELINE_TIMES_CROWDING_H
#define COMMAND_GATE_BASELINE_TIMES_CROWDING_H

#include "command/gate/side.h"

/* Others competed for the CPUs. */
bool host_was_busy(const struct side *side);

/* Others competed for the CPUs markedly more in the new runs than in the old. */
bool host_got_busier(const struct side sides[SIDES]);

/* The largest factor by which others on the CPUs may have stretched the side's host times. */
double host_worst_slowdown(const struct side *side);

#endif
