/* The figures of what was asked of the GPUs: launches, copies, time and memory. */
#ifndef COMMAND_METRICS_WORK_H
#define COMMAND_METRICS_WORK_H

#include "command/metrics/party.h"

/*
 * Counts each process under its GPUs, as far as the profile tells them apart, and appends those to
 * its party's `gpus`. Returns the party of all who used a GPU, or NULL.
 */
struct metric_party *count_work(const struct cast *cast, const struct list *histories);

#endif
