/* Makes two runs of a test suite comparable when tests came or went between them. */
#ifndef COMMAND_GATE_BASELINE_COUNTS_SUITE_H
#define COMMAND_GATE_BASELINE_COUNTS_SUITE_H

#include "command/gate/baseline/changes.h"
#include "command/gate/verdict/verdict.h"

struct suite {
    bool tests_came;
    bool memory_moved; /* tests came or went, and the job reserved no more than before */
};

/*
 * Subtracts the work of added and removed tests from the job's totals, and notes that in the
 * verdict. The job is the first of `subjects`.
 */
struct suite suite_align(struct verdict *verdict, const struct list *subjects);

/* False for a figure that added or removed tests distort in a way that cannot be subtracted. */
bool suite_allows_judging(const struct suite *suite, const struct change *change);

bool subject_is_test(const struct subject *subject);

#endif
