/* What the tables with a row for each region share. */
#ifndef REPORT_TEXT_SECTIONS_REGIONS_H
#define REPORT_TEXT_SECTIONS_REGIONS_H

#include "report/text/sections/sections.h"

/* The first cell of its row, indented by its depth. */
void add_region_name(const struct document *document, struct table *table,
                     const struct profile_region *region, bool is_starred);

/* The table has a row for each region on show that passes the test. This adds one for the rest. */
void add_other_regions(const struct document *document, struct table *table,
                       bool (*has_row)(const struct profile_region *));

/* `shown` is the regions that the tree has rows for. */
void describe_sampler(struct document *document, const struct list *shown);

#endif
