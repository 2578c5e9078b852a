#include "report/labels/units.h"
#include "fixture.h"
#include "report/profile/shape.h"

Test(units, times_keep_three_digits_across_each_boundary)
{
    const struct {
        int64_t ns;
        const char *text;
    } cases[] = {
        {999, "999 ns"},
        {1000, "1.00 µs"},
        {9996, "10.0 µs"},
        {999499, "999 µs"},
        {999500, "1.00 ms"},
        {1250000000, "1.25 s"},
        {INT64_C(1000000000000), "16m 40s"},
        {INT64_C(11100000000000), "3h 05m"},
        {INT64_MAX, "106,751d 23h"},
        {PROFILE_NULL, "-"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        cr_assert_str_eq(format_ns(&pool, cases[i].ns), cases[i].text);
}

Test(units, sizes_and_counts)
{
    cr_assert_str_eq(format_bytes(&pool, 512), "512 B");
    cr_assert_str_eq(format_bytes(&pool, 1023), "1.00 KiB");
    cr_assert_str_eq(format_bytes(&pool, 3 << 19), "1.50 MiB");
    cr_assert_str_eq(format_count(&pool, 0), "0");
    cr_assert_str_eq(format_count(&pool, -1234567), "-1,234,567");
    cr_assert_str_eq(format_counted(&pool, 1, "copy", "copies"), "1 copy");
}

Test(units, an_argument_is_never_a_pattern)
{
    cr_assert_str_eq(format_strings(&pool, "%s is 5%%", "%s%n"), "%s%n is 5%");
}
