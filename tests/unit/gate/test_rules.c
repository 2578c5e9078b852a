#include <criterion/criterion.h>
#include <string.h>

#include "command/gate/baseline/watched.h"
#include "command/gate/rules/budget.h"
#include "command/os/printf.h"

static struct pool pool;

static struct budget parse(const char *text)
{
    struct budget budget = {0};
    budget_add_bytes(&pool, &budget, text, strlen(text), "b");
    return budget;
}

/* The keys that the one rule in `text` leads through, without those of inlined parts. */
static const char *path_of(const char *text)
{
    struct budget budget = parse(text);
    cr_assert_eq(budget.rules.count, 1, "%s", (char *)budget.errors.items[0]);
    const struct metric *metric = &((struct rule *)budget.rules.items[0])->metric;
    struct text path = {.pool = &pool};
    for (size_t i = 0; i < metric->length; i++) {
        const struct metric_step *step = &metric->steps[i];
        if (step->field->kind != FIELD_INLINE)
            text_add(&path,
                     pool_printf(&pool, "/%s%s%s", step->field->key, step->pattern ? "=" : "",
                                 step->pattern ? step->pattern : ""));
    }
    return text_string(&path);
}

Test(rules, short_names_lead_to_the_right_field)
{
    static const char *const cases[][2] = {
        {"syncs <= 10", "/totals/syncs"},
        {"totals.syncs <= 10", "/totals/syncs"},
        {"syncs.host.p99 <= 1 ms", "/syncs/host/p99_ns"},
        {"errors <= 0", "/totals/errors"},
        {"wall <= 2 s", "/wall_ns"},
        {"wall_ns <= 2000", "/wall_ns"},
        {"lock_acq.total <= 50 ms", "/sharing/phases/lock_acq/total_ns"},
        {"h2d.pageable.bytes <= 1 MiB", "/copies/h2d/pageable/bytes"},
        {" KERNEL [ gemm* ] . Launches<=300 # why", "/kernels=gemm*/launches"},
        {"kernel[a[1].b <= c].launches \u2264 3", "/kernels=a[1].b <= c/launches"},
        {"launches per step # <= 400", "/launches"},
        {"reuse.hits per \"a per b\" >= 1", "/counters=reuse.hits/value"},
        {"processes <= 4", "/processes"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        cr_expect_str_eq(path_of(cases[i][0]), cases[i][1]);
}

Test(rules, an_error_has_its_line_and_its_cause)
{
    static const char *const cases[][2] = {
        {"\r\n\r\nsyncs <= 1,000", "b:3: '1,000' is ambiguous"},
        {"#\r#\rwall <= 5", "b:3: '5' is ambiguous: wall is a time, which needs a unit"},
        {"syncs <= 1.5", "b:1: '1.5' is ambiguous: syncs is a whole number"},
        {"syncs <= 5 ms", "b:1: syncs is a count, but '5 ms' is a time"},
        {"peak_bytes <= 5 s", "b:1: peak_bytes is a size"},
        {"syncs < 10", "b:1: 'syncs < 10' is not a rule"},
        {"syncs <=", "b:1: syncs has no limit"},
        {"syncs per <= 1", "b:1: 'per' needs the name of a region"},
        {"<= 1", "b:1: unknown metric ''"},
        {"kernel[a].lanches <= 1", "did you mean 'launches'?"},
        {"kernel[a] <= 1", "after 'kernel' comes one of: launches,"},
        {"kernel[a].launches per step <= 1", "for a region"},
        {"# nothing\n\n", "b: holds no rule"},
        {"{\"format\": 1}", "b: is JSON"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct budget budget = parse(cases[i][0]);
        cr_assert_eq(budget.errors.count, 1, "%s", cases[i][0]);
        cr_expect(strstr(budget.errors.items[0], cases[i][1]), "%s",
                  (char *)budget.errors.items[0]);
    }
}

Test(rules, limits_on_size_are_refusals)
{
    struct text text = {.pool = &pool};
    text_add_repeated(&text, "syncs <= 1\n", BUDGET_MAX_RULES + 100);
    struct budget budget = parse(text_string(&text));
    cr_expect_eq(budget.errors.count, BUDGET_MAX_ERRORS);
    cr_expect(strstr(budget.errors.items[0], "b:10001: is past the limit"));

    text.length = 0;
    text_add_repeated(&text, "[", BUDGET_MAX_LINE_BYTES + 1);
    cr_expect(strstr(parse(text_string(&text)).errors.items[0], "longer than the limit"));
}

Test(rules, every_listed_metric_parses)
{
    struct text list = {.pool = &pool};
    budget_list_metrics(&list);
    size_t count = 0;
    for (const char *at = text_string(&list); *at; at = strchr(at, '\n') + 1, count++) {
        struct metric metric;
        const char *name = pool_text_bytes(&pool, at, strcspn(at, " "));
        cr_expect(!metric_parse(&pool, name, METRIC_OF_JOB, &metric) && !metric.if_absent, "%s",
                  name);
    }
    cr_expect_gt(count, 200);
}

Test(rules, every_watched_metric_is_in_its_shape)
{
    for (int scope = 0; scope < SCOPE_COUNTER; scope++) {
        cr_assert_not_null(scope_specs[scope].watched->name);
        for (const struct watched *each = scope_specs[scope].watched; each->name; each++) {
            struct metric metric;
            cr_assert_null(metric_parse_in(&pool, each->name, scope_specs[scope].shape, &metric),
                           "%s", each->name);
            if (each->role < ROLE_SHOWN)
                cr_expect_eq(metric.unit == UNIT_NS, each->role != ROLE_COUNT, "%s", each->name);
        }
    }
}

static double noisy(uint64_t *state)
{
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return (double)(950 + (*state >> 33) % 101);
}

Test(rules, noise_is_seldom_taken_for_unsettled_runs_and_a_cold_cache_always_is)
{
    enum { TRIALS = 2000 };
    uint64_t state = 1;
    for (size_t runs = 4; runs <= 10; runs++) {
        size_t alarms = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            double values[10];
            for (size_t i = 0; i < runs; i++)
                values[i] = noisy(&state);
            struct sample sample = {values, runs};
            alarms += unsettled_lead(&pool, sample) > 0 || keeps_moving(sample);
            values[0] += 600;
            cr_assert_geq(unsettled_lead(&pool, sample), 1);
        }
        cr_expect_lt(alarms, TRIALS / 25, "%zu of %zu runs", alarms, runs);
    }
}
