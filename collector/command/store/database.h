/*
 * The connection to usage.db, and its statements. The first failure sticks: every later statement
 * does nothing and gives no row, so a caller looks only once, before it commits.
 */
#ifndef COMMAND_STORE_DATABASE_H
#define COMMAND_STORE_DATABASE_H

#include <sqlite3.h>
#include <sys/stat.h>

#include "base/list.h"
#include "command/os/clock.h"

#define STORE_FILE "usage.db"
#define SECONDS(count) (SECOND_NS * (count))

enum {
    STORE_APPLICATION_ID = 0x67707566 /* "gpuf" */,
    STORE_VERSION = 1,
    STORE_PATIENCE_MS = 1000
};

/* The database, and the files that SQLite would trust by their names. */
enum store_file { FILE_MAIN, FILE_SHM, FILE_WAL, FILE_JOURNAL, FILE_COUNT };

extern const char *const store_file_names[FILE_COUNT];

struct store {
    struct pool pool;
    const char *folder;
    const char *paths[FILE_COUNT];
    struct stat files[FILE_COUNT]; /* as they were when it connected; zeroes for one that was not */

    sqlite3 *db;
    struct pool statement_pool;
    struct index statements; /* by the address of their text */
    int failure;             /* SQLite's primary code, or 0 */
    char fault[256];         /* worded to follow the database's path */

    bool is_unlocked; /* a reader's: it takes no lock, and leaves the log aside */

    /* The service's. */
    int lock_fd;
    unsigned failed_checkpoints;
    struct store_round *round;
};

struct store *store_new(const char *folder);

/* Whether it belongs to root, to the folder's owner or to this user. */
bool is_trusted_owner(const struct stat *file, const struct stat *folder);

static inline bool is_same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_dev == b->st_dev;
}

static inline bool is_unchanged(const struct stat *a, const struct stat *b)
{
    return is_same_inode(a, b) && a->st_size == b->st_size &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

/* Whether another process's lock on these bytes of the file stands in the way of one of `type`. */
bool has_lock_against(const char *path, short type, off_t start, off_t length);

/* Whether a program that keeps the log's index up, as a service does, has the database open. */
bool is_index_kept(const char *shm_path);

/* `options` are those of SQLite's URIs. It checks that the database is ours, and of our version. */
bool database_connect(struct store *store, int flags, const char *options);
void database_disconnect(struct store *store);

/* Writes a new file: a copy of the connected database, page for page, or else an empty one. */
bool database_write_to(struct store *store, const char *path);

__attribute__((format(printf, 3, 4))) void database_fail(struct store *store, int failure,
                                                         const char *format, ...);

/* Says the fault, and returns false. */
bool database_tell(const struct store *store);

/* The statement, with its first parameters bound; PROFILE_NULL is NULL. `sql` is a literal. */
#define SQL(store, ...) SQL_WITH(store, __VA_ARGS__, 0)
#define SQL_WITH(store, sql, ...)                                                                  \
    database_statement(store, sql, (const int64_t[]){__VA_ARGS__},                                 \
                       sizeof(const int64_t[]){__VA_ARGS__} / sizeof(int64_t) - 1)

sqlite3_stmt *database_statement(struct store *store, const char *sql, const int64_t *numbers,
                                 size_t count);

/* Whether there is another row. */
bool sql_next(struct store *store, sqlite3_stmt *statement);

/* Runs it to its end, and returns its first value; null if there is none. */
int64_t sql_run(struct store *store, sqlite3_stmt *statement);

int64_t sql_number(sqlite3_stmt *statement, int column);
void sql_bind(sqlite3_stmt *statement, int parameter, int64_t number);

/* Ends every statement and the transaction, which is undone. */
void database_roll_back(struct store *store);

#endif
