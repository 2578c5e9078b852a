/* How a wait for memory is divided, and how its evidence is found and bounded. */
#include <criterion/criterion.h>

#include "../core/random.h"
#include "record/locks.h"
#include "report/merge/memory/division.h"
#include "report/merge/memory/memory.h"
#include "report/merge/memory/span_index.h"

#define S INT64_C(1000000000)
#define G (INT64_C(1) << 30)

enum { HOLDERS = 6, STAKES = 12, ROUNDS = 400 };

static struct pool pool;

static struct division wait_of(int64_t start_ns, int64_t end_ns, int64_t poll_ns)
{
    return (struct division){&pool, start_ns, end_ns, poll_ns,
                             .nobody = {PROFILE_NULL, "nobody", NULL}};
}

static void hold(struct division *division, int64_t holder, int64_t start_ns, int64_t end_ns,
                 int64_t bytes)
{
    division_add_stake(division, (struct party){holder, NULL, NULL}, start_ns, end_ns, bytes,
                       false);
}

static int64_t share_of(const struct division *division, int64_t holder)
{
    for (size_t i = 0; i < division->shares.count; i++)
        if (((const struct share *)division->shares.items[i])->party.holder == holder)
            return ((const struct share *)division->shares.items[i])->ns;
    return 0;
}

Test(division, goes_by_bytes_and_time)
{
    struct division division = wait_of(10 * S, 20 * S, S / 10);
    hold(&division, 0, 0, 30 * S, 2 * G);
    hold(&division, 1, 0, 14 * S, 6 * G);
    division_settle(&division);
    cr_assert_eq(share_of(&division, 0), 7 * S);
    cr_assert_eq(share_of(&division, 1), 3 * S);
    cr_assert_eq(division.pieces.count, 2);
    cr_assert_eq(((const struct piece *)division.pieces.items[0])->party->holder, 1);
}

Test(division, oversleep_is_not_charged_to_a_bystander)
{
    struct division division = wait_of(10 * S, 20 * S, 8 * S);
    hold(&division, 0, 0, 30 * S, G);
    hold(&division, 1, 0, 13 * S, 8 * G);
    hold(&division, 1, 0, 13 * S + S / 100, G);
    division_settle(&division);
    cr_assert_leq(llabs(share_of(&division, 0) - S), S / 100);
    const struct share *large = division.shares.items[1];
    cr_assert_leq(llabs(large->overslept_ns - 63 * S / 10), S / 50);
}

Test(division, oversleep_goes_to_those_that_the_last_try_met)
{
    struct division division = wait_of(10 * S, 20 * S, 8 * S);
    hold(&division, 0, 0, 13 * S, 8 * G);
    hold(&division, 1, 13 * S, 14 * S, 2 * G);
    division_settle(&division);
    cr_assert_eq(share_of(&division, 1), S);
}

Test(division, a_wait_that_is_given_up_has_not_overslept)
{
    struct division division = wait_of(10 * S, 20 * S, 8 * S);
    division.is_unfinished = true;
    hold(&division, 0, 0, 13 * S, G);
    division_settle(&division);
    const struct share *share = division.shares.items[0];
    cr_assert(share->ns == 10 * S && share->overslept_ns == 0);
}

Test(division, nobody_is_charged_for_longer_than_a_poll_after_letting_go)
{
    struct division division = wait_of(10 * S, 20 * S, S);
    hold(&division, 0, 0, 13 * S, G);
    division_settle(&division);
    cr_assert_eq(share_of(&division, 0), 3 * S);
    cr_assert_eq(share_of(&division, PROFILE_NULL), 7 * S);
}

Test(division, a_reservation_and_its_memory_count_once)
{
    struct division division = wait_of(10 * S, 20 * S, 0);
    hold(&division, 0, 15 * S, 30 * S, 4 * G);
    division_add_stake(&division, (struct party){0, NULL, NULL}, 0, 30 * S, 4 * G, true);
    hold(&division, 1, 0, 30 * S, 4 * G);
    division_settle(&division);
    cr_assert_eq(share_of(&division, 0), 5 * S);
}

static int64_t below(uint64_t *seed, int64_t limit)
{
    return (int64_t)(random_next(seed) % (uint64_t)limit);
}

Test(division, sums_are_exact_and_only_holders_are_charged)
{
    for (uint64_t round = 0; round < ROUNDS; round++) {
        uint64_t seed = round << 32;
        int64_t scale_ns = 2 + (int64_t)random_magnitude(&seed, 48);
        int64_t start_ns = S + below(&seed, scale_ns), length_ns = 1 + below(&seed, scale_ns);
        struct division division = wait_of(start_ns, start_ns + length_ns, below(&seed, scale_ns));
        division.is_unfinished = below(&seed, 4) == 0;
        int64_t reach_ns[HOLDERS] = {0};
        for (int64_t i = below(&seed, STAKES); i > 0; i--) {
            int64_t holder = below(&seed, HOLDERS), bytes = (int64_t)random_magnitude(&seed, 40);
            int64_t from_ns = S + below(&seed, 3 * scale_ns),
                    to_ns = from_ns + below(&seed, scale_ns);
            division_add_stake(&division, (struct party){holder, NULL, NULL}, from_ns, to_ns, bytes,
                               below(&seed, 2));
            if (bytes && from_ns < division.end_ns && to_ns > start_ns - HANDOVER_NS)
                reach_ns[holder] += to_ns - from_ns + division.poll_ns + 3 * HANDOVER_NS;
        }
        division_settle(&division);
        int64_t sum_ns = share_of(&division, PROFILE_NULL), at_ns = start_ns;
        for (int64_t holder = 0; holder < HOLDERS; holder++) {
            cr_assert_leq(share_of(&division, holder), reach_ns[holder], "round %d", (int)round);
            sum_ns += share_of(&division, holder);
        }
        cr_assert_eq(sum_ns, length_ns, "round %d", (int)round);
        for (size_t i = 0; i < division.pieces.count; i++) {
            const struct piece *piece = division.pieces.items[i];
            cr_assert(piece->start_ns == at_ns && piece->end_ns > at_ns);
            cr_assert(piece->party->holder == PROFILE_NULL || reach_ns[piece->party->holder]);
            at_ns = piece->end_ns;
        }
        cr_assert_eq(at_ns, division.end_ns);
        pool_free(&pool);
    }
}

/* With one holder throughout and no end, nothing is overslept: each second can be divided alone. */
Test(division, equals_a_division_second_by_second)
{
    enum { SECONDS = 40 };
    for (uint64_t round = 0; round < ROUNDS; round++) {
        uint64_t seed = round << 32;
        struct division division = wait_of(S, (1 + SECONDS) * S, S);
        division.is_unfinished = true;
        double bytes[SECONDS][HOLDERS + 1] = {{0}};
        for (int i = 0; i < STAKES; i++) {
            int64_t holder = below(&seed, HOLDERS), size = 1 + below(&seed, 80 * G);
            int64_t from = i ? below(&seed, SECONDS) : 0,
                    to = i ? from + below(&seed, 20) : SECONDS;
            hold(&division, holder, (1 + from) * S, (1 + to) * S, size);
            for (int64_t second = from; second < to && second < SECONDS; second++) {
                bytes[second][holder] += (double)size;
                bytes[second][HOLDERS] += (double)size;
            }
        }
        division_settle(&division);
        for (int64_t holder = 0; holder < HOLDERS; holder++) {
            double due_ns = 0;
            for (int second = 0; second < SECONDS; second++)
                due_ns += (double)S * bytes[second][holder] / bytes[second][HOLDERS];
            cr_assert_leq(llabs(share_of(&division, holder) - (int64_t)due_ns), 10);
        }
        pool_free(&pool);
    }
}

static struct profile_memory_span *span_of(int64_t start_ns, int64_t duration_ns, int64_t bytes)
{
    struct profile_memory_span span = {MEMORY_HELD, 0,           "GPU-0",
                                       start_ns,    duration_ns, .bytes = bytes};
    return shape_copy(&pool, &memory_span_shape, &span);
}

Test(division, the_index_finds_just_what_overlaps)
{
    uint64_t seed = 0;
    struct span_index index = {0};
    for (int round = 0; round < ROUNDS; round++) {
        span_index_add(&pool, &index,
                       span_of(below(&seed, 1000), (int64_t)random_magnitude(&seed, 10), 1));
        int64_t start_ns = below(&seed, 1000), end_ns = start_ns + below(&seed, 30);
        size_t count = 0;
        for (size_t i = 0; i < index.spans.count; i++) {
            const struct profile_memory_span *span = index.spans.items[i];
            count += span->start_ns < end_ns && memory_span_end_ns(span) > start_ns;
        }
        cr_assert_eq(span_index_find(&pool, &index, start_ns, end_ns, &pool).count, count);
    }
}

Test(division, thinning_keeps_the_latest_turns_and_blurs_the_rest)
{
    enum { TURNS = 1000, KEPT = 100 };
    struct profile *profile = profile_new(&pool);
    profile_new_process(profile);
    struct list *spans = &profile->sharing.memory_spans;
    for (int64_t turn = 0; turn < TURNS; turn++)
        list_append(&pool, spans, span_of(2 * turn * S, S, 8 * G));
    memory_thin(profile, KEPT, KEPT);
    cr_assert_eq(spans->count, KEPT);
    const struct profile_memory_span *oldest = spans->items[0], *next = spans->items[1];
    cr_assert(memory_span_is(oldest, MEMORY_BLURRED) && oldest->start_ns == 0);
    cr_assert_leq(llabs(oldest->bytes - 4 * G), G / 100);
    cr_assert(memory_span_is(next, MEMORY_HELD) && next->start_ns == 2 * S * (TURNS - KEPT + 1));
}
