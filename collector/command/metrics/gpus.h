/* Names the GPUs of a round's records together, as the views name those of one profile. */
#ifndef COMMAND_METRICS_GPUS_H
#define COMMAND_METRICS_GPUS_H

#include "command/metrics/party.h"

/* `all` has nothing but GPUs, each with a process that tells its machine. */
void metric_gpus_add(struct profile *all, const struct profile_device *device, const char *machine);

/* A process keeps the label that its GPU had when it was first counted. */
void metric_gpus_label(const struct gpu_names *names, struct metric_party *party);

#endif
