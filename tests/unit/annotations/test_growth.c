/* A leak beside the caches that look like one. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "record/regions_growth.h"

enum { BLOCK_BYTES = 32 << 20 };

struct run {
    struct record_growth growth;
    uint64_t rises;
};

static void rise(struct run *run, uint64_t call, uint64_t bytes)
{
    growth_add_rise(&run->growth, call, bytes);
    run->rises++;
}

Test(growth, a_leak_has_its_pace_whatever_its_period_and_its_warm_up)
{
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        uint64_t period = 1 + rand_r(&seed) % 50, calls = period * (16 + rand_r(&seed) % 200);
        struct run run = {0};
        for (uint64_t call = 2, warm_up = rand_r(&seed) % 4; call <= calls; call++)
            if (call <= warm_up || call % period == 0)
                rise(&run, call, call <= warm_up ? UINT64_C(40) * BLOCK_BYTES : BLOCK_BYTES);
        cr_assert_eq(growth_pace_bytes(run.growth, calls + rand_r(&seed) % period, run.rises),
                     BLOCK_BYTES / period, "round %d", round);
    }
}

Test(growth, a_cache_that_fills_and_settles_has_none)
{
    unsigned seed = 2;
    for (int round = 0; round < 2000; round++) {
        uint64_t period = 1 + rand_r(&seed) % 8, from = 2 + rand_r(&seed) % 500;
        uint64_t until = from + period * (rand_r(&seed) % 100);
        struct run run = {0};
        for (uint64_t call = from; call <= until; call += period)
            rise(&run, call, BLOCK_BYTES);
        uint64_t calls = until + 4 * period + rand_r(&seed) % 1000;
        cr_assert_eq(growth_pace_bytes(run.growth, calls, run.rises), 0, "round %d", round);
    }
}

Test(growth, a_cache_that_follows_the_longest_input_so_far_seldom_passes_for_a_leak)
{
    unsigned seed = 3;
    int mistaken = 0;
    for (int round = 0; round < 1000; round++) {
        uint64_t calls = 50 + rand_r(&seed) % 2000;
        struct run run = {0};
        int longest = rand_r(&seed);
        for (uint64_t call = 2; call <= calls; call++) {
            int length = rand_r(&seed);
            if (length > longest)
                rise(&run, call, (uint64_t)(length - longest));
            longest = length > longest ? length : longest;
        }
        mistaken += growth_pace_bytes(run.growth, calls, run.rises) > 0;
    }
    cr_assert_lt(mistaken, 30, "%d", mistaken);
}
