/*
 * Adds pieces up into rows. Pure. A row counts each GPU once at any instant: on one GPU its held,
 * busy and unlocked rates are the sums of its pieces' rates, capped at 1, and GPUs add up.
 */
#ifndef COMMAND_USAGE_SWEEP_H
#define COMMAND_USAGE_SWEEP_H

#include "command/usage/piece.h"

/* A figure that none of the pieces has measured is null, or NAN. */
struct usage_sum {
    int64_t held_ns;
    int64_t busy_ns;
    int64_t unlocked_busy_ns; /* from the pieces' outside_lock_ns */
    int64_t unmeasured_ns;    /* in which memory was held by something of unknown busy time */
    int64_t launches;
    int64_t peak_bytes; /* the most that it is known to have had at once */
    double byte_seconds;
    double idle_byte_seconds;
    int64_t waited_ns;
    int64_t blocked_others_ns;
};

struct usage_row {
    uint32_t group;
    uint32_t step;
    struct usage_sum sum;
};

/* Where a piece counts. A cell is one group's use of one GPU. Both are numbered from 0. */
struct usage_place {
    uint32_t group;
    uint32_t cell;
};

struct usage_grouping {
    const struct usage_place *places; /* one for each piece */
    size_t group_count;
    size_t cell_count;
    const int64_t *edges_epoch_ns; /* of the steps, rising; one more than there are steps */
    size_t step_count;
    struct list rows; /* the result, of struct usage_row: those that have a piece, in no order */
};

/* Fills the rows of each grouping. */
void usage_sweep(struct pool *pool, const struct list *pieces, struct usage_grouping *groupings,
                 size_t count);

/*
 * One piece in place of one or more of the same account and usage_piece_kind, in any order. It
 * lasts from their first start to their last end. Nothing in `scratch` is needed afterwards.
 */
struct usage_piece usage_merge(struct pool *scratch, const struct list *pieces);

#endif
