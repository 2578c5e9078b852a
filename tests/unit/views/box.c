#include "fixture.h"
#include "report/text/table.h"

static const struct column columns[] = {
    {"kernel", .cut = CUT_SYMBOL}, {.title = "count"},         {"why", .wraps = true},
    {"extra", .optional = 1},      {"spare", .if_used = true}, {0},
};

static const char *drawn(const struct table *table, unsigned width)
{
    struct text out = {.pool = &pool};
    table_draw(&out, table, &(struct text_style){.columns = width});
    return text_string(&out);
}

static struct table *one_row(void)
{
    struct table *table = table_new(&pool, "Title", columns);
    table_text(table, "void ns::gemm(int)");
    table_count(table, 1200);
    table_text(table, "it was too slow to start");
    table_ns(table, 1500);
    table_count(table, 0);
    return table;
}

Test(box, leaves_out_an_unused_column)
{
    cr_assert_str_eq(drawn(one_row(), 80),
                     "┌─ Title ───────────────────────────────────────────────┐\n"
                     "│ kernel   │ count │ why                      │   extra │\n"
                     "│ -------- │ ----- │ ------------------------ │ ------- │\n"
                     "│ ns::gemm │ 1,200 │ it was too slow to start │ 1.50 µs │\n"
                     "└──────────┴───────┴──────────────────────────┴─────────┘\n");
}

Test(box, drops_and_then_wraps_when_room_is_short)
{
    cr_assert_str_eq(drawn(one_row(), 40), "┌─ Title ──────────────────────────────┐\n"
                                           "│ kernel   │ count │ why               │\n"
                                           "│ -------- │ ----- │ ----------------- │\n"
                                           "│ ns::gemm │ 1,200 │ it was too slow   │\n"
                                           "│          │       │ to start          │\n"
                                           "└──────────┴───────┴───────────────────┘\n");
}

Test(box, goes_on_in_a_second_box_with_what_must_be_shown)
{
    static const struct column wide[] = {{.title = "name"},
                                         {.title = "a first long heading"},
                                         {"a second long heading", .optional = 1, .spills = true},
                                         {0}};
    struct table *table = table_new(&pool, NULL, wide);
    for (int64_t i = 1; i <= 3; i++)
        table_count(table, i);
    cr_assert_null(strstr(drawn(table, 80), "continued"));
    cr_assert_str_eq(strstr(drawn(table, 40), "┌─ continued"),
                     "┌─ continued ──────────────────┐\n"
                     "│ name │ a second long heading │\n"
                     "│ ---- │ --------------------- │\n"
                     "│    1 │                     3 │\n"
                     "└──────┴───────────────────────┘\n");
}

Test(box, borders_line_up_within_the_width_for_any_names)
{
    uint64_t seed = 3;
    for (int round = 0; round < 500; round++) {
        struct table *table = table_new(&pool, awkward_name(&seed, 40), columns);
        for (int row = 0; row < 4; row++) {
            table_text(table, awkward_name(&seed, 40))->indent = (unsigned)draw(&seed, 30);
            table_count(table, (int64_t)draw(&seed, 1000000000));
            table_text(table, awkward_name(&seed, 40));
            table_end_row(table, TONE_PLAIN);
        }
        unsigned width = 40 + (unsigned)draw(&seed, 100);
        const char *box = drawn(table, width);
        size_t first = 0;
        for (const char *line = box; *line; line = strchr(line, '\n') + 1) {
            size_t own = display_width(pool_text_bytes(&pool, line, strcspn(line, "\n")));
            first = first ? first : own;
            if (own != first || own > width)
                cr_assert_fail("in %u columns:\n%s", width, box);
        }
        cr_assert_gt(first, 0);
    }
}
