#include <criterion/criterion.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/list.h"
#include "base/numbers.h"
#include "base/path.h"
#include "base/stat_line.h"
#include "base/text.h"
#include "random.h"

static struct pool pool;

static void free_pool(void)
{
    pool_free(&pool);
}

TestSuite(base, .fini = free_pool);

Test(base, pieces_are_zeroed_aligned_and_apart)
{
    enum { PIECES = 500 };
    uint64_t seed = 1;
    unsigned char *pieces[PIECES];
    size_t sizes[PIECES];
    for (size_t i = 0; i < PIECES; i++) {
        sizes[i] = random_magnitude(&seed, 18) + 1;
        pieces[i] = pool_alloc(&pool, sizes[i]);
        cr_assert((uintptr_t)pieces[i] % 16 == 0 && !pieces[i][0] && !pieces[i][sizes[i] - 1]);
        memset(pieces[i], (int)(i % 255) + 1, sizes[i]);
    }
    for (size_t i = 0; i < PIECES; i++)
        cr_assert(pieces[i][0] == i % 255 + 1 && pieces[i][sizes[i] - 1] == i % 255 + 1);
}

Test(base, a_pool_jumps_when_memory_cannot_be_had)
{
    static sigjmp_buf out_of_memory;
    pool.out_of_memory = &out_of_memory;
    if (sigsetjmp(out_of_memory, 0) == 0) {
        pool_array(&pool, SIZE_MAX / 4, 8);
        cr_assert_fail("the product overflowed, unnoticed");
    }
    cr_assert_eq(pool.total_bytes, 0);
}

Test(base, fixed_point_text_equals_printf)
{
    uint64_t seed = 2;
    for (int i = 0; i < 50000; i++) {
        /* Halves and eighths are exact, so they test how ties are rounded. */
        static const double divisors[] = {1, 2, 8, 1000, 1e6, 3e12, -7};
        double number = (double)random_magnitude(&seed, 62) / divisors[i % 7];
        unsigned decimals = (unsigned)(random_next(&seed) % 10);
        char expected[64];
        snprintf(expected, sizeof expected, "%.*f", (int)decimals, number);
        struct text text = {.pool = &pool};
        text_add_fixed(&text, number, decimals);
        if (strcmp(text_string(&text), expected) != 0)
            cr_assert_fail("%s is not %s", text_string(&text), expected);
    }
}

Test(base, the_extreme_integers_print)
{
    struct text text = {.pool = &pool};
    text_add_int(&text, INT64_MIN);
    text_add_char(&text, ' ');
    text_add_int(&text, INT64_MAX);
    cr_assert_str_eq(text_string(&text), "-9223372036854775808 9223372036854775807");
}

Test(base, utf8_is_valid_exactly_where_jansson_finds_it_so)
{
    static const unsigned char edges[] = {0x41, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0,
                                          0xc2, 0xdf, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5};
    for (unsigned choice = 0; choice < 1 << 16; choice++) {
        char bytes[5] = {0};
        for (unsigned i = 0; i < 4; i++)
            bytes[i] = (char)edges[choice >> 4 * i & 0xf];
        bool is_valid = true;
        uint32_t character;
        for (const char *c = bytes; *c; is_valid &= character != 0xfffd)
            c += utf8_decode(c, &character);
        json_t *string = json_string(bytes);
        if (is_valid != (string != NULL))
            cr_assert_fail("choice %x", choice);
        json_decref(string);
    }
}

static int by_high_half(const void *a, const void *b)
{
    return (int)((uintptr_t)a >> 32) - (int)((uintptr_t)b >> 32);
}

Test(base, sorting_is_stable)
{
    uint64_t seed = 3;
    for (size_t count = 0; count < 70; count++) {
        struct list list = {0};
        for (size_t i = 0; i < count; i++)
            list_append(&pool, &list, (void *)(random_next(&seed) % 5 << 32 | i));
        list_sort(&pool, &list, by_high_half);
        for (size_t i = 1; i < count; i++)
            cr_assert_lt((uintptr_t)list.items[i - 1], (uintptr_t)list.items[i]);
    }
}

static bool is_same(const void *item, const void *key)
{
    return item == key;
}

Test(base, an_index_tells_items_with_one_hash_apart)
{
    static char items[1000];
    struct index index = {0};
    for (size_t i = 0; i < sizeof items; i++)
        index_add(&pool, &index, i / 4 << 40, &items[i]);
    for (size_t i = 0; i < sizeof items; i++)
        cr_assert_eq(index_find(&index, i / 4 << 40, is_same, &items[i]), &items[i]);
    cr_assert_null(index_find(&index, 1, NULL, NULL));
}

Test(base, a_stat_line_is_read_whatever_the_command_is_called)
{
    struct text text = {.pool = &pool};
    text_add(&text, "77 (a) Z 1 (b) S 42");
    for (int field = 5; field <= 52; field++) {
        text_add(&text, field == 8 ? " -" : " ");
        text_add_int(&text, 100 + field);
    }
    struct stat_line line;
    cr_assert(stat_line_parse(text_string(&text), &line));
    cr_expect(line.state == 'S' && line.parent == 42 && line.threads == 120);
    cr_expect(line.start_jiffies == 122 && line.wait_status == 152);
    cr_expect(stat_line_parse("77 (a) R 42", &line) && line.parent == 42 && !line.start_jiffies);
    cr_expect_not(stat_line_parse("77 (a)", &line));
    cr_expect_not(stat_line_parse("", &line));
}

Test(base, a_base_name_follows_the_last_slash)
{
    cr_expect_str_eq(path_base_name("/a/b.c/d"), "d");
    cr_expect_str_eq(path_base_name("d"), "d");
    cr_expect_str_eq(path_base_name("/a/"), "/a/");
    cr_expect_null(path_base_name(NULL));
}

Test(numbers, logarithm_is_right_to_one_part_in_a_million)
{
    uint64_t seed = 1;
    cr_assert_eq(logarithm(1), 0);
    for (int i = 0; i < 2000; i++) {
        double fraction = 1 + (double)(random_next(&seed) >> 11) * 0x1p-53;
        /* A small chance's logarithm is taken of a number just below 1. */
        double numbers[] = {ldexp(fraction, i - 1000), fraction / 2,
                            1 - ldexp(fraction, -2 - i % 40)};
        for (int j = 0; j < 3; j++)
            if (fabs(logarithm(numbers[j]) / log(numbers[j]) - 1) > 1e-6)
                cr_assert_fail("of %a", numbers[j]);
    }
}
