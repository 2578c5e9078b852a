/* A lane is one process's use of one GPU: the most that a single busy share can truly stand for. */
#ifndef REPORT_TEXT_SECTIONS_LANES_H
#define REPORT_TEXT_SECTIONS_LANES_H

#include "report/labels/activity.h"
#include "report/text/document.h"

struct busy_lane {
    const struct profile_process *process; /* may be a row of summed workers */
    const char *gpu;
    const struct profile_busy_time *time;
};

struct busy_lanes {
    struct list all;      /* of struct busy_lane, in the order of the processes */
    struct list by_share; /* the same, the least busy first */
    size_t rows;          /* of `processes`, those that have a lane */
    int64_t processes;    /* that those rows stand for */
    bool is_one_a_gpu;    /* no GPU is known to have more than one lane */
};

struct busy_lanes lanes_of(const struct document *document);

/* The sentences that open the report. */
void describe_headline(struct document *document, const struct busy_lanes *lanes);

void describe_gaps(struct document *document, const struct busy_lanes *lanes);

bool gap_has_line(const struct profile_gap *gap);

/* A cell with the line at which the host was meanwhile, or else with those at the gap's ends. */
void table_gap_line(struct table *table, const struct profile_gap *gap);

/* The function that ended the gap, or else the kind of work. */
const char *gap_end(struct pool *pool, const struct profile_gap *gap);

#endif
