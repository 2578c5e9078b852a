/* The calls of a record's stacks, with sampled figures brought in line with the exact totals. */
#ifndef REPORT_MERGE_SITES_COUNTS_H
#define REPORT_MERGE_SITES_COUNTS_H

#include "report/merge/sites/python.h"

/* Copies of its struct record_stack entries. `is_estimate` is set on each that it applies to. */
struct list counted_stacks(const struct record *record, const struct python_reader *python);

#endif
