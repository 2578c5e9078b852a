/* A tally that goes through its file's bytes between rounds, as it does between two readers. */
#ifndef TESTS_UNIT_METRICS_ROUNDS_H
#define TESTS_UNIT_METRICS_ROUNDS_H

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "command/metrics/exposition.h"
#include "command/metrics/party.h"
#include "command/metrics/tally.h"
#include "command/os/printf.h"

static struct pool pools[2], *pool = pools;
static struct metrics_tally tally;
static struct counting counting;
static struct text file;
static int64_t now_s = 1800000000;

/* Frees all of the round before. */
static inline void begin_round(void)
{
    struct pool *old = pool;
    pool = &pools[pool == pools];
    tally = metrics_tally_new(pool);
    counting = (struct counting){pool, .now_epoch_ns = now_s * SECOND_NS};
    if (file.length)
        cr_assert_null(metrics_tally_decode(&tally, file.bytes, file.length));
    pool_free(old);
}

static inline struct metric_party *party(int64_t uid, const char *program, uint64_t key)
{
    struct metric_party *made = pool_alloc(pool, sizeof *made);
    made->owner = (struct metric_owner){program, pool_printf(pool, "u%d", (int)uid), .uid = uid};
    made->groups = &tally.groups;
    made->marks = marks_of(&tally.book, uid, key);
    made->marks->is_present = made->is_living = true;
    made->marks->seen_s = now_s;
    return made;
}

static inline void end_round(void)
{
    metric_groups_settle(&tally.groups, now_s);
    mark_book_tidy(&tally.book, 0, now_s);
    file = (struct text){.pool = pool};
    metrics_tally_encode(&tally, now_s, &file);
}

static inline const char *exposed(void)
{
    struct exposition exposition = {.pool = pool};
    struct text out = {.pool = pool};
    for (size_t i = 0; i < tally.groups.all.count; i++)
        if (((const struct group *)tally.groups.all.items[i])->labels)
            exposition_add(&exposition, tally.groups.all.items[i], false);
    exposition_write(&exposition, now_s, &out);
    return text_string(&out);
}

/* The value of the first sample that has `words`, or -1. */
static inline double sample(const char *words)
{
    const char *at = strstr(exposed(), words);
    return at ? strtod(strstr(at, "} ") + 2, NULL) : -1;
}

#endif
