#include <criterion/criterion.h>

#include "script.h"
#include "sharing/infer/classify.h"

static struct player player;

static struct player *played(const char *script)
{
    player_start(&player);
    play(&player, script);
    return &player;
}

#define expect_counts(script, counts) cr_expect_str_eq(player_counts(played(script)), counts)
#define expect_ms(script, phase, ms) cr_expect_eq(played(script)->total_ns[phase], (ms)*MS)

Test(infer, a_section_is_one_op)
{
    expect_counts("L rrc q wwfc U", "1 1 1 1 1 0 / 1");
    expect_counts("LU LU LU", "3 0 0 0 3 0 / 3");
}

Test(infer, failed_tries_belong_to_the_op_that_follows)
{
    expect_counts("xs xs xs xs xs LU", "6 0 0 0 1 5 / 1");
    expect_counts("xy s xy s xLU", "6 0 0 0 1 2 / 1");
    expect_counts("x q s g LU", "2 0 1 0 1 1 / 1");
}

Test(infer, a_section_that_only_looks_is_a_failed_try)
{
    expect_counts("LrU s LrU s LrtmU .. LrtmU", "4 4 0 2 4 2 / 2");
    expect_counts("LqU s LqU", "2 0 2 0 2 1 / 1");
}

Test(infer, a_sleep_after_work_is_no_poll)
{
    expect_counts("LU s LU s LU", "3 0 0 0 3 0 / 3");
    expect_counts("LrwU s LrwU", "2 2 0 2 2 0 / 2");
    expect_counts("LrgU s LrgU", "2 2 0 0 2 0 / 2");
    expect_counts("LrU g s LrU", "2 2 0 0 2 0 / 2");
    expect_counts("LqsU s LqsU", "2 0 2 0 2 0 / 2");
    expect_counts("LrU LrU", "2 2 0 0 2 0 / 2");
}

Test(infer, the_last_sleep_before_giving_up_is_a_poll)
{
    expect_counts("x s $", "1 0 0 0 0 1 / 1");
    expect_counts("x ss x ss $", "2 0 0 0 0 4 / 1");
    expect_counts("LrU s LrU s $", "2 2 0 0 2 2 / 1");
    expect_counts("LrU s !", "1 1 0 0 1 1 / 1");
    expect_counts("q s q s !", "0 0 2 0 0 2 / 1");
    cr_expect_eq(played("x s x s ... $")->wait_ns, 4 * MS);
    cr_expect_eq(played("LrU s LrU s ... !")->room_ns, 5 * MS);
    cr_expect_eq(played("q s q s ... !")->vram_ns, 4 * MS);
}

Test(infer, a_sleep_after_the_wait_is_no_poll)
{
    expect_counts("x s x s s s $", "2 0 0 0 0 2 / 1");
    expect_counts("x s x S $", "2 0 0 0 0 1 / 1");
    expect_counts("x s x g s $", "2 0 0 0 0 1 / 1");
    expect_counts("LrU s $", "1 1 0 0 1 0 / 1");
    expect_counts("LrU s LrU s g $", "2 2 0 0 2 1 / 1");
    expect_counts("q s q s a $", "0 0 2 0 0 1 / 1");
    expect_counts("q s $", "0 0 1 0 0 0 / 1");
    expect_counts("q s LU", "1 0 1 0 1 0 / 2");
}

Test(infer, a_long_sleep_ends_no_wait)
{
    expect_counts("x s x S x S LU", "4 0 0 0 1 3 / 1");
    expect_counts("q s q S q S q a $", "0 0 4 0 0 3 / 1");
    cr_expect_eq(played("q s q S /")->vram_ns, 60003 * MS);
}

#define expect_wait(script) cr_expect_gt(played(script)->vram_ns, 0, script)
#define expect_no_wait(script, unknowns)                                                           \
    cr_expect(!played(script)->vram_ns && !player.counts[PHASE_WAIT_POLL] && !player.abandoned &&  \
                  player.unknown == (unknowns),                                                    \
              script)

Test(evidence, queries_that_hold_up_work_are_one_wait)
{
    expect_counts("q s q s q g $", "0 0 3 0 0 2 / 1");
    expect_counts("qq s qq s qq a $", "0 0 6 0 0 2 / 1");
    expect_counts("L q s q w U", "1 0 2 1 1 1 / 1");
    expect_wait("q s q e");
    expect_wait("Q s Q J $");
    expect_wait("q s q LU");
    expect_wait("b g q s q a $");
    expect_wait("a g d q s q a $");
    expect_wait("aaa g q s + q a $");
    expect_wait("aaa g q s + q g $");
    expect_wait("q s q . G $");
    expect_wait("q s + q $");
}

Test(evidence, a_poller_that_hangs_or_gives_up_has_waited)
{
    const char *scripts[] = {"q s q s /", "b g q s q s /", "Q s Q s /", "q s q !"};
    for (size_t i = 0; i < sizeof scripts / sizeof *scripts; i++)
        cr_expect(played(scripts[i])->vram_ns && player.abandoned == 1 && player.ops == 1, "%s",
                  scripts[i]);
}

Test(evidence, watchers_have_not)
{
    expect_no_wait("q s q G s q s q s /", 0);
    expect_no_wait("qq s q G q s qq s qq G $", 0);
    expect_no_wait("q G s q G s q s q s !", 0);
    expect_no_wait("0 q s - q s q s /", 0);
    expect_no_wait("aa g q s q s g q s q s b g q s q s /", 0);
    expect_no_wait("aa g q s + q s g $", 0);
    expect_no_wait("aa g q s q g q s + q g $", 0);
    expect_no_wait("a g 0 q s q $", 0);
    cr_expect_eq(played("q s q s q G s $")->ops, 3);
}

Test(evidence, what_cannot_be_known_is_said)
{
    expect_no_wait("a g q s q /", 1);
    expect_no_wait("q s q s $", 1);
    expect_no_wait("q s q $", 1);
    expect_no_wait("++++++++++ q s q s /", 1);
}

Test(infer, locks_that_are_given_back_belong_to_the_wait)
{
    const char *scripts[] = {"x lU s x lU s Ll g UU", "l xU s l xU s lL g UU"};
    for (size_t i = 0; i < sizeof scripts / sizeof *scripts; i++) {
        expect_counts(scripts[i], "6 0 0 0 4 2 / 2");
        cr_expect(player.waits == 1 && player.wait_ns == 9 * MS, "%s", scripts[i]);
        cr_expect_eq(player.awaited_inode, text_hash("gpu.lock"));
    }
    cr_expect_eq(played("x lU s x lU s $")->abandoned, 1);
    cr_expect_eq(played("x lU $")->abandoned, 0);
    expect_counts("x lgU s x lgU", "4 0 0 0 2 0 / 2");
}

Test(infer, timed_tries_are_one_wait)
{
    cr_expect(played("X X X B U")->waits == 1 && player.wait_ns == 4 * MS && player.ops == 1);
}

Test(infer, a_training_loop_is_not_polling)
{
    expect_counts("q g s q g s q", "0 0 3 0 0 0 / 3");
    expect_counts("q s g q s g q", "0 0 3 0 0 0 / 3");
    expect_counts("q ___ s q", "0 0 2 0 0 0 / 2");
    expect_counts("q q q", "0 0 3 0 0 0 / 3");
}

/* Each P, T, F and K is an op in the child's record. */
Test(infer, a_script_and_its_children_count_one_op_between_them)
{
    expect_counts("xs xs F $", "2 0 0 0 0 2 / 0");
    expect_counts("K s FK s FK $", "0 0 0 0 0 2 / -2");
    expect_counts("A r U s FA rw U", "0 2 0 1 2 1 / -1");
    expect_counts("P s P s P J $", "0 0 0 0 0 2 / -2");
    expect_counts("T T T FA U", "0 0 0 0 1 0 / -3");
    cr_expect(player.waits == 1 && player.wait_ns == 4 * MS);
}

Test(infer, a_wait_that_is_given_up_is_reported)
{
    cr_expect_eq(played("xs x $")->abandoned, 1);
    cr_expect_eq(played("x ___________ LU $")->abandoned, 1);
    cr_expect_eq(player.ops, 2);
    cr_expect_eq(played("LrU s LrU $")->abandoned, 1);
    cr_expect_eq(played("LrU $")->abandoned, 0);
    cr_expect_eq(played("LrU s LrU g $")->abandoned, 0);
    cr_expect_eq(played("xs LU $")->abandoned, 0);
}

Test(infer, waits_run_from_the_first_try_to_the_win)
{
    cr_expect_eq(played("LU")->waits, 0);
    cr_expect_eq(played("BU")->wait_ns, MS);
    cr_expect_eq(played("xs xs LU")->wait_ns, 5 * MS);
    cr_expect_eq(player.waits, 1);
    cr_expect_eq(played("xy s xy s LU")->wait_ns, 7 * MS);
    cr_expect_eq(player.waits, 1);
}

Test(ledger, files_count_only_under_a_lock)
{
    expect_counts("rc wc tm", "0 0 0 0 0 0 / 0");
}

Test(ledger, a_reading_lasts_until_the_next_phase_if_that_is_near)
{
    expect_ms("L rr ... q U", PHASE_LEDGER_RD, 5);
    expect_ms("L rr _ q U", PHASE_LEDGER_RD, 2);
    expect_ms("L rr .g. U", PHASE_LEDGER_RD, 2);
    expect_ms("L rr .. s U", PHASE_LEDGER_RD, 2);
}

Test(ledger, a_writing_lasts_to_its_rename_or_close)
{
    expect_ms("L w.w.f.c .. U", PHASE_LEDGER_WR, 7);
    expect_ms("L t.t.m .. U", PHASE_LEDGER_WR, 5);
    expect_counts("L w o w c U", "1 0 0 1 1 0 / 1");
    expect_counts("L wc wc rc rc U", "1 2 0 2 1 0 / 1");
}

Test(ledger, a_file_that_is_read_and_rewritten_is_a_ledger_from_the_start)
{
    expect_counts("L RC WC U", "1 1 0 1 1 0 / 1");
    expect_counts("LRCU s LRCU s L RC tM U", "3 3 0 1 3 2 / 1");
    expect_counts("LRCWCU LRCU", "2 2 0 1 2 0 / 2");
    expect_counts("LRCU LWCU", "2 0 0 0 2 0 / 2");
    expect_counts("LRCoU s LRCoU", "2 0 0 0 2 0 / 2");
}

Test(ledger, a_lock_that_covers_a_job_makes_no_new_ledgers)
{
    struct file_key other = file_key_of("state.txt");
    cr_expect(infer_cares_for(&played("L")->inference, other, 10 * MS));
    cr_expect_not(infer_cares_for(&player.inference, other, 6000 * MS));
    cr_expect(infer_cares_for(&player.inference, file_key_of("gpu.json"), 6000 * MS));
    cr_expect(infer_cares_for(&played("LRCWCU L")->inference, other, 6000 * MS));
}

Test(ledger, work_and_sleep_under_its_lock_are_noted)
{
    cr_expect_eq(played("LrgwU LgU")->gpu_work_holds, 1);
    cr_expect_eq(played("LrsswU LsU")->slept_ns, 2 * MS);
}

Test(infer, nothing_counts_inside_an_explicit_phase)
{
    expect_counts("[xsL] [rc] [q] [wc] [U]", "0 0 0 0 0 0 / 0");
    expect_counts("L [q] w U", "1 0 0 1 1 0 / 1");
    cr_expect_eq(played("[B] U")->waits, 1);
}

static struct player *tried(const char *script)
{
    player_start(&player);
    player.is_on_trial = true;
    play(&player, script);
    return &player;
}

/* On trial, queries are counted by the caller as they come, each with an op. */
Test(trial, a_brief_hold_with_a_query_makes_a_gpu_lock)
{
    cr_expect_str_eq(player_counts(tried("xs L rc q wc U")), "2 1 0 1 1 1 / 0");
    cr_expect_str_eq(player_counts(tried("xs L rc wc U")), "0 0 0 0 0 0 / 0");
    cr_expect_str_eq(player_counts(tried("L q ______ U")), "0 0 0 0 0 0 / 0");
    cr_expect_str_eq(player_counts(tried("L q g U")), "0 0 0 0 0 0 / 0");
}

Test(trial, other_files_do_not_crowd_out_the_ledger)
{
    tried("L");
    for (int i = 0; i < 100; i++)
        play(&player, "RC");
    play(&player, "rc q wc U");
    cr_expect_str_eq(player_counts(&player), "1 1 0 1 1 0 / 0");
}

Test(trial, any_number_of_tries_fits)
{
    const char *rounds[] = {"xs", "xss", "xxs", "x"};
    for (size_t i = 0; i < sizeof rounds / sizeof *rounds; i++) {
        struct player direct;
        player_start(&direct);
        tried("");
        for (int round = 0; round <= 1000; round++) {
            play(&direct, round < 1000 ? rounds[i] : "LqU");
            play(&player, round < 1000 ? rounds[i] : "LqU");
        }
        direct.counts[PHASE_VRAM_QRY] = direct.total_ns[PHASE_VRAM_QRY] = 0;
        cr_expect_arr_eq(player.counts, direct.counts, sizeof direct.counts, "%s", rounds[i]);
        cr_expect_arr_eq(player.total_ns, direct.total_ns, sizeof direct.total_ns, "%s", rounds[i]);
        cr_expect(player.ops == 0 && player.wait_ns == direct.wait_ns);
    }
}
