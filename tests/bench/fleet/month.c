/*
 * Usage: month FOLDER JOBS
 *
 * Fills the folder's database as a service would have in the last 30 days, and prints the launches
 * that it has stored. Eight GPUs are in use all the time, each by two jobs at once.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "command/os/clock.h"
#include "command/os/printf.h"
#include "command/store/write.h"

enum { GPUS = 8, LANES = 2 * GPUS, USERS = 40, PROGRAMS_EACH = 12, DAYS = 30, ROUNDS = 120 };

static unsigned seed = 1;
static int64_t launches;

static const struct usage_account *draw_account(struct pool *pool, struct index *accounts, int gpu)
{
    char user[16], program[16], uuid[16];
    int who = rand_r(&seed) % USERS;
    snprintf(user, sizeof user, "user%d", who);
    snprintf(program, sizeof program, "job%d.py",
             who * PROGRAMS_EACH + rand_r(&seed) % PROGRAMS_EACH);
    snprintf(uuid, sizeof uuid, "GPU-%d", gpu);
    return usage_account_intern(
        pool, accounts,
        &(struct usage_account){user, program, "node1", uuid, gpu, who % 2 ? "gpu.lock" : NULL});
}

/* Its steps are minutes, and seconds where they would not have been merged by now. */
static void add_steps(struct pool *pool, struct usage_record *record,
                      const struct usage_account *account, int64_t now_ns)
{
    int64_t bytes = (int64_t)(1 + rand_r(&seed) % 30) << 30;
    for (int64_t ns = record->start_epoch_ns, end_ns; ns < record->last_epoch_ns; ns = end_ns) {
        int64_t width_ns = SECONDS(now_ns - ns < SECONDS(3600) ? 1 : 60);
        end_ns = lower(ns - ns % width_ns + width_ns, record->last_epoch_ns);
        int64_t held_ns = end_ns - ns, busy_ns = held_ns / 200 * (rand_r(&seed) % 100);
        struct usage_piece *piece = pool_alloc(pool, sizeof *piece);
        *piece = (struct usage_piece){
            account,
            ns,
            end_ns,
            held_ns,
            busy_ns,
            account->lock ? 0 : busy_ns,
            busy_ns / 50000,
            bytes,
            (double)bytes * (double)held_ns / 1e9,
            .idle_byte_seconds = (double)bytes * (double)(held_ns - busy_ns) / 1e9,
        };
        launches += piece->launches;
        list_append(pool, &record->pieces, piece);
    }
}

int main(int argc, char **argv)
{
    int64_t jobs = argc == 3 ? strtoll(argv[2], NULL, 10) : 0;
    struct store *store = jobs >= LANES ? store_new(argv[1]) : NULL;
    if (!store || store_claim(store) != STORE_CLAIMED)
        return 2;
    /* Fewer jobs are as long as 100,000 would be, and take less than the month. */
    int64_t slot_ns = SECONDS(86400) * DAYS / (higher(jobs, 100000) / LANES);
    int64_t now_ns = (int64_t)clock_ns(CLOCK_REALTIME), span_ns = slot_ns * (jobs / LANES + 1);
    int64_t job = 0;
    for (int64_t round = 1; round <= ROUNDS + 1; round++) {
        struct pool pool = {0};
        struct index accounts = {0};
        int64_t round_ns = now_ns - span_ns / ROUNDS * higher(ROUNDS - round, 0);
        store_begin(store, &pool, (struct store_clock){round_ns, SECONDS(15), SECONDS(90 * 86400)});
        for (; job < jobs * lower(round, ROUNDS) / ROUNDS; job++) {
            const struct usage_account *account = draw_account(&pool, &accounts, (int)(job % GPUS));
            int64_t start_ns = now_ns - span_ns + job * (slot_ns / LANES);
            struct usage_record record = {
                (uint64_t)rand_r(&seed) << 32 | (uint64_t)job << 1,
                1000 + strtol(account->user + strlen("user"), NULL, 10),
                .program = account->program,
                .start_epoch_ns = start_ns,
                .last_epoch_ns = start_ns + slot_ns / 100 * (60 + rand_r(&seed) % 40),
                .has_ended = true,
            };
            add_steps(&pool, &record, account, now_ns);
            store_put(store, &record, false);
        }
        store_end_round(store, true);
        if (!store_commit(store))
            return 2;
        pool_free(&pool);
    }
    store_close(store);
    printf("%" PRId64 "\n", launches);
    return 0;
}
