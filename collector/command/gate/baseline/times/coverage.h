/* How much of a time was measured, and how exactly. */
#ifndef COMMAND_GATE_BASELINE_TIMES_COVERAGE_H
#define COMMAND_GATE_BASELINE_TIMES_COVERAGE_H

#include "command/gate/baseline/changes.h"

/* Of the launches behind a figure on one side. Each count is that of the median run. */
struct coverage {
    double untimed; /* their time is in the figure nowhere */
    double untimed_share;
    double in_graphs; /* of a kernel: their time is in a graph's figure instead */
};

struct coverage coverage_of(struct pool *pool, const struct side sides[SIDES],
                            const struct change *change, int side);

/* Whether some kernel ran with GPUPROF_DEVICE_TIME=off. */
bool timing_was_off(const struct side *side);

/* NULL, or what the figure leaves out: "3 launches went untimed". */
const char *coverage_lack(struct pool *pool, const struct coverage coverage[SIDES]);

/*
 * The standard error, in ns, that the measurements alone give to the mean of `runs` of the side's
 * runs. 0 where they state none.
 */
double measuring_error(struct pool *pool, const struct change *change, int side, size_t runs);

#endif
