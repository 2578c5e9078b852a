/* The metrics of a finished profile. It has no tally, so its counters are its own totals. */
#ifndef COMMAND_METRICS_SAVED_H
#define COMMAND_METRICS_SAVED_H

#include "base/text.h"
#include "command/metrics/party.h"

void saved_write(struct text *out, const struct profile *profile);

/* Enters its advice, and nothing else. */
void saved_enter_advice(struct counting *counting, struct metric_groups *groups,
                        const struct profile *profile);

#endif
