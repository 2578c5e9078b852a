/* How far a device time may be from the truth: by its error, and by the launches it leaves out. */
#ifndef COMMAND_GATE_RULES_DEVICE_BOUNDS_H
#define COMMAND_GATE_RULES_DEVICE_BOUNDS_H

#include "command/gate/rules/bounds.h"
#include "command/gate/rules/metric.h"
#include "command/gate/side.h"

/* False for a time that only describes the measuring, such as an error. */
bool metric_is_device_time(const struct metric *metric);

/* Around `value`, which is what such a metric reads in `item`, a run or a profile of `side`. */
struct bounds device_bounds(struct pool *pool, const struct metric *metric, const struct side *side,
                            const void *item, double value);

#endif
