/* The Python line at which the host was during a gap, from its thread's notes on pauses. */
#ifndef REPORT_MERGE_SITES_DURING_H
#define REPORT_MERGE_SITES_DURING_H

#include "report/merge/sites/python.h"

/*
 * For each of one device's `gaps`, which are of struct record_cuda_gap: the innermost line at which
 * the host must have been for half of its time or more, or NULL.
 */
struct profile_python_line **lines_during(const struct record *record,
                                          const struct python_reader *python,
                                          const struct list *gaps);

#endif
