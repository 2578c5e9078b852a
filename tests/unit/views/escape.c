#include "command/export/escape.h"
#include "command/export/metrics.h"
#include "fixture.h"

static const char *escaped(void (*add)(struct text *, const char *), const char *string)
{
    struct text out = {.pool = &pool};
    add(&out, string);
    return text_string(&out);
}

Test(escape, xml)
{
    cr_assert_str_eq(escaped(xml_add_text, "<a b='\"'>&\n"),
                     "&lt;a b=&#39;&quot;&#39;&gt;&amp;\\n");
}

Test(escape, markdown_leaves_harmless_text_bare)
{
    cr_assert_str_eq(escaped(markdown_add_text, "lock_acq took 1.5 ms"), "lock_acq took 1.5 ms");
    cr_assert_str_eq(escaped(markdown_add_text, "_a_ [b](c)"), "\\_a\\_ \\[b\\](c)");
    cr_assert_str_eq(escaped(markdown_add_code_cell, "a`|b"), "`` a`\\|b ``");
}

Test(metrics, seconds_are_exact_and_nulls_are_left_out)
{
    struct text out = {.pool = &pool};
    struct metrics metrics = {&out, .common_labels = metrics_label(&pool, "a", "\"\\\n")};
    struct metric_family family = {"x_seconds_total", UNIT_NS, "Help."};
    metrics_add(&metrics, family, NULL, PROFILE_NULL);
    metrics_add(&metrics, family, "b=\"1\"", 3000000050);
    metrics_add(&metrics, family, "b=\"2\"", 2000000000);
    cr_assert_str_eq(text_string(&out),
                     "# HELP gpuprof_x_seconds_total Help.\n"
                     "# TYPE gpuprof_x_seconds_total counter\n"
                     "gpuprof_x_seconds_total{a=\"\\\"\\\\\\\\n\",b=\"1\"} 3.00000005\n"
                     "gpuprof_x_seconds_total{a=\"\\\"\\\\\\\\n\",b=\"2\"} 2\n");
}

Test(metrics, a_time_falls_into_the_first_bucket_above_it)
{
    struct profile_duration *duration = shape_new(&pool, &duration_shape);
    duration_add(&pool, duration, (1 << 20) - 1);
    duration_add(&pool, duration, (1 << 20) + 1);
    duration_add(&pool, duration, INT64_C(1) << 40);
    struct text out = {.pool = &pool};
    metrics_add_histogram(&(struct metrics){&out, .common_labels = "a"},
                          (struct metric_family){"x", UNIT_NS, ""}, "b", duration);
    cr_assert_not_null(strstr(text_string(&out), "le=\"0.001048576\"} 1\n"));
    cr_assert_not_null(strstr(text_string(&out), "le=\"0.008388608\"} 2\n"));
    cr_assert_not_null(strstr(text_string(&out), "le=\"549.755813888\"} 2\n"));
    cr_assert_not_null(strstr(text_string(&out), "le=\"+Inf\"} 3\n"));
}
