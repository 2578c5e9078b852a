/*
 * The service's hold on the database's files. They lie where any user can make files, and SQLite
 * trusts them by name. So all four always exist, and each is made in a private subfolder.
 */
#ifndef COMMAND_STORE_FILES_H
#define COMMAND_STORE_FILES_H

#include "command/store/database.h"

enum store_claim { STORE_CLAIMED, STORE_TAKEN, STORE_OUT_OF_REACH };

/* Makes this the folder's one service, or checks that it still is. It says why if not. */
enum store_claim store_claim(struct store *store);

/*
 * Connects, to a new database if need be; or checks that the connected one is still in its place,
 * and writes it again if it was removed. These two leave a failure in `store`.
 */
void files_secure(struct store *store);

/* Moves to a new copy of the database, away from readers that do not let go of the old one. */
void files_leave_readers(struct store *store);

/* Empties the log into the database, so that usage.db alone is whole, unless it is being read. */
void files_checkpoint(struct store *store);

#endif
