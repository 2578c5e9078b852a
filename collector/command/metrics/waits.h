/*
 * Who waited for whom. Only a waiter's total is marked, since its holders change as records come
 * and go and logs wrap. A rise of the total is its latest waiting, and goes to the holders of that.
 */
#ifndef COMMAND_METRICS_WAITS_H
#define COMMAND_METRICS_WAITS_H

#include "command/metrics/party.h"

/* The profile is finished. `jobs` names its processes. */
void count_waits(const struct cast *cast, struct job_names *jobs, const struct gpu_names *gpus);

#endif
