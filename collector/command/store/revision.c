#include "command/store/revision.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"

enum { LOTS = 61, CHEAP_ROWS = 100, LEAST_LOSS_NS = 1000000 };

/* A process rests for so long for each row of a large revision. A young one has few rows. */
#define REST_PER_ROW_NS (SECONDS(1) / 2)
#define YOUTH_NS SECONDS(120)

/* A survey that is held up may take a process for alive so long after it read the record. */
#define LOOK_NS SECONDS(5)
#define HANDOVER_SLACK_NS (SECONDS(1) / 20)

int64_t lot_of(const char *program)
{
    return (int64_t)(lasting_hash(0, program) % LOTS);
}

struct stored_process process_find(struct store *store, int64_t uid, uint64_t key, bool has_record)
{
    struct stored_process process = {.id = PROFILE_NULL};
    sqlite3_stmt *find = SQL(store,
                             "SELECT id, met_ns, max(seen_ns, 0), settled_ns, revisable_ns FROM "
                             "processes WHERE uid = ? AND key = ? AND has_record = ?",
                             uid, stored_key(key), has_record);
    while (sql_next(store, find))
        process =
            (struct stored_process){sql_number(find, 0), sql_number(find, 1), sql_number(find, 2),
                                    sql_number(find, 3), sql_number(find, 4), .only_polls = false};
    return process;
}

struct list tracks_read(struct store *store, struct pool *pool, int64_t process)
{
    struct list tracks = {0};
    sqlite3_stmt *select =
        process == PROFILE_NULL
            ? NULL
            : SQL(store,
                  "SELECT id, name, held_ns, busy_ns, outside_lock_ns, launches, byte_seconds, "
                  "idle_byte_seconds, waited_ns, blocked_others_ns FROM tracks WHERE process = ?",
                  process);
    while (sql_next(store, select)) {
        struct stored_track *track = pool_alloc(pool, sizeof *track);
        *track = (struct stored_track){sql_number(select, 0), sql_number(select, 1),
                                       .cut_epoch_ns = INT64_MAX};
        for (int i = 0; i < AMOUNT_COUNT; i++)
            track->sums.of[i] = sqlite3_column_double(select, 2 + i);
        list_append(pool, &tracks, track);
    }
    return tracks;
}

static bool is_blame(const struct usage_piece *piece)
{
    return piece->blocked_others_ns > 0;
}

static unsigned sort_of(const struct usage_piece *piece)
{
    return (usage_piece_kind(piece) << 1 | (piece->waited_ns > 0)) << 1 | is_blame(piece);
}

int64_t track_name(const struct usage_piece *piece)
{
    const struct usage_account *account = piece->account;
    const char *texts[] = {account->user, account->program, account->host, account->gpu_uuid,
                           account->lock};
    uint64_t hash = (uint64_t)account->gpu_number << 16 ^ sort_of(piece);
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        hash = lasting_hash(hash, texts[i]);
    return stored_key(hash);
}

static void sort_into_tracks(struct pool *pool, struct list *tracks, const struct list *pieces)
{
    struct index by_name = {0};
    for (size_t i = 0; i < tracks->count; i++) {
        struct stored_track *track = tracks->items[i];
        if (!track->is_final)
            index_add(pool, &by_name, (uint64_t)track->name, track);
    }
    struct stored_track *track = NULL;
    const struct usage_piece *last = NULL;
    for (size_t i = 0; i < pieces->count; i++) {
        struct usage_piece *piece = pieces->items[i];
        if (piece->start_epoch_ns < 0 || piece->end_epoch_ns <= piece->start_epoch_ns)
            continue;
        if (!track || piece->account != last->account || sort_of(piece) != sort_of(last)) {
            int64_t name = track_name(piece);
            track = index_find(&by_name, (uint64_t)name, NULL, NULL);
            if (!track) {
                track = pool_alloc(pool, sizeof *track);
                *track = (struct stored_track){PROFILE_NULL, .name = name};
                index_add(pool, &by_name, (uint64_t)name, track);
                list_append(pool, tracks, track);
            }
            track->account = piece->account;
        }
        last = piece;
        list_append(pool, &track->recorded, piece);
    }
}

/*
 * How far sums may differ, and still agree. Each new sample changes all of a process's busy time a
 * little, which is not worth rewriting its past in every round.
 */
enum strictness { EXACT, YOUNG, GROWN, RESTING };

static double slack_of(enum amount figure, double size, enum strictness strictness)
{
    bool is_bytes = figure == AMOUNT_BYTE_SECONDS;
    double rounding = figure == AMOUNT_LAUNCHES ? 0.5 : 1e5 + size * (is_bytes ? 1e-3 : 1e-5);
    if (strictness == EXACT)
        return is_bytes ? 1 + size * 1e-9 : 0.5;
    if (strictness == YOUNG || figure == AMOUNT_WAITED || figure == AMOUNT_BLOCKED_OTHERS)
        return rounding;
    if (strictness == RESTING)
        return rounding + size * 0.02;
    return rounding +
           (is_bytes ? 0 : lesser_of(size * 0.005, figure == AMOUNT_LAUNCHES ? 1e3 : 1e9));
}

/* Idle memory is left out: it is worked out step by step, so its sum changes as steps are joined.
 */
static bool are_close(const struct sums *a, const struct sums *b, enum strictness strictness)
{
    for (enum amount figure = 0; figure < AMOUNT_COUNT; figure++)
        if (figure != AMOUNT_IDLE_BYTE_SECONDS &&
            fabs(a->of[figure] - b->of[figure]) >
                slack_of(figure, greater_of(a->of[figure], b->of[figure]), strictness))
            return false;
    return true;
}

/* The start of the recorded piece that has the instant inside it; else the instant. */
static int64_t edge_before(const struct list *recorded, int64_t epoch_ns)
{
    for (size_t i = 0; i < recorded->count; i++) {
        const struct usage_piece *piece = recorded->items[i];
        if (piece->end_epoch_ns > epoch_ns)
            return lower(piece->start_epoch_ns, epoch_ns);
    }
    return epoch_ns;
}

struct search {
    struct store *store;
    struct pool *pool;
    int64_t seen_ns;
    enum strictness strictness;
};

static struct list rows_of_track(struct store *store, struct pool *pool, int64_t track,
                                 int64_t after_ns, int64_t until_ns)
{
    return rows_read(store, pool,
                     SQL(store,
                         "SELECT " ROW_COLUMNS " FROM pieces INDEXED BY pieces_by_track "
                         "WHERE track = ? AND end_ns > ? AND end_ns <= ?",
                         track, after_ns, until_ns));
}

/* Moves the cut back, and returns whether the track and the record agree before it. */
static bool try_cut(const struct search *search, struct stored_track *track, int64_t cut_ns)
{
    struct list older =
        rows_of_track(search->store, search->pool, track->id, cut_ns, track->cut_epoch_ns);
    for (size_t i = 0; i < older.count; i++)
        list_append(search->pool, &track->old_rows, older.items[i]);
    track->cut_epoch_ns = cut_ns;
    struct sums stored = track->sums, recorded = {0};
    sums_add(&stored, -1, &track->old_rows, cut_ns, INT64_MAX);
    sums_add(&recorded, 1, &track->recorded, 0, cut_ns);
    return are_close(&stored, &recorded, search->strictness);
}

static void find_cut(const struct search *search, struct stored_track *track)
{
    for (int64_t depth_ns = SECONDS(2); track->cut_epoch_ns > 0;
         depth_ns = profile_sum(depth_ns, depth_ns)) {
        int64_t cut_ns = higher(search->seen_ns - depth_ns, 0);
        cut_ns -= cut_ns % window_width_ns(&track->recorded, cut_ns);
        if (cut_ns >= track->cut_epoch_ns)
            continue;
        int64_t edge_ns = edge_before(&track->recorded, cut_ns);
        if (try_cut(search, track, cut_ns) || (edge_ns < cut_ns && try_cut(search, track, edge_ns)))
            return;
    }
}

static void revise_track(const struct search *search, struct stored_track *track)
{
    list_sort(search->pool, &track->recorded, pieces_by_start);
    if (track->id == PROFILE_NULL) {
        track->pieces = track->recorded;
    } else {
        find_cut(search, track);
        list_sort(search->pool, &track->old_rows, pieces_by_start);
        track->pieces = refine(search->pool, &track->old_rows, &track->recorded,
                               track->cut_epoch_ns, search->seen_ns);
    }
    /* Pieces that were dropped for their age are in no row, and in the record's sums. */
    if (track->cut_epoch_ns == 0)
        track->sums = (struct sums){0};
    else
        sums_add(&track->sums, -1, &track->old_rows, 0, INT64_MAX);
    sums_add(&track->sums, 1, &track->pieces, 0, INT64_MAX);
}

/* How much less the record has than the tracks, of the time that they cover. */
static struct sums lost_since_last_look(const struct revision *revision,
                                        const struct usage_record *record)
{
    struct sums lost = {0};
    for (size_t i = 0; i < revision->tracks.count; i++) {
        const struct stored_track *track = revision->tracks.items[i];
        lost.of[AMOUNT_WAITED] += track->sums.of[AMOUNT_WAITED];
        lost.of[AMOUNT_BLOCKED_OTHERS] += track->sums.of[AMOUNT_BLOCKED_OTHERS];
    }
    if (lost.of[AMOUNT_WAITED] > 0 || lost.of[AMOUNT_BLOCKED_OTHERS] > 0) {
        sums_add(&lost, -1, &record->pieces, 0, revision->process.seen_ns);
        sums_add(&lost, -1, &record->settled, 0, revision->process.seen_ns);
    }
    return lost;
}

static struct list without_blame_before(struct pool *pool, const struct list *pieces,
                                        int64_t epoch_ns)
{
    struct list kept = {0};
    for (size_t i = 0; i < pieces->count; i++) {
        struct usage_piece *piece = pieces->items[i];
        if (!is_blame(piece)) {
            list_append(pool, &kept, piece);
        } else if (piece->end_epoch_ns > epoch_ns) {
            struct usage_piece *part = pool_alloc(pool, sizeof *part);
            *part = piece_part(piece, epoch_ns, INT64_MAX);
            if (is_blame(part))
                list_append(pool, &kept, part);
        }
    }
    return kept;
}

static struct stored_track *take_settled_track(struct list *tracks)
{
    for (size_t i = 0; i < tracks->count; i++) {
        struct stored_track *track = tracks->items[i];
        if (track->name == SETTLED_TRACK) {
            tracks->items[i] = tracks->items[--tracks->count];
            return track;
        }
    }
    return NULL;
}

/* Polling that was taken for a wait may prove to be watching. Its settled blame then goes too. */
static void withdraw_blame(struct store *store, struct pool *pool, struct revision *revision,
                           const struct usage_record *record)
{
    struct stored_track *track = revision->settled_track;
    int64_t end_ns = 0;
    for (size_t i = 0; i < record->pieces.count; i++) {
        const struct usage_piece *piece = record->pieces.items[i];
        if (piece->waited_ns > 0 && piece->start_epoch_ns < revision->process.settled_ns)
            end_ns = higher(end_ns, piece->end_epoch_ns);
    }
    track->cut_epoch_ns = profile_sum(end_ns, HANDOVER_SLACK_NS);
    track->old_rows = rows_of_track(store, pool, track->id, track->cut_epoch_ns, INT64_MAX);
}

/*
 * Whether the database knows all that the record does, and more: the service has looked since the
 * survey; or the process was killed, and its record ends at a call before the last look.
 */
static bool has_no_news(const struct revision *revision, const struct usage_record *record)
{
    int64_t behind_ns = revision->process.seen_ns - record->last_epoch_ns;
    if (behind_ns <= 0 || (record->has_ended && record->is_closed))
        return false;
    struct sums more = {0};
    sums_add(&more, 1, &record->pieces, 0, INT64_MAX);
    for (size_t i = 0; i < revision->tracks.count; i++)
        more.of[AMOUNT_LAUNCHES] -=
            ((const struct stored_track *)revision->tracks.items[i])->sums.of[AMOUNT_LAUNCHES];
    return !record->has_ended || behind_ns > LOOK_NS || more.of[AMOUNT_LAUNCHES] < 1;
}

struct revision revision_of(struct store *store, struct pool *pool,
                            const struct usage_record *record)
{
    struct revision revision = {.process = process_find(store, record->uid, record->key, true)};
    struct stored_process *process = &revision.process;
    revision.tracks = tracks_read(store, pool, process->id);
    if (has_no_news(&revision, record))
        return (struct revision){.process = *process};

    struct list pieces = record->pieces;
    revision.settled = record->settled;
    revision.settled_track = take_settled_track(&revision.tracks);
    struct sums lost = lost_since_last_look(&revision, record);
    double withdrawn_ns = greater_of(lost.of[AMOUNT_WAITED], 0);
    if (revision.settled_track && withdrawn_ns > LEAST_LOSS_NS)
        withdraw_blame(store, pool, &revision, record);
    /*
     * Blame has gone from waits that are still there. So the holder's record was deleted, or is one
     * that this reader may not see, or its holds are older than its log. What is stored must stay.
     */
    if (lost.of[AMOUNT_BLOCKED_OTHERS] > withdrawn_ns + LEAST_LOSS_NS) {
        for (size_t i = 0; i < revision.tracks.count; i++) {
            struct stored_track *track = revision.tracks.items[i];
            track->is_final = track->sums.of[AMOUNT_BLOCKED_OTHERS] > 0;
        }
        pieces = without_blame_before(pool, &pieces, process->seen_ns);
        revision.settled = without_blame_before(pool, &record->settled, process->seen_ns);
        process->settled_ns = higher(process->settled_ns, process->seen_ns);
    }
    sort_into_tracks(pool, &revision.tracks, &pieces);

    enum strictness usual = record->has_ended                                           ? EXACT
                            : record->last_epoch_ns - record->start_epoch_ns < YOUTH_NS ? YOUNG
                            : record->last_epoch_ns < process->revisable_ns             ? RESTING
                                                                                        : GROWN;
    size_t most_rows = 0;
    for (size_t i = 0; i < revision.tracks.count; i++) {
        struct stored_track *track = revision.tracks.items[i];
        /* What has moved to another track, or been settled, must all leave this one. */
        bool has_moved =
            !track->account || (record->settled.count && track->sums.of[AMOUNT_BLOCKED_OTHERS] > 0);
        if (!track->is_final)
            revise_track(&(struct search){store, pool, process->seen_ns, has_moved ? EXACT : usual},
                         track);
        most_rows = track->old_rows.count > most_rows ? track->old_rows.count : most_rows;
    }
    if (most_rows > CHEAP_ROWS)
        process->revisable_ns =
            profile_sum(record->last_epoch_ns, (int64_t)most_rows * REST_PER_ROW_NS);
    process->seen_ns = higher(process->seen_ns, record->last_epoch_ns);
    process->settled_ns = higher(process->settled_ns, record->settled_epoch_ns);
    return revision;
}
