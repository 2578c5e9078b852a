#include <criterion/criterion.h>
#include <locale.h>
#include <uchar.h>

#include "../core/random.h"
#include "made_python.h"

static const char *text_of(const uint32_t *points, size_t count, size_t size, bool peeks)
{
    static char text[4096];
    made_heap_clear();
    struct python_view view = made_view(&made_layout, peeks);
    memset(text, '#', sizeof text);
    if (!python_text(&view, made_text(points, count), text, size) || text[size] != '#')
        cr_assert_fail("%zu characters in %zu bytes", count, size);
    return text;
}

#define TEXT_OF(literal) text_of(literal, sizeof literal / sizeof *literal - 1, 64, true)

Test(texts, are_utf8_on_both_sides_of_each_boundary)
{
    cr_expect_str_eq(TEXT_OF(U""), "");
    cr_expect_str_eq(TEXT_OF(U"\x7f\x80\xff"), "\x7f\xc2\x80\xc3\xbf");
    cr_expect_str_eq(TEXT_OF(U"\x7ff\x800\xffff"), "\xdf\xbf\xe0\xa0\x80\xef\xbf\xbf");
    cr_expect_str_eq(TEXT_OF(U"\x10000\x10ffff"), "\xf0\x90\x80\x80\xf4\x8f\xbf\xbf");
}

Test(texts, undecodable_bytes_come_back_and_impossible_characters_do_not)
{
    cr_expect_str_eq(TEXT_OF(U"/\xdc80\xdcff"), "/\x80\xff");
    cr_expect_str_eq(TEXT_OF(U"a\0z\x110000"), "a?z?");
}

Test(texts, one_that_does_not_fit_keeps_whole_characters_of_its_end)
{
    static const uint32_t limits[] = {0x7f, 0xff, 0xd7ff, 0x10ffff};
    cr_assert_not_null(setlocale(LC_ALL, "C.UTF-8"));
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        uint32_t points[600];
        char whole[sizeof points + 1], *end = whole;
        size_t count = random_next(&seed) % 600, size = 8 + random_next(&seed) % 2500;
        for (size_t i = 0; i < count; i++) {
            points[i] = (uint32_t)(1 + random_magnitude(&seed, 21) % limits[round % 4]);
            points[i] = points[i] >> 11 == 0xd800 >> 11 ? 'x' : points[i];
            end += c32rtomb(end, points[i], &(mbstate_t){0});
        }
        *end = '\0';
        const char *text = text_of(points, count, size, round / 4 % 2);
        size_t length = strlen(text), all = strlen(whole);
        if (length > all || strcmp(text, end - length) != 0 || (*text & 0xc0) == 0x80 ||
            (length < all && length + 8 < size))
            cr_assert_fail("round %d", round);
    }
}

Test(texts, a_hash_depends_on_every_byte_and_on_the_length)
{
    char bytes[100] = "";
    for (size_t length = 1; length <= sizeof bytes; length++) {
        struct python_data data = {(uintptr_t)bytes, length, 1};
        uint64_t hash = python_data_hash(data);
        cr_assert_neq(hash, python_data_hash((struct python_data){data.address, length - 1, 1}));
        for (size_t i = 0; i < length; i++) {
            bytes[i] = 1;
            if (python_data_hash(data) == hash)
                cr_assert_fail("byte %zu of %zu", i, length);
            bytes[i] = 0;
        }
    }
}
