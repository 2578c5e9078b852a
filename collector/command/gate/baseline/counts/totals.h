/* The figures that all of a suite's tests add to: the job's, kernels', fixtures' and helpers'. */
#ifndef COMMAND_GATE_BASELINE_COUNTS_TOTALS_H
#define COMMAND_GATE_BASELINE_COUNTS_TOTALS_H

#include "command/gate/baseline/counts/suite.h"

/* Takes tests and fixtures out of the job's counts, where the sides differ in them. */
bool totals_take_tests_out(const struct suite *suite);

/* Puts back the tests that stayed, as they are now to be judged. */
void totals_put_tests_back(const struct suite *suite);

/* Sets aside what is not the same work on both sides, and the times that follow the order. */
void totals_align(const struct suite *suite, const struct list *subjects);

#endif
