#include <criterion/criterion.h>
#include <string.h>

#include "chance.h"
#include "command/gate/rules/pattern.h"
#include "command/gate/rules/rule.h"
#include "command/os/printf.h"

static struct pool pool;

static enum match matches(const char *text, const char *name)
{
    struct pattern pattern = pattern_of(&pool, text);
    return pattern_match(&pattern, name);
}

/* The names that the pattern chooses, with a blank after each. */
static const char *chosen(const char *text, const char *const *names)
{
    struct choice choice = {.pool = &pool};
    for (; *names; names++)
        choice_offer(&choice, (void *)*names, *names, matches(text, *names));
    struct list items = choice_items(&choice);
    struct text all = {.pool = &pool};
    for (size_t i = 0; i < items.count; i++)
        text_add(&all, pool_printf(&pool, "%s ", (const char *)items.items[i]));
    return text_string(&all);
}

Test(pattern, an_exact_match_keeps_out_its_twin_in_another_case_and_no_other_name)
{
    static const char *const names[] = {"add",     "Add",     "sgemm", "GEMM_nt",
                                        "\u00c9x", "\u00e9x", NULL};
    static const char *const cases[][2] = {
        {"Add", "Add "},         {"add", "add "},     {"A*", "Add "},
        {"ADD", "add Add "},     {"?dd", "add Add "}, {"*gemm*", "sgemm GEMM_nt "},
        {"\u00e9x", "\u00e9x "}, {"mul", ""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        cr_expect_str_eq(chosen(cases[i][0], names), cases[i][1], "%s", cases[i][0]);
}

Test(pattern, wildcards_classes_case_and_blanks)
{
    static const char *const matching[][2] = {
        {"gemm*", "gemm_nt"},
        {"*", ""},
        {"*a*b", "xaxab"},
        {"GEMM", "gemm"},
        {"g?mm", "g\u00e9mm"},
        {"k_[0-9]", "k_7"},
        {"k_[!0-9]", "k_x"},
        {"test[1]", "test[1]"},
        {"a\\*", "a*"},
        {"f<int,4>", "f<int, 4>"},
        {"f<int, 4>", "f<int,4>"},
        {"f[abi:x]<*>", "f[abi:x]<int>"},
        {"k_[A-Z]", "k_b"},
        {"k_[^0-9]", "k_x"},
        {"*", ".a/b"},
        {"a\\", "a\\"},
        {"??", "\xff\u00e9"},
    };
    static const char *const differing[][2] = {
        {"gemm", "gemm_nt"}, {"gemm*", "sgemm"}, {"", "a"},   {"?", ""},
        {"k_[0-9]", "k_x"},  {"a\\*", "ab"},     {"[a", "a"}, {"*", NULL},
        {"k_[!a-z]", "k_A"}, {"k\\[0-9]", "k7"},
    };
    for (size_t i = 0; i < sizeof matching / sizeof *matching; i++)
        cr_expect(matches(matching[i][0], matching[i][1]), "%s", matching[i][0]);
    for (size_t i = 0; i < sizeof differing / sizeof *differing; i++)
        cr_expect_not(matches(differing[i][0], differing[i][1]), "%s", differing[i][0]);
}

Test(pattern, many_stars_do_not_take_exponential_time)
{
    char name[5000] = "";
    memset(name, 'a', sizeof name - 1);
    cr_expect_not(matches("*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*b", name));
}

Test(pattern, any_quoted_name_survives_a_rule_and_matches_itself)
{
    static const char *const pieces[] = {"a", " ", "*",  "?",  "[",  "]",     "\\",   "\"",    "'",
                                         "#", ".", "<=", "\n", "\t", " per ", "\xff", "\u2264"};
    struct chance chance = {{7, 8, 9}};
    for (int trial = 0; trial < 2000; trial++) {
        struct text name = {.pool = &pool};
        for (int i = 0; i < 6; i++)
            text_add(&name, pieces[nrand48(chance.state) % (sizeof pieces / sizeof *pieces)]);
        const char *line = pool_printf(&pool, "kernel[%s].launches <= 1",
                                       pattern_quote(&pool, text_string(&name)));
        struct budget budget = {0};
        budget_add_rule(&pool, &budget, line, "here");
        cr_assert_eq(budget.rules.count, 1, "%s", line);
        const struct rule *rule = budget.rules.items[0];
        cr_assert(matches(rule->metric.steps[1].pattern, text_string(&name)), "%s", line);
    }
}
