/* Makes two runs of a test suite comparable when tests came or went between them. */
#ifndef COMMAND_GATE_BASELINE_SUITE_H
#define COMMAND_GATE_BASELINE_SUITE_H

#include "command/gate/baseline/changes.h"
#include "command/gate/verdict/verdict.h"

struct suite {
    bool tests_came;
    bool memory_moved; /* tests came or went, and the job reserved no more than before */
};

/* Takes such tests' work out of the job's totals, and says so. The job is the first subject. */
struct suite suite_align(struct verdict *verdict, const struct list *subjects);

/* False for a figure that those tests' work cannot be taken out of. */
bool suite_allows_judging(const struct suite *suite, const struct change *change);

bool subject_is_test(const struct subject *subject);

#endif
