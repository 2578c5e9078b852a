/* Keeps the database bounded: pieces are merged as they age, and dropped in the end. */
#include "base/numbers.h"
#include "command/store/revision.h"
#include "command/store/round.h"
#include "command/usage/sweep.h"

/* Of one account in one cell of time. The longest gaps between its pieces stay gaps. */
enum { RUNS_PER_CELL = 3 };

enum { KEYS_PER_LOT = 1000, CROWD_PIECES = 256, ABSENT_PER_USER = 256 };

/* EVERY_GRAIN lists these. */
static const struct grain {
    int64_t width_s;
    int64_t from_age_s;
} grains[] = {{0, 0}, {1, 60}, {60, 3600}, {900, 2 * 86400}};

enum { GRAIN_COUNT = sizeof grains / sizeof *grains };

int64_t age_first_grain_s(const struct store_round *round, const struct usage_piece *piece)
{
    int64_t age_ns = round->clock.round_ns - piece->end_epoch_ns;
    size_t at = piece->end_epoch_ns - piece->start_epoch_ns >= SECONDS(1);
    while (at + 2 < GRAIN_COUNT && age_ns > SECONDS(grains[at + 2].from_age_s))
        at++;
    return grains[at].width_s;
}

/* A piece that is much longer than its cell is merged only with others that are about as long. */
static int length_class(const struct row *row)
{
    int64_t cells = (row->piece.end_epoch_ns - row->piece.start_epoch_ns) / SECONDS(row->grain_s);
    return 63 - __builtin_clzll((uint64_t)cells | 1);
}

static int compare_groups(const struct row *a, const struct row *b)
{
    int order = compare_numbers(a->account, b->account);
    order = order ? order : compare_numbers(a->track, b->track);
    order =
        order ? order : compare_numbers(usage_piece_kind(&a->piece), usage_piece_kind(&b->piece));
    /* A wait that overlaps work in part must not spread that work. */
    order = order ? order : compare_numbers(a->piece.held_ns > 0, b->piece.held_ns > 0);
    return order ? order : compare_numbers(length_class(a), length_class(b));
}

static int by_group_and_start(const void *left, const void *right)
{
    int order = compare_groups(left, right);
    return order ? order : pieces_by_start(left, right);
}

/* Sets `starts` to the places at which the runs after the longest gaps begin; 0 for none. */
static void find_runs(void *const *rows, size_t count, size_t starts[RUNS_PER_CELL - 1])
{
    int64_t gaps_ns[RUNS_PER_CELL - 1] = {0}, end_ns = INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        const struct usage_piece *piece = rows[i];
        size_t shortest = 0;
        for (size_t at = 1; at < RUNS_PER_CELL - 1; at++)
            shortest = gaps_ns[at] < gaps_ns[shortest] ? at : shortest;
        if (piece->start_epoch_ns - end_ns > gaps_ns[shortest]) {
            gaps_ns[shortest] = piece->start_epoch_ns - end_ns;
            starts[shortest] = i;
        }
        end_ns = i ? higher(end_ns, piece->end_epoch_ns) : piece->end_epoch_ns;
    }
}

static void merge_group(struct store *store, struct pool *scratch, void **rows, size_t count)
{
    size_t starts[RUNS_PER_CELL - 1] = {0};
    find_runs(rows, count, starts);
    for (size_t first = 0, end; first < count; first = end) {
        end = count;
        for (size_t i = 0; i < RUNS_PER_CELL - 1; i++)
            end = starts[i] > first && starts[i] < end ? starts[i] : end;
        struct row merged = *(const struct row *)rows[first];
        merged.piece =
            usage_merge(scratch, &(struct list){.items = rows + first, .count = end - first});
        row_insert(store, &merged, &store->round->serial);
    }
}

/* No record revises these. -1 is SETTLED_TRACK. */
#define IS_FINAL "(track IS NULL OR track IN (SELECT id FROM tracks WHERE name = -1))"

/* With a null account, any piece; else that account's final ones. */
#define CHOSEN " AND (?1 IS NULL OR account = ?1 AND " IS_FINAL ")"
#define IN_CELL " FROM pieces WHERE grain_s IN (?2, ?3) AND end_ns > ?4 AND end_ns <= ?5" CHOSEN

/* Merges the pieces that end in a cell, with those that it has already. Returns their number. */
static size_t merge_cell(struct store *store, const struct grain *to, int64_t account,
                         int64_t end_ns)
{
    struct pool *scratch = &store->round->scratch;
    int64_t start_ns = end_ns - SECONDS(to->width_s);
    struct list rows = rows_read(store, scratch,
                                 SQL(store, "SELECT " ROW_COLUMNS IN_CELL, account, to[-1].width_s,
                                     to->width_s, start_ns, end_ns));
    sql_run(store,
            SQL(store, "DELETE" IN_CELL, account, to[-1].width_s, to->width_s, start_ns, end_ns));
    for (size_t i = 0; i < rows.count; i++)
        ((struct row *)rows.items[i])->grain_s = to->width_s;
    list_sort(scratch, &rows, by_group_and_start);
    for (size_t first = 0, end; first < rows.count; first = end) {
        for (end = first + 1; end < rows.count; end++)
            if (compare_groups(rows.items[first], rows.items[end]))
                break;
        merge_group(store, scratch, rows.items + first, end - first);
    }
    round_tidy(store->round);
    return rows.count;
}

static void merge_until(struct store *store, const struct grain *to, int64_t account,
                        int64_t due_ns, int64_t budget)
{
    int64_t width_ns = SECONDS(to->width_s);
    while (budget > 0) {
        int64_t end_ns =
            sql_run(store, SQL(store, "SELECT min(end_ns) FROM pieces WHERE grain_s = ?2" CHOSEN,
                               account, to[-1].width_s));
        if (end_ns <= 0 || end_ns > due_ns - due_ns % width_ns)
            break;
        end_ns += (width_ns - end_ns % width_ns) % width_ns;
        budget -= (int64_t)merge_cell(store, to, account, end_ns) + 1;
    }
}

void age_pieces(struct store *store, int64_t budget)
{
    struct store_round *round = store->round;
    sql_run(store, SQL(store, "DELETE FROM pieces WHERE " EVERY_GRAIN " AND end_ns <= ?",
                       round->oldest_ns));
    round->has_dropped = !store->failure && sqlite3_changes(store->db) > 0;
    for (const struct grain *to = grains + 1; to < grains + GRAIN_COUNT; to++)
        merge_until(store, to, PROFILE_NULL, round->clock.round_ns - SECONDS(to->from_age_s),
                    budget);
}

void age_crowds(struct store *store)
{
    for (int64_t account = 0;
         (account = sql_run(
              store, SQL(store,
                         "SELECT account FROM pieces WHERE grain_s = 0 AND " IS_FINAL
                         " AND account > ? GROUP BY 1 HAVING count(*) > ? ORDER BY 1 LIMIT 1",
                         account, CROWD_PIECES))) != PROFILE_NULL;)
        merge_until(store, grains + 1, account, store->round->clock.round_ns + SECONDS(1),
                    INT64_MAX);
}

void track_end(struct store *store, int64_t track)
{
    sql_run(store, SQL(store, "UPDATE pieces SET track = NULL WHERE track = ?", track));
    sql_run(store, SQL(store, "DELETE FROM tracks WHERE id = ?", track));
}

void process_end(struct store *store, int64_t process)
{
    struct list tracks = tracks_read(store, store->round->pool, process);
    for (size_t i = 0; i < tracks.count; i++)
        track_end(store, ((const struct stored_track *)tracks.items[i])->id);
    sql_run(store, SQL(store, "DELETE FROM processes WHERE id = ?", process));
}

/* The next row's first two numbers, with the statement run anew each time. */
static bool next_pair(struct store *store, sqlite3_stmt *statement, int64_t pair[2])
{
    if (!sql_next(store, statement))
        return false;
    pair[0] = sql_number(statement, 0);
    pair[1] = sql_number(statement, 1);
    sqlite3_reset(statement);
    return true;
}

static void forget_keys(struct store *store, int64_t uid, int64_t lot)
{
    int64_t round_ns = store->round->clock.round_ns;
    int64_t end_s = sql_run(store, SQL(store,
                                       "SELECT end_s FROM folded WHERE uid = ? AND lot = ? "
                                       "ORDER BY end_s DESC LIMIT 1 OFFSET ?",
                                       uid, lot, KEYS_PER_LOT));
    /* A record that the next round finds must not look older than what is forgotten. */
    end_s = lower(end_s, round_ns / SECONDS(1) - 2);
    sql_run(store,
            SQL(store,
                "DELETE FROM folded WHERE uid = ? AND lot = ? AND end_s <= ? AND met_ns <> ?", uid,
                lot, end_s, round_ns));
    sql_run(store, SQL(store,
                       "INSERT INTO forgotten VALUES (?, ?, ?) ON CONFLICT (uid, lot) "
                       "DO UPDATE SET end_s = max(end_s, excluded.end_s)",
                       uid, lot, end_s));
}

static void sweep_keys(struct store *store)
{
    int64_t oldest_ns = store->round->oldest_ns, lot[2] = {-1, -1};
    sql_run(store, SQL(store, "DELETE FROM folded WHERE met_ns < ? AND end_s < ?", oldest_ns,
                       oldest_ns / SECONDS(1)));
    sql_run(store, SQL(store, "DELETE FROM forgotten WHERE end_s < ?", oldest_ns / SECONDS(1)));
    while (next_pair(store,
                     SQL(store,
                         "SELECT uid, lot FROM folded WHERE uid >= ?1 AND (uid > ?1 OR lot > ?2) "
                         "GROUP BY uid, lot HAVING count(*) > ?3 ORDER BY uid, lot",
                         lot[0], lot[1], KEYS_PER_LOT),
                     lot))
        forget_keys(store, lot[0], lot[1]);
    /* Their files are still there, so they are left for the next sweep. */
    store->round->fresh_folded =
        sql_run(store, SQL(store, "SELECT count(*) FROM folded WHERE met_ns = ?",
                           store->round->clock.round_ns));
}

/*
 * A record that was deleted may come back when its process exits, and must then replace its pieces.
 * So its process stays, unless it is too old or its user has too many such.
 */
static void sweep_processes(struct store *store)
{
    const struct store_round *round = store->round;
    int64_t absent_ns = round->clock.round_ns - SECONDS(3600), process[2];
    while (next_pair(store,
                     SQL(store,
                         "SELECT id, uid FROM processes WHERE max(met_ns, seen_ns) < ?1 UNION ALL "
                         "SELECT * FROM (SELECT min(id), uid FROM processes WHERE met_ns < ?2 "
                         "GROUP BY uid HAVING count(*) > ?3)",
                         round->oldest_ns, absent_ns, ABSENT_PER_USER),
                     process)) {
        sql_run(store, SQL(store,
                           "INSERT OR IGNORE INTO folded SELECT uid, key, 0, seen_ns / 1000000000, "
                           "met_ns FROM processes WHERE id = ? AND has_record AND seen_ns >= ?",
                           process[0], round->oldest_ns));
        process_end(store, process[0]);
    }
}

void age_sweep(struct store *store)
{
    sweep_processes(store);
    sweep_keys(store);
    sql_run(store, SQL(store, "DELETE FROM accounts WHERE last_ns <= ?", store->round->oldest_ns));
}
