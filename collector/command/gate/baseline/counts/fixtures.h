/* The order of tests decides how often a fixture is set up, but not what each set-up does. */
#ifndef COMMAND_GATE_BASELINE_COUNTS_FIXTURES_H
#define COMMAND_GATE_BASELINE_COUNTS_FIXTURES_H

#include "command/gate/baseline/counts/suite.h"

/* Of fixtures whose totals were set aside: fails those with a new call in every set-up. */
void fixtures_judge(struct verdict *verdict, const struct suite *suite,
                    const struct list *subjects);

#endif
