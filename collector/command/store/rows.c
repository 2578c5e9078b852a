#include "command/store/rows.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"

enum { LONGEST_TEXT_BYTES = 1024, ACCOUNTS_PER_USER = 4096, OTHERS_PER_USER = 256 };

static double real_in(sqlite3_stmt *statement, int column)
{
    sqlite3_value *value = sqlite3_column_value(statement, column);
    return sqlite3_value_type(value) == SQLITE_NULL
               ? NAN
               : lesser_of(greater_of(sqlite3_value_double(value), 0), 1e40);
}

static int64_t amount_in(sqlite3_stmt *statement, int column)
{
    int64_t amount = sql_number(statement, column);
    return amount == PROFILE_NULL ? amount : higher(amount, 0);
}

bool row_next(struct store *store, sqlite3_stmt *statement, struct row *row)
{
    if (!sql_next(store, statement))
        return false;
    *row = (struct row){
        .grain_s = sqlite3_column_int64(statement, 0),
        .piece.end_epoch_ns = sqlite3_column_int64(statement, 1),
        .serial = sqlite3_column_int64(statement, 2),
        .piece.start_epoch_ns = sqlite3_column_int64(statement, 3),
        .account = sqlite3_column_int64(statement, 4),
        .track = sql_number(statement, 5),
        .piece.held_ns = amount_in(statement, 6),
        .piece.busy_ns = amount_in(statement, 7),
        .piece.outside_lock_ns = amount_in(statement, 8),
        .piece.launches = amount_in(statement, 9),
        .piece.byte_seconds = real_in(statement, 10),
        .piece.idle_byte_seconds = real_in(statement, 11),
        .piece.waited_ns = amount_in(statement, 12),
        .piece.blocked_others_ns = amount_in(statement, 13),
        .piece.peak_bytes = amount_in(statement, 14),
    };
    if (row->piece.start_epoch_ns < 0 || row->piece.end_epoch_ns <= row->piece.start_epoch_ns)
        database_fail(store, SQLITE_CORRUPT,
                      "is corrupt (a piece ends before it starts); restore it, or move it away");
    return !store->failure;
}

struct list rows_read(struct store *store, struct pool *pool, sqlite3_stmt *statement)
{
    struct list rows = {0};
    for (struct row row; row_next(store, statement, &row);)
        list_append(pool, &rows, memcpy(pool_alloc(pool, sizeof row), &row, sizeof row));
    return rows;
}

void row_insert(struct store *store, const struct row *row, int64_t *serial)
{
    const struct usage_piece *piece = &row->piece;
    sqlite3_stmt *insert =
        SQL(store, "INSERT INTO pieces (" ROW_COLUMNS ") VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
            row->grain_s, piece->end_epoch_ns, ++*serial, piece->start_epoch_ns, row->account,
            row->track, piece->held_ns, piece->busy_ns, piece->outside_lock_ns, piece->launches, 0,
            0, piece->waited_ns, piece->blocked_others_ns, piece->peak_bytes);
    if (!insert)
        return;
    /* SQLite stores NAN as NULL. */
    sqlite3_bind_double(insert, 11, piece->byte_seconds);
    sqlite3_bind_double(insert, 12, piece->idle_byte_seconds);
    sql_run(store, insert);
}

void row_delete(struct store *store, const struct row *row)
{
    sql_run(store, SQL(store, "DELETE FROM pieces WHERE grain_s = ? AND end_ns = ? AND serial = ?",
                       row->grain_s, row->piece.end_epoch_ns, row->serial));
}

/* Binds as many of its columns as the statement has parameters. */
static int64_t run_on(struct store *store, sqlite3_stmt *statement,
                      const struct usage_account *account)
{
    const char *texts[] = {account->user, account->program, account->host, account->gpu_uuid,
                           account->lock};
    int count = statement ? sqlite3_bind_parameter_count(statement) : 0;
    for (int i = 0; i < count && i < 5; i++)
        sqlite3_bind_text(statement, i + 1, texts[i],
                          texts[i] ? (int)strnlen(texts[i], LONGEST_TEXT_BYTES) : 0,
                          SQLITE_TRANSIENT);
    if (count > 5)
        sql_bind(statement, 6, account->gpu_number);
    return sql_run(store, statement);
}

int64_t account_id(struct store *store, const struct usage_account *account)
{
    const struct usage_account choices[] = {
        *account,
        {account->user, "(other)", account->host, account->gpu_uuid, account->gpu_number,
         account->lock},
        {account->user, "(other)", .gpu_number = PROFILE_NULL},
    };
    const int64_t limits[] = {ACCOUNTS_PER_USER, ACCOUNTS_PER_USER + OTHERS_PER_USER};
    int64_t count = PROFILE_NULL;
    for (size_t i = 0;; i++) {
        int64_t id =
            run_on(store,
                   SQL(store, "SELECT id FROM accounts WHERE user IS ? AND program IS ? AND "
                              "host IS ? AND gpu_uuid IS ? AND lock IS ? AND "
                              "gpu_number IS ?"),
                   &choices[i]);
        if (id != PROFILE_NULL)
            return id;
        if (count == PROFILE_NULL)
            count =
                run_on(store, SQL(store, "SELECT count(*) FROM accounts WHERE user IS ?"), account);
        if (i < 2 && count >= limits[i])
            continue;
        run_on(store,
               SQL(store, "INSERT INTO accounts (user, program, host, gpu_uuid, lock, gpu_number, "
                          "first_ns, last_ns) VALUES (?, ?, ?, ?, ?, ?, 9223372036854775807, 0)"),
               &choices[i]);
        return store->failure ? 0 : sqlite3_last_insert_rowid(store->db);
    }
}

void account_widen(struct store *store, int64_t id, int64_t first_ns, int64_t last_ns)
{
    sql_run(store, SQL(store,
                       "UPDATE accounts SET first_ns = min(first_ns, ?), last_ns = max(last_ns, ?) "
                       "WHERE id = ?",
                       first_ns, last_ns, id));
}

uint64_t lasting_hash(uint64_t hash, const char *text)
{
    const uint64_t prime = UINT64_C(0x100000001b3);
    for (const char *c = text; c && *c; c++)
        hash = (hash ^ (unsigned char)*c) * prime;
    hash = (hash ^ (text ? 0x100 : 0x101)) * prime;
    return hash ^ hash >> 32;
}
