/* Random functions, written in each format as CPython's notes on it say, and read back. */
#include <criterion/criterion.h>

#include "../core/random.h"
#include "base/python/line_table.h"
#include "made_python.h"

enum { RANGES = 120, FIRST_LINE = 100000 };

struct table {
    unsigned char bytes[16384];
    size_t length;
    uint64_t seed;
};

static void put_byte(struct table *table, int64_t byte)
{
    table->bytes[table->length++] = (unsigned char)byte;
}

/* Writes all of a change of line but the last part, which is returned. */
static int64_t put_far_change(struct table *table, int64_t change)
{
    while (change > 127 || change < -127) {
        int64_t part = change > 0 ? 127 : -127;
        put_byte(table, 0);
        put_byte(table, part);
        change -= part;
    }
    return change;
}

static void put_3_9(struct table *table, int64_t bytes, int64_t change, bool has_line)
{
    (void)has_line;
    change = put_far_change(table, change);
    put_byte(table, 0);
    put_byte(table, change);
    for (; bytes > 0; bytes -= 255) {
        put_byte(table, bytes < 255 ? bytes : 255);
        put_byte(table, 0);
    }
}

static void put_3_10(struct table *table, int64_t bytes, int64_t change, bool has_line)
{
    for (change = put_far_change(table, change); bytes > 0; bytes -= 254, change = 0) {
        put_byte(table, bytes < 254 ? bytes : 254);
        put_byte(table, has_line ? change : -128);
    }
}

static void put_varint(struct table *table, int64_t number)
{
    for (; number >= 64; number >>= 6)
        put_byte(table, 64 | (number & 63));
    put_byte(table, number);
}

/* Any of those that can say it. */
static int64_t form_for(int64_t change, int64_t chance)
{
    if (change < 0 || change > 2 || chance < 20)
        return 13 + chance % 2;
    return change == 0 && chance < 80 ? chance % 10 : 10 + change;
}

static void put_3_11(struct table *table, int64_t bytes, int64_t change, bool has_line)
{
    for (; bytes > 0; bytes -= 16, change = 0) {
        int64_t chance = (int64_t)(random_next(&table->seed) % 120);
        int64_t form = has_line ? form_for(change, chance) : 15;
        put_byte(table, 0x80 | form << 3 | (bytes < 16 ? bytes / 2 - 1 : 7));
        if (form == 13 || form == 14)
            put_varint(table, change < 0 ? -change * 2 + 1 : change * 2);
        /* Columns. */
        for (int i = 0; i < (form < 10 ? 1 : form < 13 ? 2 : 0); i++)
            put_byte(table, chance);
        for (int i = 0; i < (form == 14 ? 3 : 0); i++)
            put_varint(table, chance * chance);
    }
}

static void check_format(uint16_t minor, void (*put)(struct table *, int64_t, int64_t, bool))
{
    static struct table table;
    struct python_layout layout = {.minor = minor};
    for (uint64_t round = 0; round < 20; round++) {
        table = (struct table){.seed = round << 32};
        int32_t starts[RANGES + 1] = {0}, lines[RANGES], line = FIRST_LINE;
        for (size_t i = 0; i < RANGES; i++) {
            bool has_line = minor == 9 || random_next(&table.seed) % 8;
            int32_t bytes = 2 + 2 * (int32_t)random_magnitude(&table.seed, 8);
            int32_t change = has_line ? (int32_t)random_magnitude(&table.seed, 13) / 2 : 0;
            change *= random_next(&table.seed) % 3 ? 1 : -1;
            put(&table, bytes, change, has_line);
            line += change;
            lines[i] = has_line ? line : 0;
            starts[i + 1] = starts[i] + bytes;
        }
        struct python_view view = made_view(&layout, round % 2);
        struct python_data data = {(uintptr_t)table.bytes, table.length, 1};
        for (size_t i = 0; i < RANGES; i++)
            if (python_line_at(&view, data, FIRST_LINE, starts[i]) != (uint32_t)lines[i] ||
                python_line_at(&view, data, FIRST_LINE, starts[i + 1] - 2) != (uint32_t)lines[i])
                cr_assert_fail("round %d, range %zu", (int)round, i);
        cr_assert_eq(python_line_at(&view, data, FIRST_LINE, -1), FIRST_LINE);
        /* Only 3.9's last range has no end. */
        cr_assert_eq(python_line_at(&view, data, FIRST_LINE, starts[RANGES]),
                     minor == 9 ? (uint32_t)line : 0);
    }
}

Test(line_tables, of_3_9)
{
    check_format(9, put_3_9);
}

Test(line_tables, of_3_10)
{
    check_format(10, put_3_10);
}

Test(line_tables, of_3_11_and_later)
{
    check_format(11, put_3_11);
}

Test(line_tables, one_that_cannot_be_read_gives_no_line)
{
    for (uint16_t minor = 9; minor <= 11; minor++) {
        struct python_layout layout = {.minor = minor};
        struct python_view view = made_view(&layout, true);
        cr_expect_eq(python_line_at(&view, (struct python_data){8, 100, 1}, 5, 2), 0);
    }
}

Test(line_tables, any_bytes_give_a_line_that_fits_or_none)
{
    uint64_t seed = 1;
    for (int round = 0; round < 30000; round++) {
        uint64_t words[4];
        for (size_t i = 0; i < 4; i++)
            words[i] = random_next(&seed) | (round % 2 ? 0x4040404040404040 : 0);
        struct python_layout layout = {.minor = (uint16_t)(9 + round % 3)};
        struct python_data data = {(uintptr_t)words, random_next(&seed) % (sizeof words + 1), 1};
        if (python_line_at(&(struct python_view){&layout, NULL}, data, (int32_t)random_next(&seed),
                           (int32_t)random_magnitude(&seed, 31)) > INT32_MAX)
            cr_assert_fail("round %d", round);
    }
}
