/* Usage for people: the sentences and tables that the text and the HTML page share. */
#ifndef COMMAND_USAGE_VIEW_H
#define COMMAND_USAGE_VIEW_H

#include "command/usage/query.h"
#include "report/text/document.h"

/* The range, in words. */
const char *usage_summary(struct pool *pool, const struct usage_answer *answer);

/* Of const char *: how busy the GPUs were, who left one idle longest, and who blocked most. */
struct list usage_headlines(struct pool *pool, const struct usage_answer *answer);

/* "train.py (alice) on GPU 2"; NULL unless the query has one of those keys. */
const char *usage_group_title(struct pool *pool, const struct usage_query *query,
                              const struct usage_group *group);

/* As format_ns, but in hours from one hour on, as GPU time is reckoned. */
const char *usage_format_ns(struct pool *pool, int64_t ns);

bool usage_is_mostly_idle(const struct usage_sum *sum);

enum usage_columns { USAGE_OF_GPUS = 1, USAGE_OF_SHARING = 2 };

/* A table of at most so many rows, with its notes. NULL if it would have none. */
struct section *usage_section(struct pool *pool, const struct usage_answer *answer,
                              unsigned columns, size_t most_rows);

#endif
