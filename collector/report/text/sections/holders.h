/* The cells that name whoever had a lock or memory. */
#ifndef REPORT_TEXT_SECTIONS_HOLDERS_H
#define REPORT_TEXT_SECTIONS_HOLDERS_H

#include "report/labels/jobs.h"
#include "report/text/table.h"

#define HOLDER_COLUMNS                                                                             \
    {"holder", .cut = CUT_END}, {"pid", .if_used = true},                                          \
    {                                                                                              \
        "user", .cut = CUT_END, .if_used = true                                                    \
    }

/* One cell with the job's command, after `prefix`. It differs from others like it at any width. */
void table_command(struct table *table, struct job_names *jobs, int64_t id, const char *prefix);

/* The three cells of HOLDER_COLUMNS. */
void table_holder(struct table *table, struct job_names *jobs, int64_t id);

#endif
