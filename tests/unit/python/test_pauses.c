/* A thread's notes on one pause, and the line that a gap gets from those of many. */
#include <criterion/criterion.h>

#include "../cuda/made_record.h"
#include "record/activity.h"
#include "record/python.h"
#include "report/merge/sites/during.h"

#define NOTE(notes, calls, weight, ...)                                                            \
    record_pause_note(notes, calls, (uint32_t[]){__VA_ARGS__},                                     \
                      sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t), weight)

static struct record_pause_note note_of(const struct record_pause_notes *notes, uint32_t line)
{
    for (size_t i = 0; i < PAUSE_NOTES; i++)
        if (notes->lines[i].line == line)
            return notes->lines[i];
    return (struct record_pause_note){0};
}

Test(pause_notes, each_line_of_a_chain_is_credited_once_at_its_least_level)
{
    struct record_pause_notes notes = {0};
    NOTE(&notes, 1, 10, 5, 6, 5, 7);
    NOTE(&notes, 1, 100, 0, 7);
    record_pause_note(&notes, 1, NULL, 0, 1000);
    cr_expect_eq(notes.weight, 1110);
    cr_expect(note_of(&notes, 5).weight == 10 && note_of(&notes, 5).level == 0);
    cr_expect(note_of(&notes, 6).weight == 10 && note_of(&notes, 6).level == 1);
    cr_expect(note_of(&notes, 7).weight == 110 && note_of(&notes, 7).level == 1);
    cr_expect_eq(note_of(&notes, 0).weight, 0);
}

Test(pause_notes, a_gpu_call_ends_them)
{
    struct record_pause_notes notes = {0};
    NOTE(&notes, 1, 10, 5, 6);
    NOTE(&notes, 2, 3, 6);
    cr_expect(notes.weight == 3 && note_of(&notes, 6).weight == 3 && !note_of(&notes, 5).line);
}

Test(pause_notes, a_caller_keeps_its_slot_among_any_number_of_callees)
{
    struct record_pause_notes notes = {0};
    for (uint32_t callee = 100; callee < 200; callee++)
        NOTE(&notes, 1, 1, callee, 7);
    cr_expect(notes.weight == 100 && note_of(&notes, 7).weight == 100);
}

static struct pool pool;
static struct made_record made;
static struct list gaps;

/* Line N has the id N. */
static void begin(void)
{
    pool_free(&pool);
    made = made_record(&pool);
    gaps = (struct list){0};
    uint32_t name = made_name(&made, "train.py");
    for (uint32_t id = 1; id < 10; id++)
        MADE_ADD(&made, RECORD_PYTHON_LINE, record_python_line, .id = id, name, name, id);
}

static void add_gap(uint32_t from, uint32_t to, enum gap_cause cause, uint64_t idle_ns)
{
    struct record_cuda_gap *gap = pool_alloc(&pool, sizeof *gap);
    *gap = (struct record_cuda_gap){.from_stack = from, to, (uint16_t)cause, .idle_ns = idle_ns};
    list_append(&pool, &gaps, gap);
}

#define PAUSES(from, to, ...)                                                                      \
    MADE_ADD(&made, RECORD_PYTHON_PAUSES, record_python_pauses, .from_stack = (from),              \
             .to_stack = (to), __VA_ARGS__)

static int64_t during_of(size_t gap, bool is_refuted)
{
    MADE_ADD(&made, RECORD_PYTHON, record_python, .is_refuted = is_refuted);
    struct record record;
    const struct record_segment *segment = made.segment;
    cr_assert_null(record_from_segments(&record, &pool, &segment, 1));
    struct python_reader python = python_reader_of(&record);
    const struct profile_python_line *line = lines_during(&record, &python, &gaps)[gap];
    return line ? line->line : 0;
}

static int64_t during(size_t gap)
{
    return during_of(gap, false);
}

static void one_wait(uint64_t idle_ns, uint64_t pause_ns, uint64_t wait_ns)
{
    begin();
    add_gap(1, 2, GAP_HOST, idle_ns);
    PAUSES(1, 2, .wait_ns = wait_ns, .pause_ns = pause_ns);
    PAUSES(1, 2, .line = 5, .wait_ns = wait_ns);
}

Test(during, a_line_needs_half_of_the_gap)
{
    one_wait(1000, 1000, 510);
    cr_expect_eq(during(0), 5);
    one_wait(1000, 1000, 490);
    cr_expect_eq(during(0), 0);
}

Test(during, a_wait_may_have_been_while_the_device_was_busy)
{
    one_wait(200, 1000, 850);
    cr_expect_eq(during(0), 0);
    one_wait(200, 1000, 950);
    cr_expect_eq(during(0), 5);
}

Test(during, nothing_is_said_once_the_interpreter_has_refuted_a_walk)
{
    one_wait(1000, 1000, 1000);
    cr_expect_eq(during_of(0, true), 0);
}

Test(during, the_innermost_line_that_has_enough_is_taken)
{
    begin();
    add_gap(1, 2, GAP_HOST, 1000);
    PAUSES(1, 2, .wait_ns = 900, .pause_ns = 1000);
    PAUSES(1, 2, .line = 3, .level = 2, .wait_ns = 900);
    PAUSES(1, 2, .line = 4, .level = 1, .wait_ns = 800);
    PAUSES(1, 2, .line = 5, .wait_ns = 400);
    PAUSES(1, 2, .line = 6, .wait_ns = 400);
    cr_expect_eq(during(0), 4);
}

Test(during, samples_share_out_what_no_wait_explains_if_they_are_enough)
{
    for (uint64_t samples = 1; samples < 5; samples++) {
        begin();
        add_gap(1, 2, GAP_HOST, 1000);
        PAUSES(1, 2, .wait_ns = 300, .samples = samples, .pause_ns = 1000);
        PAUSES(1, 2, .line = 5, .wait_ns = 300);
        PAUSES(1, 2, .line = 6, .samples = samples);
        cr_expect_eq(during(0), samples < 3 ? 0 : 6);
    }
}

Test(during, gaps_with_one_end_are_kept_apart_by_their_starts)
{
    one_wait(1000, 1000, 1000);
    add_gap(3, 2, GAP_HOST, 100);
    PAUSES(3, 2, .wait_ns = 100, .pause_ns = 100);
    PAUSES(3, 2, .line = 6, .wait_ns = 100);
    /* This one began at another thread's call. */
    add_gap(9, 2, GAP_HOST, 50);
    PAUSES(0, 2, .wait_ns = 50, .pause_ns = 50);
    PAUSES(0, 2, .line = 7, .wait_ns = 50);
    add_gap(1, 2, GAP_SYNC, 10);
    add_gap(1, 4, GAP_HOST, 10);
    static const int64_t expected[] = {5, 6, 7, 0, 0};
    for (size_t i = 0; i < gaps.count; i++)
        cr_expect_eq(during(i), expected[i], "gap %zu", i);
}
