#include "command/store/read.h"

#include <string.h>

#include "base/numbers.h"
#include "command/os/say.h"
#include "command/store/revision.h"

enum { WAL_HEADER_BYTES = 32, TRIES = 3 };

/* The rows of a track that a record's pieces stand in for. */
struct replaced {
    int64_t from_ns;
    int64_t until_ns;
};

static void look_at_files(const struct store *store, struct stat files[FILE_COUNT])
{
    for (size_t i = 0; i < FILE_COUNT; i++)
        if (lstat(store->paths[i], &files[i]) != 0)
            files[i] = (struct stat){0};
}

static bool is_usable(const struct stat *file, const struct stat *folder)
{
    return S_ISREG(file->st_mode) && is_trusted_owner(file, folder) && !(file->st_mode & S_IWOTH);
}

/*
 * A reader makes and writes no file. If the log is absent or another user's, it holds nothing of
 * ours, and the database is read alone. So it is if a killed service left only the log's header,
 * on which a reader that may not write would spin.
 */
static bool reads_log(const struct store *store, const struct stat *folder)
{
    const struct stat *files = store->files;
    if (!is_usable(&files[FILE_WAL], folder) ||
        (files[FILE_WAL].st_size == WAL_HEADER_BYTES && !is_index_kept(store->paths[FILE_SHM])))
        return false;
    return files[FILE_WAL].st_size > 0 ||
           (is_usable(&files[FILE_SHM], folder) && files[FILE_JOURNAL].st_size == 0);
}

static void begin(struct store *store, const struct stat *folder)
{
    store->is_unlocked = !reads_log(store, folder);
    if (!store->is_unlocked &&
        (!is_usable(&store->files[FILE_SHM], folder) || store->files[FILE_JOURNAL].st_size > 0)) {
        database_fail(store, SQLITE_CANTOPEN,
                      "lacks its own -shm or -journal file; 'gpuprof watch --once' mends that");
        return;
    }
    if (!database_connect(store, SQLITE_OPEN_READONLY,
                          store->is_unlocked ? "immutable=1" : "readonly_shm=1"))
        return;
    sql_run(store, SQL(store, "BEGIN"));
    sql_run(store, SQL(store, "SELECT serial FROM service"));
}

/* Whether the service has put new files in the place of those that were looked at. */
static bool were_files_replaced(const struct store *store)
{
    struct stat now[FILE_COUNT];
    look_at_files(store, now);
    for (size_t i = 0; i < FILE_COUNT; i++)
        if (!is_same_inode(&now[i], &store->files[i]))
            return true;
    return false;
}

bool store_open_to_read(struct store **opened, const char *path)
{
    struct store *store = store_new(path);
    const struct stat *file = &store->files[FILE_MAIN];
    struct stat folder = {0};
    stat(path, &folder);
    for (unsigned tries = 1;; tries++) {
        look_at_files(store, store->files);
        if (!is_usable(file, &folder) || file->st_size == 0)
            break;
        begin(store, &folder);
        bool is_steady = !were_files_replaced(store);
        if (tries == TRIES && !is_steady)
            database_fail(store, SQLITE_BUSY, "keeps being replaced; try again");
        if (tries == TRIES || (is_steady && (!store->failure || store->failure == SQLITE_CORRUPT)))
            break;
        database_disconnect(store);
        store->failure = 0;
    }
    if (file->st_mode && !is_usable(file, &folder))
        say("%s is left out: %s", store->paths[FILE_MAIN],
            !S_ISREG(file->st_mode)   ? "it is not a regular file"
            : file->st_mode & S_IWOTH ? "anybody may write it"
                                      : "it belongs neither to the folder's owner, root nor you");
    bool is_fine = !store->failure || database_tell(store);
    *opened = is_fine && store->db ? store : NULL;
    if (!*opened)
        store_close(store);
    return is_fine;
}

static bool is_folded(struct store *store, int64_t uid, uint64_t key)
{
    return sql_run(store, SQL(store, "SELECT 1 FROM folded WHERE uid = ? AND key = ?", uid,
                              stored_key(key))) == 1;
}

enum store_memory store_recall(struct store *store, struct usage_record *record)
{
    if (is_folded(store, record->uid, record->key) ||
        (record->uid == 0 && is_folded(store, record->stated_uid, record->stated_key)))
        return STORE_FOLDED;
    struct stored_process process = process_find(store, record->uid, record->key, true);
    if (process.id != PROFILE_NULL) {
        record->settled_epoch_ns = process.settled_ns;
        return STORE_LIVING;
    }
    int64_t end_s =
        sql_run(store, SQL(store, "SELECT end_s FROM forgotten WHERE uid = ? AND lot = ?",
                           record->uid, lot_of(record->program)));
    return record->last_epoch_ns / SECONDS(1) <= end_s ? STORE_FORGOTTEN : STORE_NEW;
}

static void replace(struct pool *pool, struct index *replaced, int64_t track, int64_t from_ns,
                    int64_t until_ns)
{
    struct replaced *range = pool_alloc(pool, sizeof *range);
    *range = (struct replaced){from_ns, until_ns};
    index_add(pool, replaced, (uint64_t)track, range);
}

static void lay_over(struct store *store, struct pool *pool, struct usage_record *record,
                     struct index *replaced)
{
    struct stored_process outsider = process_find(store, record->uid, record->process_key, false);
    struct list tracks = tracks_read(store, pool, outsider.id);
    for (size_t i = 0; i < tracks.count; i++)
        replace(pool, replaced, ((const struct stored_track *)tracks.items[i])->id,
                record->start_epoch_ns, record->last_epoch_ns);
    if (process_find(store, record->uid, record->key, true).id == PROFILE_NULL)
        return;
    struct revision revision = revision_of(store, pool, record);
    record->pieces = (struct list){0};
    record->settled = revision.settled;
    if (revision.settled_track)
        replace(pool, replaced, revision.settled_track->id, revision.settled_track->cut_epoch_ns,
                INT64_MAX);
    for (size_t i = 0; i < revision.tracks.count; i++) {
        const struct stored_track *track = revision.tracks.items[i];
        if (track->id != PROFILE_NULL)
            replace(pool, replaced, track->id, track->cut_epoch_ns, INT64_MAX);
        for (size_t at = 0; track->account && at < track->pieces.count; at++) {
            struct usage_piece *piece = track->pieces.items[at];
            piece->account = track->account;
            list_append(pool, &record->pieces, piece);
        }
    }
}

static void append(struct pool *pool, struct list *pieces, const struct usage_piece *piece)
{
    list_append(pool, pieces, memcpy(pool_alloc(pool, sizeof *piece), piece, sizeof *piece));
}

static struct index read_accounts(struct store *store, struct pool *pool, struct list *pieces)
{
    struct index accounts = {0};
    sqlite3_stmt *select = SQL(store, "SELECT user, program, host, gpu_uuid, lock, gpu_number, id, "
                                      "max(first_ns, 0), last_ns FROM accounts");
    while (sql_next(store, select)) {
        const char *texts[5];
        for (int i = 0; i < 5; i++)
            texts[i] = pool_text(pool, (const char *)sqlite3_column_text(select, i));
        struct usage_account *account = pool_alloc(pool, sizeof *account);
        *account = (struct usage_account){
            texts[0], texts[1], texts[2], texts[3], sql_number(select, 5), texts[4]};
        index_add(pool, &accounts, (uint64_t)sql_number(select, 6), account);
        struct usage_piece life = {account, sqlite3_column_int64(select, 7),
                                   .end_epoch_ns = sql_number(select, 8)};
        if (account->lock && life.end_epoch_ns > life.start_epoch_ns)
            append(pool, pieces, &life);
    }
    return accounts;
}

/* With no lock to hold the service off, only the file's time shows that it wrote meanwhile. */
static bool was_overwritten(const struct store *store)
{
    struct stat now, then = store->files[FILE_MAIN];
    return store->is_unlocked && lstat(store->paths[FILE_MAIN], &now) == 0 &&
           is_same_inode(&now, &then) && !is_unchanged(&now, &then);
}

bool store_read(struct store *store, struct pool *pool, const struct list *records,
                int64_t since_epoch_ns, int64_t until_epoch_ns, struct usage_stored *out)
{
    struct index replaced = {0};
    for (size_t i = 0; i < records->count; i++)
        lay_over(store, pool, records->items[i], &replaced);
    struct index accounts = read_accounts(store, pool, &out->pieces);
    sqlite3_stmt *select = SQL(store,
                               "SELECT " ROW_COLUMNS " FROM pieces WHERE " EVERY_GRAIN
                               " AND end_ns > ? AND start_ns < ?",
                               higher(since_epoch_ns, 0), until_epoch_ns);
    for (struct row row; row_next(store, select, &row);) {
        const struct replaced *range = index_find(&replaced, (uint64_t)row.track, NULL, NULL);
        row.piece.account = index_find(&accounts, (uint64_t)row.account, NULL, NULL);
        if (!row.piece.account)
            database_fail(store, SQLITE_CORRUPT,
                          "is corrupt (a piece has no account); restore it, or move it away");
        else if (!range || row.piece.end_epoch_ns <= range->from_ns ||
                 row.piece.start_epoch_ns >= range->until_ns)
            append(pool, &out->pieces, &row.piece);
    }
    select = SQL(store, "SELECT round_ns, every_ns, dropped_ns FROM service");
    while (sql_next(store, select)) {
        out->round_epoch_ns = sql_number(select, 0);
        out->every_ns = sql_number(select, 1);
        out->dropped_epoch_ns = higher(out->dropped_epoch_ns, sql_number(select, 2));
    }
    if (was_overwritten(store)) {
        store->failure = 0;
        database_fail(store, SQLITE_BUSY, "changed while it was read; try again");
    }
    return !store->failure || database_tell(store);
}
