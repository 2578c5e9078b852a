/* The database in virtual time: days of rounds, against processes whose every second is known. */
#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "command/os/folders.h"
#include "command/os/printf.h"
#include "command/store/refine.h"
#include "command/store/write.h"
#include "command/usage/sweep.h"

#define START_NS SECONDS(1800000000)
#define AT(second) (START_NS + SECONDS(second))

enum { HOUR = 3600, DAY = 24 * HOUR, GIB = 1 << 30 };

static struct pool pool, round_pool;
static char *folder;
static struct store *store;
static int64_t keep_s = 90 * DAY;
static unsigned seed = 1;

static const struct usage_account server = {"ann", "serve.py", "node1", "GPU-0", 0, NULL};
static const struct usage_account holder = {"bob", "train.py", "node1", "GPU-0", 0, NULL};

static void set_up(void)
{
    /* Each round syncs, which is slow on a disk. */
    folder = pool_printf(&pool, "%s/gpuprof-store-XXXXXX",
                         access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");
    cr_assert(mkdtemp(folder));
    store = store_new(folder);
    cr_assert_eq(store_claim(store), STORE_CLAIMED);
}

static void tear_down(void)
{
    store_close(store);
    remove_folder(pool_printf(&pool, "%s/.watch", folder));
    remove_folder(folder);
}

TestSuite(store, .init = set_up, .fini = tear_down);

static int64_t draw(int64_t below)
{
    return rand_r(&seed) % below;
}

static void begin(int64_t now_ns)
{
    store_begin(store, &round_pool, (struct store_clock){now_ns, SECONDS(15), SECONDS(keep_s)});
}

static void finish(void)
{
    store_end_round(store, true);
    cr_assert(store_commit(store));
    pool_free(&round_pool);
}

static void round_with(int64_t now_ns, struct usage_record *record)
{
    begin(now_ns);
    if (record && store_recall(store, record) < STORE_FOLDED)
        store_put(store, record, false);
    finish();
}

static int64_t rows_in(const char *count_sql)
{
    return sql_run(store, database_statement(store, count_sql, NULL, 0));
}

/* What `gpuprof usage` would add up, with `record` in the folder if it is not NULL. */
static struct usage_sum usage_of(int64_t from_ns, int64_t until_ns, const struct usage_record *in)
{
    struct pool scratch = {0};
    struct store *reader;
    struct usage_stored stored = {0};
    struct usage_record record = in ? *in : (struct usage_record){0};
    struct list records = {0};
    cr_assert(store_open_to_read(&reader, folder) && reader);
    if (in && store_recall(reader, &record) < STORE_FOLDED)
        list_append(&scratch, &records, &record);
    cr_assert(store_read(reader, &scratch, &records, from_ns, until_ns, &stored));
    store_close(reader);
    for (size_t i = 0; records.count && i < record.pieces.count; i++)
        list_append(&scratch, &stored.pieces, record.pieces.items[i]);
    for (size_t i = 0; records.count && i < record.settled.count; i++)
        list_append(&scratch, &stored.pieces, record.settled.items[i]);
    struct usage_grouping all = {pool_array(&scratch, stored.pieces.count + 1, sizeof *all.places),
                                 1, 1, (int64_t[]){from_ns, until_ns}, .step_count = 1};
    usage_sweep(&scratch, &stored.pieces, &all, 1);
    struct usage_sum sum = {0};
    if (all.rows.count)
        sum = ((const struct usage_row *)all.rows.items[0])->sum;
    pool_free(&scratch);
    return sum;
}

static struct usage_sum usage_in_all(const struct usage_record *record)
{
    return usage_of(0, AT(1000 * DAY), record);
}

static void add(struct pool *into, struct list *pieces, struct usage_piece piece)
{
    list_append(into, pieces, memcpy(pool_alloc(into, sizeof piece), &piece, sizeof piece));
}

static struct usage_piece work(const struct usage_account *account, int64_t from_ns,
                               int64_t until_ns, int64_t busy_ns, int64_t launches)
{
    int64_t held_ns = until_ns - from_ns;
    return (struct usage_piece){account,
                                from_ns,
                                until_ns,
                                held_ns,
                                busy_ns,
                                busy_ns,
                                launches,
                                GIB,
                                GIB * (double)held_ns / 1e9,
                                .idle_byte_seconds = GIB * (double)(held_ns - busy_ns) / 1e9};
}

/* A process, by the second. */
struct life {
    int64_t *busy_ns;
    int64_t *launches;
};

static struct life life_of(int64_t seconds)
{
    struct life life = {pool_array(&pool, (size_t)seconds, sizeof(int64_t)),
                        pool_array(&pool, (size_t)seconds, sizeof(int64_t))};
    for (int64_t i = 0; i < seconds; i++) {
        life.busy_ns[i] = draw(2) * draw(500) * 1000000;
        life.launches[i] = life.busy_ns[i] ? draw(1000) : 0;
    }
    return life;
}

static int64_t sum_of(const int64_t *by_second, int64_t from_s, int64_t until_s)
{
    int64_t sum = 0;
    while (from_s < until_s)
        sum += by_second[from_s++];
    return sum;
}

/* Its record, which grows coarse with age as a history does. */
static struct usage_record record_at(struct pool *into, const struct life *life, int64_t now_s)
{
    struct usage_record record = {7, 1000, .program = server.program, .start_epoch_ns = AT(0),
                                  .last_epoch_ns = AT(now_s)};
    for (int64_t s = 0, width; s < now_s; s += width) {
        width = now_s - s > 2 * HOUR && s % 900 == 0 ? 900
                : now_s - s > 360 && s % 60 == 0     ? 60
                                                     : 1;
        add(into, &record.pieces,
            work(&server, AT(s), AT(s + width), sum_of(life->busy_ns, s, s + width),
                 sum_of(life->launches, s, s + width)));
        /* A step is cut where another figure changed, and then only looks finer. */
        if (width > 1) {
            struct usage_piece *step = record.pieces.items[record.pieces.count - 1];
            add(into, &record.pieces, piece_part(step, AT(s + 1), INT64_MAX));
            *step = piece_part(step, 0, AT(s + 1));
        }
    }
    return record;
}

static void assert_is_life(struct usage_sum sum, const struct life *life, int64_t from_s,
                           int64_t until_s, int64_t slack_ns)
{
    cr_assert_eq(sum.launches, sum_of(life->launches, from_s, until_s));
    cr_assert_leq(llabs(sum.busy_ns - sum_of(life->busy_ns, from_s, until_s)), slack_ns);
    cr_assert_leq(llabs(sum.held_ns - SECONDS(until_s - from_s)), slack_ns);
}

Test(store, a_server_keeps_finer_steps_than_its_record_and_a_round_writes_little)
{
    enum { END_S = 3 * HOUR, EVERY_S = 30 };
    struct life life = life_of(END_S);
    for (int64_t s = EVERY_S; s <= END_S; s += EVERY_S) {
        struct usage_record record = record_at(&round_pool, &life, s);
        round_with(AT(s), &record);
    }
    /* A second is written, then merged into its minute. */
    cr_assert_lt(sqlite3_total_changes(store->db), 3 * END_S);
    struct usage_record record = record_at(&pool, &life, END_S);
    for (int i = 0; i < 20; i++) {
        int64_t s = END_S - 600 - draw(2400), minute_s = 60 * draw(50);
        assert_is_life(usage_of(AT(s), AT(s + 2), i % 2 ? &record : NULL), &life, s, s + 2, 10);
        assert_is_life(usage_of(AT(minute_s), AT(minute_s + 60), i % 2 ? &record : NULL), &life,
                       minute_s, minute_s + 60, 10);
    }
}

Test(store, an_estimate_that_drifts_rewrites_little_and_keeps_the_shape)
{
    enum { END_S = HOUR / 2, EVERY_S = 15 };
    struct life life = life_of(END_S);
    for (int64_t s = EVERY_S; s <= END_S; s += EVERY_S) {
        int64_t per_mille = draw(5) - 1;
        for (int64_t at = 0; at < s; at++)
            life.busy_ns[at] += life.busy_ns[at] * per_mille / 1000;
        struct usage_record record = record_at(&round_pool, &life, s);
        record.has_ended = s == END_S;
        round_with(AT(s), &record);
    }
    cr_assert_lt(rows_in("SELECT serial FROM service"), 8 * END_S);
    assert_is_life(usage_in_all(NULL), &life, 0, END_S, 1000);
    for (int64_t s = 0; s < END_S; s += 37)
        assert_is_life(usage_of(AT(s), AT(s + 1), NULL), &life, s, s + 1, life.busy_ns[s] / 20);
}

Test(store, late_news_arrives_whatever_its_age_and_however_rare_the_rounds)
{
    enum { END_S = 3 * DAY };
    struct life life = life_of(END_S);
    for (int64_t s = 1; s < END_S; s += 1 + draw(draw(4) ? 40 : 5 * HOUR)) {
        int64_t until_s = s - draw(draw(2) ? lower(s, 100) : s), percent = 50 + draw(100);
        for (int64_t at = higher(until_s - draw(1000), 0); at < until_s; at++)
            life.busy_ns[at] = lower(life.busy_ns[at] * percent / 100 + 1000, SECONDS(1));
        struct usage_record record = record_at(&round_pool, &life, s);
        if (draw(4) == 0)
            assert_is_life(usage_in_all(&record), &life, 0, s,
                           200000 + sum_of(life.busy_ns, 0, s) / 49);
        round_with(AT(s), &record);
    }
    struct usage_record record = record_at(&pool, &life, END_S);
    record.has_ended = true;
    assert_is_life(usage_in_all(&record), &life, 0, END_S, 1000);
    round_with(AT(END_S), &record);
    assert_is_life(usage_in_all(NULL), &life, 0, END_S, 1000);
    assert_is_life(usage_in_all(&record), &life, 0, END_S, 1000);
    cr_assert_eq(rows_in("SELECT count(track) FROM pieces"), 0);
    cr_assert_eq(rows_in("SELECT count(*) FROM pieces WHERE busy_ns > end_ns - start_ns"), 0);
}

Test(store, a_killed_process_lasts_until_it_was_last_seen)
{
    struct usage_record record = {7, 1000, .program = "a", .last_epoch_ns = AT(100)};
    add(&pool, &record.pieces, work(&server, AT(0), AT(100), SECONDS(5), 40));
    round_with(AT(100), &record);
    record = (struct usage_record){7, 1000, .last_epoch_ns = AT(10), .has_ended = true};
    add(&pool, &record.pieces, work(&server, AT(0), AT(10), SECONDS(5), 40));
    cr_assert_eq(usage_in_all(&record).held_ns, SECONDS(100));
    round_with(AT(200), &record);
    cr_assert_eq(usage_in_all(&record).held_ns, SECONDS(100));
    cr_assert_eq(usage_in_all(NULL).launches, 40);
    cr_assert_eq(rows_in("SELECT count(*) FROM processes"), 0);
}

Test(store, a_look_that_was_held_up_hides_no_work)
{
    for (int64_t is_closed = 0; is_closed < 2; is_closed++) {
        struct usage_record record = {2 * (uint64_t)is_closed, 1000, .last_epoch_ns = AT(11)};
        add(&pool, &record.pieces, work(&server, AT(0), AT(11), SECONDS(5), 40));
        round_with(AT(11), &record);
        record = (struct usage_record){record.key, 1000, .last_epoch_ns = AT(10), .has_ended = true,
                                       .is_closed = is_closed};
        add(&pool, &record.pieces, work(&server, AT(0), AT(10), SECONDS(5), 41 - is_closed));
        round_with(AT(12), &record);
    }
    cr_assert_eq(usage_in_all(NULL).launches, 81);
    cr_assert_eq(usage_in_all(NULL).held_ns, SECONDS(10));
}

static struct usage_record waiter_at(int64_t waited_s, int64_t blame_from_s, int64_t now_s)
{
    struct usage_record record = {7, 1000, .program = "a", .last_epoch_ns = AT(now_s)};
    if (waited_s)
        add(&pool, &record.pieces,
            (struct usage_piece){&server, AT(0), AT(waited_s), .waited_ns = SECONDS(waited_s)});
    if (blame_from_s < waited_s)
        add(&pool, &record.pieces,
            (struct usage_piece){&holder, AT(blame_from_s), AT(waited_s),
                                 .blocked_others_ns = SECONDS(waited_s - blame_from_s)});
    return record;
}

Test(store, blame_goes_with_the_wait_but_not_with_the_holders_record)
{
    struct usage_record record = waiter_at(10, 0, 10);
    round_with(AT(10), &record);
    record = waiter_at(0, 0, 15);
    round_with(AT(15), &record);
    cr_assert_eq(usage_in_all(NULL).blocked_others_ns, 0);

    record = waiter_at(20, 0, 20);
    round_with(AT(20), &record);
    record = waiter_at(30, 25, 30);
    cr_assert_eq(usage_in_all(&record).blocked_others_ns, SECONDS(25));
    round_with(AT(30), &record);
    cr_assert_eq(usage_in_all(NULL).blocked_others_ns, SECONDS(25));
    cr_assert_eq(usage_in_all(NULL).waited_ns, SECONDS(30));
}

Test(store, settled_blame_goes_when_polling_proves_to_be_watching)
{
    for (int has_vanished = 0; has_vanished < 2; has_vanished++) {
        int64_t s = 100 * has_vanished;
        struct usage_record record = waiter_at(s + 10, s + 10, s + 10);
        add(&pool, &record.settled,
            (struct usage_piece){&holder, AT(s), AT(s + 10), .blocked_others_ns = SECONDS(10)});
        record.settled_epoch_ns = AT(s + 10);
        begin(AT(s + 10));
        store_put(store, &record, true);
        finish();
        cr_assert_eq(usage_in_all(NULL).blocked_others_ns, SECONDS(10));
        record = waiter_at(0, 0, s + 20);
        cr_assert(has_vanished || usage_in_all(&record).blocked_others_ns == 0);
        round_with(AT(s + 20), has_vanished ? NULL : &record);
        cr_assert_eq(rows_in("SELECT count(*) FROM pieces"), 0);
    }
}

static struct usage_record job(uint64_t key, const struct usage_account *account, int64_t from_ns,
                               int64_t length_ns)
{
    struct usage_record record = {
        key, 1000, 0, account->program, from_ns, from_ns + length_ns, .has_ended = true};
    add(&round_pool, &record.pieces, work(account, from_ns, from_ns + length_ns, length_ns / 4, 3));
    return record;
}

Test(store, a_crash_loop_is_merged_with_its_totals_and_its_oldest_copies_do_not_count)
{
    enum { ROUNDS = 14, EACH = 1000, LENGTH_NS = 20000000, GAP_NS = 60000000 };
    for (int64_t i = 0; i < ROUNDS; i++) {
        begin(AT(60 * (i + 1)));
        for (int64_t at = i * EACH; at < (i + 1) * EACH; at++) {
            struct usage_record record =
                job(2 * (uint64_t)at, &server, AT(0) + at * GAP_NS, LENGTH_NS);
            cr_assert_eq(store_recall(store, &record), STORE_NEW);
            store_put(store, &record, false);
        }
        finish();
        /* Three runs a second, and the keys of the last rounds. */
        cr_assert_leq(rows_in("SELECT count(*) FROM pieces"), 3 * 60 * (i + 1));
        cr_assert_leq(rows_in("SELECT count(*) FROM folded"), 1100);
    }
    for (int64_t day = 1; day <= 3; day++)
        round_with(AT(day * DAY), NULL);
    cr_assert_leq(rows_in("SELECT count(*) FROM pieces"), 3);
    cr_assert_lt(rows_in("PRAGMA page_count") * rows_in("PRAGMA page_size"), 100 * 1024);
    struct usage_sum sum = usage_in_all(NULL);
    cr_assert_eq(sum.launches, 3 * ROUNDS * EACH);
    cr_assert_leq(llabs(sum.held_ns - (int64_t)ROUNDS * EACH * LENGTH_NS), 10000);
    for (int64_t at = 0; at < ROUNDS * EACH; at += 97) {
        struct usage_record copy = job(2 * (uint64_t)at, &server, AT(0) + at * GAP_NS, LENGTH_NS);
        cr_assert_geq(store_recall(store, &copy), STORE_FOLDED);
    }
    struct usage_record late = job(1 << 30, &holder, AT(0), LENGTH_NS);
    cr_assert_eq(store_recall(store, &late), STORE_NEW);
}

Test(store, the_blame_of_a_crash_loop_is_merged_while_its_waiter_lives)
{
    enum { CRASHES = 2000, EACH_NS = 5000000 };
    struct usage_record record = waiter_at(10, 10, 10);
    for (int64_t ns = AT(0); ns < AT(0) + (int64_t)CRASHES * EACH_NS; ns += EACH_NS)
        add(&pool, &record.settled,
            (struct usage_piece){&holder, ns, ns + EACH_NS / 2, .blocked_others_ns = 1000});
    round_with(AT(10), &record);
    cr_assert_leq(rows_in("SELECT count(*) FROM pieces"), 1 + 3 * 10);
    cr_assert_eq(usage_in_all(NULL).blocked_others_ns, 1000 * CRASHES);
}

Test(store, jobs_that_overlap_still_count_a_gpu_once_when_they_are_old)
{
    begin(AT(HOUR));
    for (uint64_t i = 0; i < 8; i++) {
        struct usage_record record =
            job(2 * i, i % 2 ? &server : &holder, AT(10 + 700 * (int64_t)(i / 4)), SECONDS(100));
        store_put(store, &record, false);
    }
    finish();
    round_with(AT(10 * DAY), NULL);
    cr_assert_eq(rows_in("SELECT count(*) FROM pieces WHERE grain_s = 900"), 4);
    cr_assert_eq(usage_in_all(NULL).held_ns, SECONDS(200));
    cr_assert_eq(usage_in_all(NULL).peak_bytes, INT64_C(4) * GIB);
}

Test(store, endless_names_share_one_account_and_old_ones_make_room)
{
    enum { NAMES = 4200 };
    int64_t pages[2];
    keep_s = DAY;
    for (int64_t turn = 0; turn < 2; turn++) {
        begin(AT(turn * 3 * DAY + HOUR));
        for (int64_t i = 0; i < NAMES; i++) {
            struct usage_account *account = pool_alloc(&round_pool, sizeof *account);
            *account = server;
            account->program = pool_printf(&round_pool, "%d-%d.py", (int)turn, (int)i);
            struct usage_record record =
                job(2 * (uint64_t)(turn * NAMES + i), account, AT(turn * 3 * DAY) + i * 1000, 1000);
            store_put(store, &record, false);
        }
        finish();
        cr_assert_eq(rows_in("SELECT count(*) FROM accounts"), 4096 + 1);
        cr_assert_eq(usage_in_all(NULL).launches, 3 * NAMES);
        round_with(AT(turn * 3 * DAY + 2 * DAY), NULL);
        cr_assert_eq(rows_in("SELECT (SELECT count(*) FROM pieces) + (SELECT count(*) FROM folded) "
                             "+ (SELECT count(*) FROM accounts)"),
                     0);
        pages[turn] = rows_in("PRAGMA page_count");
    }
    cr_assert_lt(pages[1], pages[0] * 11 / 10);
}
