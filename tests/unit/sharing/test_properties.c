/* Seeded random scripts, against what must hold for any. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "script.h"

enum { SEEDS = 500, LETTERS = 200 };

static unsigned count_of(const char *script, const char *letters)
{
    unsigned count = 0;
    for (; *script; script++)
        count += strchr(letters, *script) != NULL;
    return count;
}

Test(properties, any_events_give_phases_that_never_overlap)
{
    static const char alphabet[] = "LBlxXyUUUqqsssrwfcRWCtmMoQgGJ..._";
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        char script[LETTERS + 2] = {[LETTERS] = '$'};
        unsigned state = seed;
        /* Every other script has no long gap, in which an overlap could hide. */
        for (unsigned i = 0; i < LETTERS; i++)
            script[i] = alphabet[(unsigned)rand_r(&state) % (sizeof alphabet - 1 - seed % 2)];
        struct player player;
        player_start(&player);
        play(&player, script);

        uint64_t total_ns = 0;
        for (unsigned phase = 0; phase < PHASE_COUNT; phase++)
            total_ns += player.total_ns[phase];
        cr_assert_leq(total_ns, player.now_ns - 2 * MS, "%s", script);
        cr_assert_leq(player.wait_ns, player.now_ns, "%s", script);
        cr_assert_eq(player.counts[PHASE_LOCK_ACQ], count_of(script, "LBlxXy"), "%s", script);
        cr_assert_eq(player.counts[PHASE_LOCK_REL], count_of(script, "U"), "%s", script);
        cr_assert_eq(player.counts[PHASE_VRAM_QRY], count_of(script, "qQ"), "%s", script);
        cr_assert_leq(player.counts[PHASE_WAIT_POLL], count_of(script, "s"), "%s", script);
        cr_assert_geq(player.ops, (int64_t)player.abandoned, "%s", script);
        cr_assert_leq(player.ops, count_of(script, "LBlxXyqQ"), "%s", script);
        cr_assert(infer_is_idle(&player.inference), "%s", script);
    }
}
