/* The figures of kernels, regions and advice. A profile has them for all its processes together. */
#ifndef COMMAND_METRICS_SUBJECTS_H
#define COMMAND_METRICS_SUBJECTS_H

#include "command/metrics/party.h"

void count_kernels(struct counting *counting, struct metric_party *party,
                   const struct profile *profile);
void count_regions(struct counting *counting, struct metric_party *party,
                   const struct profile *profile);
void count_advice(struct counting *counting, struct metric_party *party,
                  const struct profile *profile);

#endif
