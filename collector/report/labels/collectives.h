/* Tells the kernels in which ranks wait for each other by their names. */
#ifndef REPORT_LABELS_COLLECTIVES_H
#define REPORT_LABELS_COLLECTIVES_H

#include "report/profile/processes.h"

bool kernel_is_collective(const char *name);

/*
 * The collectives in a list of struct profile_queued, by name, so that equal sets read alike:
 * "2 × ncclDevKernel_AllGather_RING_LL, ncclDevKernel_SendRecv". NULL if there is none.
 */
const char *collectives_label(struct pool *pool, const struct list *queued, bool with_counts);

#endif
