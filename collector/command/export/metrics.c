#include "command/export/metrics.h"

#include <string.h>

#include "command/export/escape.h"
#include "report/labels/display.h"
#include "report/labels/units.h"

const char *metrics_label(struct pool *pool, const char *key, const char *value)
{
    struct text label = {.pool = pool};
    text_add(&label, key);
    text_add_char(&label, '=');
    quoted_add_text(
        &label, display_cut(pool, display_safe(pool, value), METRICS_LABEL_COLUMNS, CUT_MIDDLE));
    return text_string(&label);
}

/* Nanoseconds as exact decimal seconds, with no trailing zeroes. */
static const char *seconds(struct pool *pool, int64_t ns)
{
    struct text text = {.pool = pool};
    text_add_int(&text, ns / 1000000000);
    text_add(&text, ns % 1000000000 ? "." : "");
    for (int64_t rest = ns % 1000000000; rest > 0; rest = rest % 100000000 * 10)
        text_add_char(&text, (char)('0' + rest / 100000000));
    return text_string(&text);
}

static void open_family(struct metrics *metrics, struct metric_family family, const char *type)
{
    if (metrics->open_family && strcmp(metrics->open_family, family.name) == 0)
        return;
    metrics->open_family = family.name;
    text_add(metrics->out,
             format_strings(metrics->out->pool, "# HELP gpuprof_%s %s\n# TYPE gpuprof_%s %s\n",
                            family.name, family.help, family.name, type));
}

static void add_sample(struct metrics *metrics, const char *name, const char *suffix,
                       const char *labels, const char *value)
{
    text_add(metrics->out, format_strings(metrics->out->pool, "gpuprof_%s%s{%s%s%s} %s\n", name,
                                          suffix, metrics->common_labels, labels ? "," : "",
                                          labels ? labels : "", value));
}

void metrics_add(struct metrics *metrics, struct metric_family family, const char *labels,
                 int64_t value)
{
    if (value < 0)
        return;
    struct pool *pool = metrics->out->pool;
    const char *ending = strrchr(family.name, '_');
    open_family(metrics, family, ending && strcmp(ending, "_total") == 0 ? "counter" : "gauge");
    add_sample(metrics, family.name, "", labels,
               family.unit == UNIT_NS ? seconds(pool, value) : format_number(pool, value));
}

void metrics_add_largest(struct metrics *metrics, struct metric_family family,
                         struct name_sums *sums, const char *rest_labels)
{
    name_sums_sort(sums);
    int64_t rest = PROFILE_NULL;
    for (size_t i = 0; i < sums->entries.count; i++) {
        const struct name_sum *entry = sums->entries.items[i];
        if (i < METRICS_MOST_SERIES && strcmp(entry->name, rest_labels) != 0)
            metrics_add(metrics, family, entry->name, entry->sum);
        else
            rest = profile_sum(rest, entry->sum);
    }
    metrics_add(metrics, family, rest_labels, rest);
}

static void add_bucket(struct metrics *metrics, const char *name, const char *labels,
                       const char *bound, int64_t count)
{
    struct pool *pool = metrics->out->pool;
    add_sample(metrics, name, "_bucket", format_strings(pool, "%s,le=\"%s\"", labels, bound),
               format_number(pool, count));
}

/* The bounds are powers of two in nanoseconds, where the profile's own buckets end. */
void metrics_add_histogram(struct metrics *metrics, struct metric_family family, const char *labels,
                           const struct profile_duration *duration)
{
    static const unsigned powers[] = {20, 23, 27, 30, 33, 36, 39};
    struct pool *pool = metrics->out->pool;
    const struct profile_histogram *histogram = &duration->histogram;
    int64_t count = duration->count > 0 ? duration->count : 0, below = 0;
    open_family(metrics, family, "histogram");
    for (size_t i = 0, next = 0; i < sizeof powers / sizeof *powers; i++) {
        uint64_t bound_ns = UINT64_C(1) << powers[i];
        for (; next < histogram->length && histogram->first + next < duration_bucket(bound_ns);
             next++)
            below = profile_sum(below, histogram->counts[next]);
        add_bucket(metrics, family.name, labels, seconds(pool, (int64_t)bound_ns),
                   below < count ? below : count);
    }
    add_bucket(metrics, family.name, labels, "+Inf", count);
    add_sample(metrics, family.name, "_sum", labels,
               seconds(pool, duration->total_ns > 0 ? duration->total_ns : 0));
    add_sample(metrics, family.name, "_count", labels, format_number(pool, count));
}
