#include <criterion/criterion.h>
#include <string.h>

#include "chance.h"
#include "command/gate/quantity.h"

static struct pool pool;

Test(quantity, numbers_as_people_write_them)
{
    static const struct {
        const char *text;
        double value;
        enum unit unit;
    } cases[] = {
        {"10", 10, UNIT_COUNT},
        {"010", 10, UNIT_COUNT},
        {"+7", 7, UNIT_COUNT},
        {"1e6", 1e6, UNIT_COUNT},
        {"1_000", 1000, UNIT_COUNT},
        {"1 000", 1000, UNIT_COUNT},
        {"1,000,000", 1e6, UNIT_COUNT},
        {"0.125", 0.125, UNIT_COUNT},
        {"2 GiB", 0x1p31, UNIT_BYTES},
        {"2gib", 0x1p31, UNIT_BYTES},
        {"2 GB", 2e9, UNIT_BYTES},
        {"1.5 KIB", 1536, UNIT_BYTES},
        {"50 MS", 50e6, UNIT_NS},
        {"4.35ms", 4350000, UNIT_NS},
        {".5 s", 5e8, UNIT_NS},
        {"3 \u00b5s", 3000, UNIT_NS},
        {"1.500 s", 1.5e9, UNIT_NS},
        {"2 min", 120e9, UNIT_NS},
        {"1,234.5 us", 1234500, UNIT_NS},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct quantity quantity;
        cr_assert_null(quantity_parse(&pool, cases[i].text, cases[i].unit, &quantity), "%s",
                       cases[i].text);
        cr_expect(quantity.value == cases[i].value && quantity.unit == cases[i].unit, "%s gave %f",
                  cases[i].text, quantity.value);
    }
}

Test(quantity, it_does_not_guess)
{
    static const char *const cases[][2] = {
        {"1,000", "ambiguous"},     {"1,5 GiB", "ambiguous"},    {"1.000", "ambiguous"},
        {"1.000.000", "ambiguous"}, {"1.234,5 ms", "ambiguous"}, {"2 G", "ambiguous"},
        {"5m", "ambiguous"},        {"10k", "ambiguous"},        {"5d", "unknown unit"},
        {"1 0", "ambiguous"},       {"-1", "negative"},          {"ten", "not a number"},
        {"nan", "not a number"},    {"", "not a number"},        {"0x10", "unknown unit"},
        {"5 %", "unknown unit"},    {"1e400", "too large"},      {"9999999 TiB", "too large"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *error = quantity_parse(&pool, cases[i][0], UNIT_COUNT, &(struct quantity){0});
        cr_expect(error && strstr(error, cases[i][1]), "%s: %s", cases[i][0],
                  error ? error : "read");
    }
}

Test(quantity, flags_and_rules_read_a_time_alike)
{
    static const struct {
        const char *text;
        double ns;
    } times[] = {
        {"500ns", 500}, {"2us", 2e3},    {"2 \u00b5s", 2e3}, {"1e3ms", 1e9},
        {"5.s", 5e9},   {"3 sec", 3e9},  {"3 seconds", 3e9}, {"5m", 300e9},
        {"5 M", 300e9}, {"5min", 300e9}, {".5H", 1800e9},    {"2d", 172800e9},
    };
    for (size_t i = 0; i < sizeof times / sizeof *times; i++) {
        struct quantity in_rule = {0};
        double in_flag = 0;
        cr_expect_null(quantity_parse(&pool, times[i].text, UNIT_NS, &in_rule), "%s",
                       times[i].text);
        cr_expect(duration_parse(&pool, times[i].text, &in_flag), "%s", times[i].text);
        cr_expect(in_rule.value == times[i].ns && in_flag == times[i].ns, "%s", times[i].text);
    }
}

Test(quantity, a_flag_takes_bare_seconds_and_nothing_that_is_no_time)
{
    double ns;
    cr_expect(duration_parse(&pool, "90", &ns) && ns == 90e9);
    cr_expect(duration_parse(&pool, "1.500", &ns) && ns == 1.5e9);
    cr_expect(duration_parse(&pool, " 5\tm \r", &ns) && ns == 300e9);
    static const char *const others[] = {"2 GiB", "-5",    "soon", "1,500",
                                         "1.5.2", "5 m s", "inf",  " "};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        cr_expect_not(duration_parse(&pool, others[i], &ns), "%s", others[i]);
}

Test(quantity, what_is_spelled_reads_back_as_at_most_a_hundredth_more)
{
    struct chance chance = {{4, 5, 6}};
    for (int i = 0; i < 3000; i++) {
        enum unit unit = (enum unit)(i % 3);
        double value = floor(exp(35 * uniform(&chance))) - 1;
        const char *text = quantity_spell(&pool, value, unit);
        struct quantity back;
        cr_assert_null(quantity_parse(&pool, text, unit, &back), "%s", text);
        cr_assert(back.unit == unit && back.value >= value && back.value <= value * 1.01, "%s",
                  text);
    }
}
