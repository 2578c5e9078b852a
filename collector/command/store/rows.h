/* Pieces and accounts, as rows of the database. */
#ifndef COMMAND_STORE_ROWS_H
#define COMMAND_STORE_ROWS_H

#include "command/store/database.h"
#include "command/usage/piece.h"

#define ROW_COLUMNS                                                                                \
    "grain_s, end_ns, serial, start_ns, account, track, held_ns, busy_ns, outside_lock_ns,"        \
    "launches, byte_seconds, idle_byte_seconds, waited_ns, blocked_others_ns, peak_bytes"

/* With these, a range of ends is looked up in the table's own order. */
#define EVERY_GRAIN "grain_s IN (0, 1, 60, 900)"

/* A pointer to it is also one to its piece, whose `account` is not set. */
struct row {
    struct usage_piece piece;
    int64_t grain_s;
    int64_t serial;
    int64_t account;
    int64_t track; /* null once it is final */
};

/* From a statement that gives ROW_COLUMNS. False at the end, or if the row makes no sense. */
bool row_next(struct store *store, sqlite3_stmt *statement, struct row *row);
struct list rows_read(struct store *store, struct pool *pool, sqlite3_stmt *statement);

/* It takes the next serial number. */
void row_insert(struct store *store, const struct row *row, int64_t *serial);
void row_delete(struct store *store, const struct row *row);

/* The account's id. It is added if need be, or stands as "(other)" if its user has too many. */
int64_t account_id(struct store *store, const struct usage_account *account);

/* Notes that it has pieces between those instants. */
void account_widen(struct store *store, int64_t id, int64_t first_ns, int64_t last_ns);

/* A hash of texts that is the same in every release. `text` may be NULL. */
uint64_t lasting_hash(uint64_t hash, const char *text);

#endif
