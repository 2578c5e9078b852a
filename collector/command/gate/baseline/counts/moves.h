/*
 * First-use work, such as building a cached model, goes to whichever test needs it first. So a test
 * is not held to a rise that another test's fall explains. Calls are traced site by site, and other
 * work count by count.
 */
#ifndef COMMAND_GATE_BASELINE_COUNTS_MOVES_H
#define COMMAND_GATE_BASELINE_COUNTS_MOVES_H

#include "command/gate/baseline/counts/suite.h"

/*
 * Where work moved to or from a test, its count is set aside, or is replaced by its own part if
 * that rose. Returns whether any was replaced.
 */
bool moves_discount(struct suite *suite, const struct list *subjects);

#endif
