#include "command/store/write.h"

#include <math.h>

#include "base/numbers.h"
#include "command/store/revision.h"
#include "command/store/round.h"

enum { LEAST_AGING_PIECES = 4000, FOLDED_PER_SWEEP = 250 };

/* The first look at an outsider stands for this long. Looks further apart do not join up. */
#define GLIMPSE_NS (SECONDS(1) / 1000)
#define LONGEST_JOIN_NS SECONDS(25 * 3600)

struct used_account {
    int64_t id;
    int64_t first_ns;
    int64_t last_ns;
};

static void start_transaction(struct store *store)
{
    files_secure(store);
    sql_run(store, SQL(store, "BEGIN IMMEDIATE"));
}

void store_begin(struct store *store, struct pool *pool, struct store_clock clock)
{
    struct store_round *round = store->round = pool_alloc(pool, sizeof *round);
    *round = (struct store_round){pool, .clock = clock,
                                  .oldest_ns = higher(clock.round_ns - clock.keep_ns, 0)};
    store->failure = 0;
    start_transaction(store);
    if (store->failure == SQLITE_BUSY) {
        files_leave_readers(store);
        if (!store->failure)
            start_transaction(store);
    }
    int64_t fresh_pieces = 0;
    sqlite3_stmt *select = SQL(store, "SELECT round_ns, max(serial, 0), max(fresh_pieces, 0), "
                                      "max(fresh_folded, 0) FROM service");
    while (sql_next(store, select)) {
        round->earlier_round_ns = sql_number(select, 0);
        round->serial = sql_number(select, 1);
        fresh_pieces = sql_number(select, 2);
        round->fresh_folded = sql_number(select, 3);
    }
    age_pieces(store, profile_sum(profile_sum(fresh_pieces, fresh_pieces), LEAST_AGING_PIECES));
}

static struct used_account *use_account(struct store *store, const struct usage_account *account)
{
    struct store_round *round = store->round;
    struct used_account *used = index_find(&round->accounts, (uintptr_t)account, NULL, NULL);
    if (used)
        return used;
    used = pool_alloc(round->pool, sizeof *used);
    *used = (struct used_account){account_id(store, account), INT64_MAX, 0};
    index_add(round->pool, &round->accounts, (uintptr_t)account, used);
    list_append(round->pool, &round->used_accounts, used);
    return used;
}

static void add_piece(struct store *store, const struct usage_piece *piece,
                      const struct usage_account *account, int64_t track)
{
    struct store_round *round = store->round;
    round->has_dropped |= piece->start_epoch_ns < round->oldest_ns;
    if (piece->end_epoch_ns <= higher(round->oldest_ns, piece->start_epoch_ns))
        return;
    struct used_account *used = use_account(store, account);
    struct row row = {piece_part(piece, round->oldest_ns, INT64_MAX),
                      age_first_grain_s(round, piece), .account = used->id, .track = track};
    used->first_ns = lower(used->first_ns, row.piece.start_epoch_ns);
    used->last_ns = higher(used->last_ns, row.piece.end_epoch_ns);
    row_insert(store, &row, &round->serial);
    round->fresh_pieces++;
}

static int64_t id_of_saved(struct store *store, int64_t id)
{
    return id != PROFILE_NULL || store->failure ? id : sqlite3_last_insert_rowid(store->db);
}

static void save_track(struct store *store, struct stored_track *track, int64_t process)
{
    sqlite3_stmt *save = SQL(store, "INSERT OR REPLACE INTO tracks VALUES (?,?,?,?,?,?,?,?,?,?,?)",
                             track->id, process, track->name);
    for (int i = 0; save && i < AMOUNT_COUNT; i++)
        sqlite3_bind_double(save, 4 + i, track->sums.of[i]);
    sql_run(store, save);
    track->id = id_of_saved(store, track->id);
}

static void save_process(struct store *store, struct stored_process *process, int64_t uid,
                         uint64_t key, bool has_record, uint64_t process_key)
{
    sql_run(store, SQL(store, "INSERT OR REPLACE INTO processes VALUES (?,?,?,?,?,?,?,?,?,?)",
                       process->id, uid, stored_key(key), has_record, stored_key(process_key),
                       store->round->clock.round_ns, process->seen_ns, process->settled_ns,
                       process->revisable_ns, process->only_polls));
    process->id = id_of_saved(store, process->id);
}

/* `process` is null if the track is to end. Rows that need no change are not written. */
static void apply(struct store *store, struct pool *scratch, struct stored_track *track,
                  int64_t process)
{
    struct index old = {0}, kept = {0};
    if (!track->account)
        track->pieces = (struct list){0};
    if (process != PROFILE_NULL && track->account)
        save_track(store, track, process);
    for (size_t i = 0; i < track->old_rows.count; i++)
        index_add(scratch, &old, (uintptr_t)track->old_rows.items[i], track);
    for (size_t i = 0; i < track->pieces.count; i++) {
        if (index_find(&old, (uintptr_t)track->pieces.items[i], NULL, NULL))
            index_add(scratch, &kept, (uintptr_t)track->pieces.items[i], track);
        else
            add_piece(store, track->pieces.items[i], track->account,
                      process == PROFILE_NULL ? PROFILE_NULL : track->id);
    }
    for (size_t i = 0; i < track->old_rows.count; i++)
        if (!index_find(&kept, (uintptr_t)track->old_rows.items[i], NULL, NULL))
            row_delete(store, track->old_rows.items[i]);
    if (!track->account)
        track_end(store, track->id);
}

/* While its record was away, NVML stood in for it. */
static void displace_outsider(struct store *store, const struct usage_record *record)
{
    int64_t outsider = process_find(store, record->uid, record->process_key, false).id;
    if (outsider != PROFILE_NULL)
        sql_run(store, SQL(store,
                           "DELETE FROM pieces WHERE track IN (SELECT id FROM tracks WHERE "
                           "process = ?) AND end_ns > ? AND start_ns < ?",
                           outsider, record->start_epoch_ns, record->last_epoch_ns));
}

static void settle(struct store *store, const struct revision *revision, bool has_ended)
{
    struct stored_track fresh = {PROFILE_NULL, .name = SETTLED_TRACK};
    struct stored_track *track = revision->settled_track ? revision->settled_track : &fresh;
    for (size_t i = 0; i < track->old_rows.count; i++)
        row_delete(store, track->old_rows.items[i]);
    if (track == &fresh && revision->settled.count && !has_ended)
        save_track(store, track, revision->process.id);
    for (size_t i = 0; i < revision->settled.count; i++) {
        const struct usage_piece *piece = revision->settled.items[i];
        add_piece(store, piece, piece->account, track->id);
    }
}

void store_put(struct store *store, const struct usage_record *record, bool only_polls)
{
    struct store_round *round = store->round;
    struct pool *scratch = &round->scratch;
    struct revision revision = revision_of(store, scratch, record);
    revision.process.only_polls = only_polls;
    displace_outsider(store, record);
    if (!record->has_ended)
        save_process(store, &revision.process, record->uid, record->key, true, record->process_key);
    for (size_t i = 0; i < revision.tracks.count; i++)
        apply(store, scratch, revision.tracks.items[i],
              record->has_ended ? PROFILE_NULL : revision.process.id);
    settle(store, &revision, record->has_ended);
    if (record->has_ended) {
        if (revision.process.id != PROFILE_NULL)
            process_end(store, revision.process.id);
        sql_run(store, SQL(store, "INSERT OR REPLACE INTO folded VALUES (?, ?, ?, ?, ?)",
                           record->uid, stored_key(record->key), lot_of(record->program),
                           revision.process.seen_ns / SECONDS(1), round->clock.round_ns));
        round->fresh_folded++;
    }
    round_tidy(round);
}

bool store_meet_again(struct store *store, const struct usage_record *record)
{
    const struct store_round *round = store->round;
    sql_run(store, SQL(store,
                       "UPDATE folded SET met_ns = ?1 WHERE uid = ?2 AND key = ?3 AND "
                       "(met_ns = ?1 OR met_ns >= ?4)",
                       round->clock.round_ns, record->uid, stored_key(record->key),
                       round->earlier_round_ns));
    return !store->failure && sqlite3_changes(store->db) > 0;
}

/* The look before this one, if the track had memory then; else null. */
static int64_t look_before(struct store *store, const struct stored_track *track,
                           const struct stored_process *process)
{
    int64_t end_ns = sql_run(store, SQL(store,
                                        "SELECT max(end_ns) FROM pieces INDEXED BY pieces_by_track "
                                        "WHERE track = ?",
                                        track->id));
    return end_ns >= process->settled_ns ? end_ns : PROFILE_NULL;
}

int64_t store_put_outsider(struct store *store, const struct survey_outsider *outsider,
                           int64_t epoch_ns)
{
    struct store_round *round = store->round;
    struct usage_account *account = pool_alloc(round->pool, sizeof *account);
    *account = (struct usage_account){outsider->user,     outsider->program,    outsider->host,
                                      outsider->gpu_uuid, outsider->gpu_number, NULL};
    struct usage_piece piece = {account,
                                .busy_ns = PROFILE_NULL,
                                .outside_lock_ns = PROFILE_NULL,
                                .launches = PROFILE_NULL,
                                .peak_bytes = outsider->bytes,
                                .idle_byte_seconds = NAN,
                                .waited_ns = PROFILE_NULL};
    int64_t uid = higher(outsider->uid, -1);
    struct stored_process process = process_find(store, uid, outsider->key, false);
    if (process.seen_ns != epoch_ns)
        process.settled_ns = process.seen_ns;
    process.seen_ns = epoch_ns;
    save_process(store, &process, uid, outsider->key, false, outsider->key);

    struct list tracks = tracks_read(store, round->pool, process.id);
    struct stored_track *track = &(struct stored_track){
        PROFILE_NULL, .name = stored_key(lasting_hash(0, outsider->gpu_uuid))};
    for (size_t i = 0; i < tracks.count; i++)
        if (((struct stored_track *)tracks.items[i])->name == track->name)
            track = tracks.items[i];
    int64_t before_ns = look_before(store, track, &process);
    piece.start_epoch_ns =
        before_ns > epoch_ns - LONGEST_JOIN_NS ? before_ns : epoch_ns - GLIMPSE_NS;
    piece.end_epoch_ns = epoch_ns;
    piece.held_ns = higher(epoch_ns - piece.start_epoch_ns, 0);
    piece.byte_seconds =
        outsider->bytes < 0 ? NAN : (double)outsider->bytes * (double)piece.held_ns / 1e9;
    track->sums.of[AMOUNT_HELD] += (double)piece.held_ns;
    save_track(store, track, process.id);
    add_piece(store, &piece, account, track->id);
    return (int64_t)lesser_of(track->sums.of[AMOUNT_HELD], 0x1p62);
}

/* One that stands in for a deleted record stays, so that the record can still displace it. */
static void end_outsiders(struct store *store)
{
    int64_t round_ns = store->round->clock.round_ns;
    for (int64_t id = 0; id != PROFILE_NULL;) {
        id = sql_run(store, SQL(store,
                                "SELECT min(id) FROM processes WHERE id > ? AND NOT has_record AND "
                                "met_ns <> ?2 AND key NOT IN (SELECT process_key FROM processes "
                                "WHERE has_record AND met_ns <> ?2)",
                                id, round_ns));
        if (id != PROFILE_NULL)
            process_end(store, id);
    }
}

static void withdraw_monitors(struct store *store)
{
    for (int64_t id;
         (id = sql_run(store,
                       SQL(store, "SELECT min(id) FROM processes WHERE only_polls AND met_ns <> ?",
                           store->round->clock.round_ns))) != PROFILE_NULL;) {
        sql_run(store,
                SQL(store,
                    "DELETE FROM pieces WHERE track IN (SELECT id FROM tracks WHERE process = ?)",
                    id));
        process_end(store, id);
    }
}

static void widen_accounts(struct store *store)
{
    struct store_round *round = store->round;
    for (size_t i = 0; i < round->used_accounts.count; i++) {
        const struct used_account *used = round->used_accounts.items[i];
        account_widen(store, used->id, used->first_ns, used->last_ns);
    }
    round->used_accounts = (struct list){0};
    round->accounts = (struct index){0};
}

void store_end_round(struct store *store, bool saw_all_outsiders)
{
    struct store_round *round = store->round;
    int64_t round_ns = round->clock.round_ns;
    withdraw_monitors(store);
    if (saw_all_outsiders)
        end_outsiders(store);
    int64_t swept_ns = sql_run(store, SQL(store, "SELECT swept_ns FROM service"));
    if (round->fresh_folded > FOLDED_PER_SWEEP || swept_ns > round_ns ||
        swept_ns < round_ns - lower(SECONDS(3600), round->clock.keep_ns / 4)) {
        widen_accounts(store);
        age_sweep(store);
        sql_run(store, SQL(store, "UPDATE service SET swept_ns = ?", round_ns));
    }
    sql_run(store, SQL(store, "UPDATE service SET round_ns = ?, every_ns = ?", round_ns,
                       round->clock.every_ns));
}

/*
 * Every transaction writes, and so syncs the log. That also covers a commit which a killed service
 * had written but not synced, and on whose word records are now removed.
 */
bool store_commit(struct store *store)
{
    struct store_round *round = store->round;
    widen_accounts(store);
    age_crowds(store);
    sql_run(store, SQL(store, "UPDATE service SET serial = ?, fresh_pieces = ?, fresh_folded = ?",
                       round->serial + 1, round->fresh_pieces, round->fresh_folded));
    if (round->has_dropped)
        sql_run(store,
                SQL(store, "UPDATE service SET dropped_ns = max(dropped_ns, ?)", round->oldest_ns));
    sql_run(store, SQL(store, "COMMIT"));
    pool_free(&round->scratch);
    store->round = NULL;
    if (!store->failure)
        files_secure(store);
    /* Another database may have taken the place of the one that has the commit. */
    if (!store->failure &&
        sql_run(store, SQL(store, "SELECT serial FROM service")) != round->serial + 1)
        database_fail(store, SQLITE_IOERR, "was replaced while the service wrote it");
    if (!store->failure)
        files_checkpoint(store);
    if (!store->failure)
        return true;
    database_roll_back(store);
    if (store->failure == SQLITE_CORRUPT)
        database_disconnect(store);
    return database_tell(store);
}
