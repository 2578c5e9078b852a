/*
 * Brings stored pieces into line with a record's. Pure. The record has the right sums, but grows
 * coarse with age; what was stored when it was new has the finer shape.
 */
#ifndef COMMAND_STORE_REFINE_H
#define COMMAND_STORE_REFINE_H

#include "command/usage/piece.h"

/* The figures that add up, in the order of their columns. */
enum amount {
    AMOUNT_HELD,
    AMOUNT_BUSY,
    AMOUNT_OUTSIDE_LOCK,
    AMOUNT_LAUNCHES,
    AMOUNT_BYTE_SECONDS,
    AMOUNT_IDLE_BYTE_SECONDS,
    AMOUNT_WAITED,
    AMOUNT_BLOCKED_OTHERS,
    AMOUNT_COUNT,
};

struct sums {
    double of[AMOUNT_COUNT];
};

/* The part of a piece that lies in a range which it overlaps. */
struct usage_piece piece_part(const struct usage_piece *piece, int64_t from_epoch_ns,
                              int64_t until_epoch_ns);

/* Adds `sign` times what lies in a range. Null counts as 0. */
void sums_add(struct sums *sums, double sign, const struct list *pieces, int64_t from_epoch_ns,
              int64_t until_epoch_ns);

/* For list_sort. */
int pieces_by_start(const void *left, const void *right);

/*
 * The width of the steps in which a history still has that instant. The pieces inside such a window
 * may look finer, but only their sum is known. Windows start at multiples of their width.
 */
int64_t window_width_ns(const struct list *recorded, int64_t epoch_ns);

/*
 * The pieces to keep in place of `stored`: the same before the cut, and after it with the sums of
 * `recorded`. Both lists are in the order of their starts, and of one usage_piece_kind. `stored`
 * was complete up to `seen_epoch_ns`. A stored piece that needs no change is returned itself.
 */
struct list refine(struct pool *pool, const struct list *stored, const struct list *recorded,
                   int64_t cut_epoch_ns, int64_t seen_epoch_ns);

#endif
