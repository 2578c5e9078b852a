#include "command/metrics/exposition.h"

#include <string.h>

#include "base/hash.h"
#include "base/numbers.h"
#include "report/labels/units.h"

struct row {
    const char *labels;
    int64_t values[];
};

static bool has_labels(const void *row, const void *labels)
{
    return strcmp(((const struct row *)row)->labels, labels) == 0;
}

void exposition_add(struct exposition *exposition, const struct group *group, bool at_zero)
{
    size_t width = group_specs[group->kind].width;
    uint64_t hash = hash_text(group->kind, group->labels);
    struct row *row = index_find(&exposition->by_labels, hash, has_labels, group->labels);
    bool is_first = !row;
    if (is_first) {
        row = pool_alloc(exposition->pool, sizeof *row + width * sizeof *row->values);
        row->labels = group->labels;
        index_add(exposition->pool, &exposition->by_labels, hash, row);
        list_append(exposition->pool, &exposition->rows[group->kind], row);
    }
    for (size_t i = 0; i < width; i++) {
        enum value_rule rule = family_of_value(group->kind, i)->rule;
        int64_t value = group->values[i];
        if (at_zero && rule == VALUE_COUNTER && value > 0)
            value = 0;
        row->values[i] = is_first ? value : value_joined(rule, row->values[i], value);
    }
}

/* Exactly, with no trailing zeroes. */
static void add_seconds(struct text *out, int64_t ns)
{
    text_add_int(out, ns / 1000000000);
    text_add(out, ns % 1000000000 ? "." : "");
    for (int64_t rest = ns % 1000000000; rest > 0; rest = rest % 100000000 * 10)
        text_add_char(out, (char)('0' + rest / 100000000));
}

static void add_head(struct text *out, const char *name, const char *help, const char *type)
{
    text_add(out, format_strings(out->pool, "# HELP gpuprof_%s %s\n# TYPE gpuprof_%s %s\n", name,
                                 help, name, type));
}

/* All of a sample but its last label, if it has a bound, and its value. */
static void open_sample(struct text *out, const struct metric_family *family, const char *suffix,
                        const char *labels, size_t at)
{
    const char *parts[] = {"gpuprof_", family->name, suffix, "{", labels};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        text_add(out, parts[i]);
    if (!family->key)
        return;
    text_add_char(out, ',');
    text_add(out, family->key);
    text_add(out, "=\"");
    text_add(out, family->labels[at]);
    text_add_char(out, '"');
}

static void close_sample(struct text *out, int64_t value, enum value_form form)
{
    text_add(out, "} ");
    if (form == FORM_SECONDS)
        add_seconds(out, value);
    else
        text_add_int(out, value);
    text_add_char(out, '\n');
}

static void add_histogram(struct text *out, const struct metric_family *family, const char *labels,
                          size_t at, const int64_t *values)
{
    for (size_t i = 0; i <= PHASE_ALL; i++) {
        open_sample(out, family, "_bucket", labels, at);
        text_add(out, ",le=\"");
        if (i < PHASE_BOUNDS)
            add_seconds(out, phase_bounds_ns[i]);
        text_add(out, i < PHASE_BOUNDS ? "\"" : "+Inf\"");
        close_sample(out, values[i], FORM_COUNT);
    }
    open_sample(out, family, "_sum", labels, at);
    close_sample(out, values[PHASE_SUM], FORM_SECONDS);
    open_sample(out, family, "_count", labels, at);
    close_sample(out, values[PHASE_ALL], FORM_COUNT);
}

static void add_samples(struct text *out, const struct metric_family *family, const struct row *row,
                        size_t first, int64_t now_s)
{
    for (size_t at = 0; at < (family->key ? family->count : 1); at++) {
        int64_t value = row->values[first + at];
        if (family->form == FORM_INCOMPLETE)
            value = value > now_s - INCOMPLETE_S || row->values[PROGRAM_IS_LACKING] > 0;
        if (family->form == FORM_HISTOGRAM) {
            add_histogram(out, family, row->labels, at, &row->values[first + at * PHASE_VALUES]);
        } else {
            open_sample(out, family, "", row->labels, at);
            close_sample(out, higher(value, 0), family->form);
        }
    }
}

/* What was never measured has no series. */
static void add_family(struct text *out, const struct metric_family *family, size_t first,
                       const struct list *rows, int64_t now_s)
{
    const char *type = family->rule == VALUE_COUNTER ? "counter" : "gauge";
    for (size_t i = 0, written = 0; i < rows->count; i++) {
        const struct row *row = rows->items[i];
        if (row->values[first] < 0)
            continue;
        if (written++ == 0)
            add_head(out, family->name, family->help,
                     family->form == FORM_HISTOGRAM ? "histogram" : type);
        add_samples(out, family, row, first, now_s);
    }
}

static int by_labels(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    return strcmp(a->labels, b->labels);
}

void exposition_write(struct exposition *exposition, int64_t now_s, struct text *out)
{
    for (size_t kind = 0; kind < GROUP_KINDS; kind++) {
        const struct metric_family *families = group_specs[kind].families;
        list_sort(exposition->pool, &exposition->rows[kind], by_labels);
        for (size_t i = 0; i < group_specs[kind].width; i++)
            if (families[i].name && families[i].form != FORM_HIDDEN)
                add_family(out, &families[i], i, &exposition->rows[kind], now_s);
    }
}

void exposition_write_gauge(const char *name, const char *help, const char *labels, int64_t value,
                            struct text *out)
{
    add_head(out, name, help, "gauge");
    open_sample(out, &(struct metric_family){.name = name}, "", labels, 0);
    close_sample(out, value, FORM_COUNT);
}
