#include <criterion/criterion.h>
#include <string.h>

#include "chance.h"
#include "command/gate/rules/pattern.h"
#include "command/gate/rules/rule.h"
#include "command/os/printf.h"

static struct pool pool;

Test(glob, wildcards_classes_case_and_blanks)
{
    static const char *const matching[][2] = {
        {"gemm*", "gemm_nt"},  {"*", ""},
        {"*a*b", "xaxab"},     {"GEMM", "gemm"},
        {"g?mm", "g\u00e9mm"}, {"k_[0-9]", "k_7"},
        {"k_[!0-9]", "k_x"},   {"test[1]", "test[1]"},
        {"a\\*", "a*"},        {"f<int,4>", "f<int, 4>"},
    };
    static const char *const differing[][2] = {
        {"gemm", "gemm_nt"}, {"gemm*", "sgemm"}, {"", "a"},   {"?", ""},
        {"k_[0-9]", "k_x"},  {"a\\*", "ab"},     {"[a", "a"}, {"*", NULL},
    };
    for (size_t i = 0; i < sizeof matching / sizeof *matching; i++)
        cr_expect(glob_matches(matching[i][0], matching[i][1]), "%s", matching[i][0]);
    for (size_t i = 0; i < sizeof differing / sizeof *differing; i++)
        cr_expect_not(glob_matches(differing[i][0], differing[i][1]), "%s", differing[i][0]);
}

Test(glob, many_stars_do_not_take_exponential_time)
{
    char name[5000] = "";
    memset(name, 'a', sizeof name - 1);
    cr_expect_not(glob_matches("*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*b", name));
}

Test(glob, any_quoted_name_survives_a_rule_and_matches_itself)
{
    static const char *const pieces[] = {"a", " ", "*",  "?",  "[",  "]",     "\\",   "\"",    "'",
                                         "#", ".", "<=", "\n", "\t", " per ", "\xff", "\u2264"};
    struct chance chance = {{7, 8, 9}};
    for (int trial = 0; trial < 2000; trial++) {
        struct text name = {.pool = &pool};
        for (int i = 0; i < 6; i++)
            text_add(&name, pieces[nrand48(chance.state) % (sizeof pieces / sizeof *pieces)]);
        const char *line =
            pool_printf(&pool, "kernel[%s].launches <= 1", glob_quote(&pool, text_string(&name)));
        struct budget budget = {0};
        budget_add_rule(&pool, &budget, line, "here");
        cr_assert_eq(budget.rules.count, 1, "%s", line);
        const struct rule *rule = budget.rules.items[0];
        cr_assert(glob_matches(rule->metric.steps[1].pattern, text_string(&name)), "%s", line);
    }
}
