/*
 * Holds nobody to what the scheduler, a cache or the order of tests decides. A figure that one of
 * those may have moved is reduced to the part that is the program's own, or else is set aside.
 */
#ifndef COMMAND_GATE_BASELINE_COUNTS_ALIGN_H
#define COMMAND_GATE_BASELINE_COUNTS_ALIGN_H

#include "command/gate/baseline/counts/aside.h"

/* Changes the values of `subjects`, whose first is the job. Tells the verdict what it left out. */
struct aside counts_align(struct verdict *verdict, const struct side sides[SIDES],
                          const struct list *subjects);

#endif
