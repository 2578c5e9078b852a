/* What a query makes of accounts: GPUs, locks, and figures that were not measured. */
#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#include "command/usage/calendar.h"
#include "command/usage/formats.h"
#include "command/usage/lock_names.h"

#define START_NS (20500 * DAY_NS)
#define GIB (INT64_C(1) << 30)

static struct pool pool;
static struct index accounts;
static struct list pieces;

/* An hour with 1 GiB, half of it busy. */
static struct usage_piece *add_hour(struct usage_account account, int64_t hour)
{
    struct usage_piece *piece = pool_alloc(&pool, sizeof *piece);
    account.host = account.host ? account.host : "node1";
    *piece = (struct usage_piece){usage_account_intern(&pool, &accounts, &account),
                                  START_NS + hour * HOUR_NS,
                                  START_NS + (hour + 1) * HOUR_NS,
                                  HOUR_NS,
                                  HOUR_NS / 2,
                                  account.lock ? 0 : HOUR_NS / 2,
                                  10,
                                  GIB,
                                  3600.0 * GIB,
                                  .idle_byte_seconds = 1800.0 * GIB};
    list_append(&pool, &pieces, piece);
    return piece;
}

static struct usage_piece *add_job(const char *user, const char *uuid, const char *lock,
                                   int64_t hour)
{
    return add_hour((struct usage_account){user, "train.py", NULL, uuid, PROFILE_NULL, lock}, hour);
}

static struct usage_answer *ask_between(enum usage_key key, int64_t since_ns, int64_t until_ns)
{
    struct usage_query *query = pool_alloc(&pool, sizeof *query);
    *query =
        (struct usage_query){since_ns, until_ns, START_NS + 30 * DAY_NS, {key}, .key_count = 1};
    return usage_ask(&pool, query, &pieces);
}

static struct usage_answer *ask(enum usage_key key)
{
    return ask_between(key, PROFILE_NULL, PROFILE_NULL);
}

static struct usage_sum sum_of(const struct usage_answer *answer, const char *name)
{
    for (size_t i = 0; i < answer->lines.count; i++) {
        const struct usage_line *line = answer->lines.items[i];
        const char *own = line->group->gpu ? line->group->gpu->label : line->group->user;
        if (own && strcmp(own, name) == 0)
            return line->sum;
    }
    cr_assert_fail("no row for %s", name);
    return (struct usage_sum){0};
}

static const char *written(usage_writer *write, const struct usage_answer *answer)
{
    struct text out = {.pool = &pool};
    write(&out, answer, &(struct text_style){0});
    return text_string(&out);
}

Test(query, work_without_the_lock_that_most_take)
{
    add_job("alice", "GPU-a", "/l/gpu.lock", 0);
    add_job("bob", "GPU-a", "/l/gpu.lock", 1)->outside_lock_ns = 7;
    add_job("carol", "GPU-a", "/home/carol/gpu.lock", 2);
    add_job("dave", "GPU-a", NULL, 3);
    add_job("erin", "GPU-b", NULL, 3);
    add_job("frank", "GPU-a", NULL, 72);
    add_job("grace", "GPU-a", "/home/grace/gpu.lock\n/l/gpu.lock", 4);
    const struct usage_answer *answer = ask(USAGE_USER);
    cr_expect_eq(sum_of(answer, "alice").unlocked_busy_ns, 0);
    cr_expect_eq(sum_of(answer, "bob").unlocked_busy_ns, 7);
    cr_expect_eq(sum_of(answer, "carol").unlocked_busy_ns, HOUR_NS / 2);
    cr_expect_eq(sum_of(answer, "dave").unlocked_busy_ns, HOUR_NS / 2);
    cr_expect_eq(sum_of(answer, "erin").unlocked_busy_ns, 0);
    cr_expect_eq(sum_of(answer, "frank").unlocked_busy_ns, 0);
    cr_expect_eq(sum_of(answer, "grace").unlocked_busy_ns, 0);
}

Test(query, a_narrow_range_knows_that_others_lock)
{
    add_job("alice", "GPU-a", "/l/gpu.lock", 0);
    add_job("bob", "GPU-a", NULL, 5);
    const struct usage_answer *answer =
        ask_between(USAGE_USER, START_NS + 5 * HOUR_NS + HOUR_NS / 2, PROFILE_NULL);
    cr_expect_eq(answer->lines.count, 1);
    cr_expect_eq(sum_of(answer, "bob").unlocked_busy_ns, HOUR_NS / 4);
    cr_expect_eq(sum_of(answer, "bob").launches, 5);
}

Test(query, what_a_locks_name_says)
{
    static const char uuid[] = "GPU-3f9a12bc-0000";
    static const char *const own[] = {"/l/gpu.lock",       "/l/gpu1.lock",
                                      "/l/cuda:1",         "/gpu0/gpu.lock",
                                      "/l/gpu-slot0.lock", "/l/gpu-0-1.lock",
                                      "/l/gpu-4090.lock",  "/l/gpu-GPU-3f9a12bc-0000.lock"};
    static const char *const other[] = {"/l/gpu0.lock", "/l/my_GPU_10.lock", "/l/cuda-0",
                                        "/l/GPU-00000001-0000.lock"};
    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        cr_expect(lock_may_be_for(own[i], uuid, 1), "%s", own[i]);
    for (size_t i = 0; i < sizeof other / sizeof *other; i++)
        cr_expect_not(lock_may_be_for(other[i], uuid, 1), "%s", other[i]);
    cr_expect_str_eq(lock_name(&pool, "/u1/gpu-slot12.lock"), "/u1/gpu-slot#.lock");
}

Test(query, a_wait_that_never_reached_a_gpu_goes_to_its_locks)
{
    add_hour((struct usage_account){"alice", "a", NULL, "GPU-a", 0, "/l/gpu#.lock"}, 0);
    add_hour((struct usage_account){"alice", "a", NULL, "GPU-b", 1, "/l/gpu#.lock"}, 0);
    struct usage_piece *wait = add_job("bob", NULL, "/l/gpu1.lock", 0);
    *wait = (struct usage_piece){wait->account, wait->start_epoch_ns, wait->end_epoch_ns,
                                 .waited_ns = 9};
    const struct usage_answer *answer = ask(USAGE_GPU);
    cr_expect_eq(answer->lines.count, 2);
    cr_expect_eq(sum_of(answer, "1").waited_ns, 9);
}

Test(query, a_gpu_is_its_uuid)
{
    add_hour((struct usage_account){"alice", "a", "node1", "GPU-aaaaaaaa-1", PROFILE_NULL, NULL},
             0);
    add_hour((struct usage_account){"bob", "b", "container", "GPU-aaaaaaaa-1", 0, NULL}, 0);
    add_hour((struct usage_account){"bob", "b", "node1", "GPU-aaaaaaaa-1", 3, NULL}, 1);
    add_hour((struct usage_account){"bob", "b", "node2", "GPU-bbbbbbbb-1", 3, NULL}, 0);
    add_hour((struct usage_account){"bob", "b", "node3", "GPU-cccccccc-1", 0, NULL}, 0);
    add_hour((struct usage_account){"bob", "b", "node3", "GPU-dddddddd-1", 0, NULL}, 0);
    const struct usage_answer *answer = ask(USAGE_GPU);
    cr_expect_eq(answer->lines.count, 4);
    cr_expect_eq(sum_of(answer, "node1:3").held_ns, 2 * HOUR_NS);
    cr_expect_eq(sum_of(answer, "node1:3").peak_bytes, 2 * GIB);
    cr_expect_eq(sum_of(answer, "node2:3").held_ns, HOUR_NS);
    cr_expect_eq(sum_of(answer, "node3:dddddddd").held_ns, HOUR_NS);
    cr_expect_eq(answer->total.held_ns, 5 * HOUR_NS);
}

static void add_unmeasured(const char *user, int64_t hour)
{
    struct usage_piece *piece = add_job(user, "GPU-a", NULL, hour);
    piece->busy_ns = piece->outside_lock_ns = piece->launches = PROFILE_NULL;
    piece->idle_byte_seconds = NAN;
}

Test(query, what_was_not_measured_is_never_zero_nor_idle)
{
    add_unmeasured("alice", 0);
    struct usage_piece *wait = add_job("alice", "GPU-a", NULL, 1);
    *wait = (struct usage_piece){wait->account, wait->start_epoch_ns, wait->end_epoch_ns,
                                 .waited_ns = 9};
    add_unmeasured("bob", 2);
    add_job("bob", "GPU-a", NULL, 3);
    const struct usage_answer *answer = ask(USAGE_USER);
    struct usage_sum alice = sum_of(answer, "alice"), bob = sum_of(answer, "bob");
    cr_expect(alice.busy_ns == PROFILE_NULL && alice.launches == PROFILE_NULL &&
              isnan(alice.idle_byte_seconds));
    cr_expect(bob.busy_ns == HOUR_NS / 2 && bob.unmeasured_ns == HOUR_NS &&
              bob.idle_byte_seconds == 1800.0 * GIB);
    const char *text = written(usage_write_text, answer);
    cr_expect(strstr(text, "≥30m 00s") && !strstr(text, "Idle longest"), "%s", text);
    cr_expect(strstr(written(usage_write_json, answer), "\"busy_ns\": null"));
}

Test(query, quiet_steps_are_rows_for_programs_and_one_line_for_people)
{
    add_job("alice", "GPU-a", NULL, 0);
    add_job("alice", "GPU-a", NULL, 23);
    const struct usage_answer *answer = ask(USAGE_TIME);
    cr_expect_eq(answer->step_ns, HOUR_NS);
    cr_expect_geq(answer->lines.count, 24);
    const char *text = written(usage_write_text, answer), *quiet = strstr(text, "quiet");
    cr_expect(quiet && !strstr(quiet + 1, "quiet"), "%s", text);
}
