/* Reads a folder's database as of one instant, and joins it with the records that are there now. */
#ifndef COMMAND_STORE_READ_H
#define COMMAND_STORE_READ_H

#include "command/usage/gather.h"

struct store;

/*
 * Open it after the survey, so that a record which is removed meanwhile is in one or the other.
 * `*store` is NULL if the folder has no database that can be trusted. False after a message.
 */
bool store_open_to_read(struct store **store, const char *folder);

enum store_memory {
    STORE_NEW,
    STORE_LIVING,
    STORE_FOLDED,    /* from here on, the record is left out */
    STORE_FORGOTTEN, /* it ended before the oldest key that is kept, so it may have been folded */
};

/* It reads what usage_record_of sets, and `last_epoch_ns`. It may set `settled_epoch_ns`. */
enum store_memory store_recall(struct store *store, struct usage_record *record);

/*
 * Appends to `out->pieces` the database's pieces that overlap a range. Of each of `records` that
 * the database knows, `pieces` is cut down to what those lack. False after a message.
 */
bool store_read(struct store *store, struct pool *pool, const struct list *records,
                int64_t since_epoch_ns, int64_t until_epoch_ns, struct usage_stored *out);

/* `store` may be NULL. */
void store_close(struct store *store);

#endif
