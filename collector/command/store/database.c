#include "command/store/database.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "command/os/printf.h"
#include "command/os/say.h"
#include "command/store/read.h"
#include "command/store/schema.h"
#include "report/profile/shape.h"

enum { LONGEST_VALUE_BYTES = 64 * 1024, SHM_IN_USE_BYTE = 128 };

const char *const store_file_names[FILE_COUNT] = {STORE_FILE, STORE_FILE "-shm", STORE_FILE "-wal",
                                                  STORE_FILE "-journal"};

struct store *store_new(const char *folder)
{
    struct pool pool = {0};
    struct store *store = pool_alloc(&pool, sizeof *store);
    *store = (struct store){.folder = pool_text(&pool, folder), .lock_fd = -1};
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    for (size_t i = 0; i < FILE_COUNT; i++)
        store->paths[i] = pool_printf(&pool, "%s%s%s", folder, slash, store_file_names[i]);
    store->pool = pool;
    return store;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    database_disconnect(store);
    if (store->lock_fd >= 0)
        close(store->lock_fd);
    struct pool pool = store->pool;
    pool_free(&pool);
}

bool is_trusted_owner(const struct stat *file, const struct stat *folder)
{
    return file->st_uid == 0 || file->st_uid == folder->st_uid || file->st_uid == geteuid();
}

bool has_lock_against(const char *path, short type, off_t start, off_t length)
{
    struct flock probe = {.l_type = type, .l_start = start, .l_len = length};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    bool is_locked = fd >= 0 && fcntl(fd, F_GETLK, &probe) == 0 && probe.l_type != F_UNLCK;
    if (fd >= 0)
        close(fd);
    return is_locked;
}

bool is_index_kept(const char *shm_path)
{
    return has_lock_against(shm_path, F_WRLCK, SHM_IN_USE_BYTE, 1);
}

void database_fail(struct store *store, int failure, const char *format, ...)
{
    if (store->failure)
        return;
    store->failure = failure;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(store->fault, sizeof store->fault, format, arguments);
    va_end(arguments);
}

bool database_tell(const struct store *store)
{
    say("%s %s", store->paths[FILE_MAIN], store->fault);
    return false;
}

static bool check(struct store *store, sqlite3 *db, int result)
{
    int code = result & 0xff, error = db ? sqlite3_system_errno(db) : 0;
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return true;
    if (code == SQLITE_NOTADB)
        database_fail(store, SQLITE_CORRUPT, "is not a database; move it away");
    else if (code == SQLITE_CORRUPT || code == SQLITE_ERROR || code == SQLITE_CONSTRAINT)
        database_fail(store, SQLITE_CORRUPT, "is corrupt (%s); restore it, or move it away",
                      sqlite3_errmsg(db));
    else if (code == SQLITE_BUSY || code == SQLITE_PROTOCOL)
        database_fail(store, SQLITE_BUSY, "is locked by another program");
    else if (code == SQLITE_FULL)
        database_fail(store, code, "cannot be written: the disk is full");
    else
        database_fail(store, code, "cannot be used: %s",
                      error && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN)
                          ? strerror(error)
                          : sqlite3_errstr(result));
    return false;
}

static sqlite3 *open_uri(struct store *store, const char *path, int flags, const char *options)
{
    struct pool pool = {0};
    struct text uri = {.pool = &pool};
    text_add(&uri, *path == '/' ? "file://" : "file:./");
    for (const unsigned char *c = (const unsigned char *)path; *c; c++)
        text_add(&uri, pool_printf(&pool, isalnum(*c) || *c == '/' ? "%c" : "%%%02x", *c));
    text_add(&uri, pool_printf(&pool, "?%s", options));
    sqlite3 *db = NULL;
    int result = sqlite3_open_v2(text_string(&uri), &db,
                                 flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    pool_free(&pool);
    if (check(store, db, result))
        return db;
    sqlite3_close(db);
    return NULL;
}

static void check_identity(struct store *store)
{
    int64_t application = sql_run(store, SQL(store, "PRAGMA application_id"));
    int64_t version = sql_run(store, SQL(store, "PRAGMA user_version"));
    if (application != STORE_APPLICATION_ID || version < 1)
        database_fail(store, SQLITE_CORRUPT, "is not gpuprof's database; move it away");
    else if (version > STORE_VERSION)
        database_fail(store, SQLITE_CORRUPT,
                      "has version %" PRId64 ", from a newer gpuprof; this one knows version %d",
                      version, STORE_VERSION);
    /* A view or virtual table in the place of one could run for ever. */
    else if (sql_run(store, SQL(store, "SELECT count(*) FROM sqlite_master WHERE type = 'table' "
                                       "AND sql NOT LIKE 'CREATE VIRTUAL%' AND name IN ('accounts',"
                                       "'pieces', 'processes', 'tracks', 'folded', 'forgotten',"
                                       "'service')")) != 7)
        database_fail(store, SQLITE_CORRUPT,
                      "lacks one of its tables; restore it, or move it away");
}

bool database_connect(struct store *store, int flags, const char *options)
{
    sqlite3 *db = store->db = open_uri(store, store->paths[FILE_MAIN], flags, options);
    if (!db)
        return false;
    sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    /* SQLite would remove the -wal and -shm files, and any user could then make them. */
    sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, LONGEST_VALUE_BYTES);
    sqlite3_busy_timeout(db, STORE_PATIENCE_MS);
    check(
        store, db,
        sqlite3_exec(db,
                     "PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON;"
                     "PRAGMA mmap_size = 0; PRAGMA temp_store = MEMORY; PRAGMA synchronous = FULL",
                     NULL, NULL, NULL));
    check_identity(store);
    if (store->failure)
        database_disconnect(store);
    return !store->failure;
}

void database_disconnect(struct store *store)
{
    for (sqlite3_stmt *statement; store->db && (statement = sqlite3_next_stmt(store->db, NULL));)
        sqlite3_finalize(statement);
    sqlite3_close(store->db);
    store->db = NULL;
    store->statements = (struct index){0};
    pool_free(&store->statement_pool);
}

bool database_write_to(struct store *store, const char *path)
{
    sqlite3 *db = open_uri(store, path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, "");
    if (!db)
        return false;
    check(store, db,
          sqlite3_exec(db,
                       "PRAGMA page_size = 2048; PRAGMA journal_mode = OFF;"
                       "PRAGMA synchronous = OFF; PRAGMA auto_vacuum = FULL",
                       NULL, NULL, NULL));
    if (store->db) {
        sqlite3_backup *backup = sqlite3_backup_init(db, "main", store->db, "main");
        int result = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(db);
        sqlite3_backup_finish(backup);
        check(store, db, result);
    } else {
        char *script =
            sqlite3_mprintf("BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d;"
                            "%s COMMIT; PRAGMA journal_mode = WAL",
                            STORE_APPLICATION_ID, STORE_VERSION, STORE_SCHEMA);
        check(store, db, script ? sqlite3_exec(db, script, NULL, NULL, NULL) : SQLITE_NOMEM);
        sqlite3_free(script);
    }
    sqlite3_close(db);
    return !store->failure;
}

void sql_bind(sqlite3_stmt *statement, int parameter, int64_t number)
{
    if (statement && number == PROFILE_NULL)
        sqlite3_bind_null(statement, parameter);
    else if (statement)
        sqlite3_bind_int64(statement, parameter, number);
}

sqlite3_stmt *database_statement(struct store *store, const char *sql, const int64_t *numbers,
                                 size_t count)
{
    if (store->failure)
        return NULL;
    sqlite3_stmt *statement = index_find(&store->statements, (uintptr_t)sql, NULL, NULL);
    if (!statement) {
        if (!check(store, store->db, sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL)))
            return NULL;
        index_add(&store->statement_pool, &store->statements, (uintptr_t)sql, statement);
    }
    sqlite3_reset(statement);
    for (size_t i = 0; i < count; i++)
        sql_bind(statement, (int)i + 1, numbers[i]);
    return statement;
}

bool sql_next(struct store *store, sqlite3_stmt *statement)
{
    if (!statement)
        return false;
    int result = store->failure ? SQLITE_DONE : sqlite3_step(statement);
    if (result == SQLITE_ROW)
        return true;
    check(store, store->db, result);
    sqlite3_reset(statement);
    return false;
}

int64_t sql_number(sqlite3_stmt *statement, int column)
{
    sqlite3_value *value = sqlite3_column_value(statement, column);
    return sqlite3_value_type(value) == SQLITE_NULL ? PROFILE_NULL : sqlite3_value_int64(value);
}

int64_t sql_run(struct store *store, sqlite3_stmt *statement)
{
    if (!sql_next(store, statement))
        return PROFILE_NULL;
    int64_t first = sql_number(statement, 0);
    while (sql_next(store, statement))
        continue;
    return first;
}

void database_roll_back(struct store *store)
{
    for (sqlite3_stmt *each = NULL; store->db && (each = sqlite3_next_stmt(store->db, each));)
        sqlite3_reset(each);
    if (store->db && !sqlite3_get_autocommit(store->db))
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
}
