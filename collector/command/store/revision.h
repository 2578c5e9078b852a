/*
 * What a record changes in the database. The service applies it, and a reader lays it over what it
 * reads, so both come to the same pieces.
 *
 * A living process has a track for each account, with the sums of its stored pieces. Those are
 * replaced from the latest instant before which the track and the record have the same sums.
 */
#ifndef COMMAND_STORE_REVISION_H
#define COMMAND_STORE_REVISION_H

#include "command/store/refine.h"
#include "command/store/rows.h"
#include "command/usage/gather.h"

/* A row of `processes`. */
struct stored_process {
    int64_t id; /* null if the database has none */
    int64_t met_ns;
    int64_t seen_ns;
    int64_t settled_ns;
    int64_t revisable_ns;
    bool only_polls;
};

struct stored_track {
    int64_t id; /* null for a new one */
    int64_t name;
    struct sums sums;
    const struct usage_account *account; /* NULL if the record no longer has it */
    struct list recorded;

    bool is_final; /* its rows stay as they are, and the track ends */
    int64_t cut_epoch_ns;
    struct list old_rows; /* all that end after the cut */
    struct list pieces;   /* in their place; some may be among them */
};

/* The name of the track that has a waiter's settled blame, on any account. No record revises it. */
enum { SETTLED_TRACK = -1 };

struct revision {
    struct stored_process process; /* as it is to be */
    struct list tracks;
    struct list settled;                /* pieces to add to `settled_track` */
    struct stored_track *settled_track; /* not among `tracks`; NULL if there is none yet */
};

/* A key as a column has it: never PROFILE_NULL. */
static inline int64_t stored_key(uint64_t key)
{
    return (int64_t)(key >> 1);
}

/* Each user's programs fall in a few lots, so that one cannot crowd all others out of `folded`. */
int64_t lot_of(const char *program);

struct stored_process process_find(struct store *store, int64_t uid, uint64_t key, bool has_record);

/* Of struct stored_track. */
struct list tracks_read(struct store *store, struct pool *pool, int64_t process);
int64_t track_name(const struct usage_piece *piece);

struct revision revision_of(struct store *store, struct pool *pool,
                            const struct usage_record *record);

#endif
