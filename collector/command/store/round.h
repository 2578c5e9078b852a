/* The state of the service's transaction, which writing and aging share. */
#ifndef COMMAND_STORE_ROUND_H
#define COMMAND_STORE_ROUND_H

#include "command/store/rows.h"
#include "command/store/write.h"

struct store_round {
    struct pool *pool;
    struct pool scratch; /* lasts for one record or cell */
    struct store_clock clock;
    int64_t earlier_round_ns;
    int64_t oldest_ns; /* what ends by then is not kept */
    bool has_dropped;
    int64_t serial;
    int64_t fresh_pieces;
    int64_t fresh_folded;
    struct index accounts; /* by their addresses */
    struct list used_accounts;
};

static inline void round_tidy(struct store_round *round)
{
    if (round->scratch.total_bytes > 1 << 20)
        pool_free(&round->scratch);
}

/* The grain with which a new piece starts. */
int64_t age_first_grain_s(const struct store_round *round, const struct usage_piece *piece);

/* Drops old pieces, and merges about `budget` pieces of each grain that are due for the next. */
void age_pieces(struct store *store, int64_t budget);

/* Merges by the second, at once, an account with very many short jobs, as in a crash loop. */
void age_crowds(struct store *store);

/* Drops old accounts, keys and processes, and those of which there are too many. */
void age_sweep(struct store *store);

/* Its rows stay, and are final. */
void track_end(struct store *store, int64_t track);
void process_end(struct store *store, int64_t process);

#endif
