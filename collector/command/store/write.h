/* The service's changes to the database. Each batch of a round is one transaction. */
#ifndef COMMAND_STORE_WRITE_H
#define COMMAND_STORE_WRITE_H

#include "command/store/files.h"
#include "command/store/read.h"

struct store_clock {
    int64_t round_ns; /* since 1970; the same for all batches of a round */
    int64_t every_ns; /* null for a round that may be the last */
    int64_t keep_ns;
};

/*
 * Also drops what is too old, and merges a part of what has aged. The transaction uses `pool`.
 * After a failure the calls below do nothing, and store_commit tells of it.
 */
void store_begin(struct store *store, struct pool *pool, struct store_clock clock);

/*
 * For a record that store_recall has not called folded. A process that `only_polls` has had no
 * memory and tried no lock. It takes its record back if it was not waiting, and its pieces then go.
 */
void store_put(struct store *store, const struct usage_record *record, bool only_polls);

/* For a folded record. False if it has been away, and is back. */
bool store_meet_again(struct store *store, const struct usage_record *record);

/* Joins it to the last look, and returns for how long it has had memory on that GPU in all. */
int64_t store_put_outsider(struct store *store, const struct survey_outsider *outsider,
                           int64_t epoch_ns);

/* In a round's last batch. With `saw_all_outsiders`, those that were not put have ended. */
void store_end_round(struct store *store, bool saw_all_outsiders);

/* True once all of it would survive a loss of power. False after a message. */
bool store_commit(struct store *store);

#endif
