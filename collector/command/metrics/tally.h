/* What a reader remembers of a folder between rounds, and its bytes. */
#ifndef COMMAND_METRICS_TALLY_H
#define COMMAND_METRICS_TALLY_H

#include "base/text.h"
#include "command/metrics/groups.h"
#include "command/metrics/marks.h"

struct metrics_tally {
    struct mark_book book;
    struct metric_groups groups;
    bool is_served; /* the service counts into it, so it has the records that were removed */
    bool has_past;  /* it was read from a file */
};

struct metrics_tally metrics_tally_new(struct pool *pool);

/* Leaves out the groups that retired more than GROUP_MEMORY_S ago. */
void metrics_tally_encode(const struct metrics_tally *tally, int64_t now_s, struct text *out);

/* Returns NULL; or what is wrong, "is damaged", and leaves the tally new. */
const char *metrics_tally_decode(struct metrics_tally *tally, const char *bytes, size_t length);

#endif
