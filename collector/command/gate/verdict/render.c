#include "command/gate/verdict/render.h"

#include <math.h>
#include <string.h>

#include "command/export/escape.h"
#include "command/export/markdown.h"
#include "command/gate/verdict/culprits.h"
#include "command/os/printf.h"
#include "report/json/json.h"
#include "report/labels/units.h"
#include "report/text/table.h"

/* Text and Markdown show only the weightiest findings of each status. JSON and JUnit have all. */
enum { MAX_SENTENCES = 12, MAX_TIME_ROWS = 12, MAX_BUDGET_ROWS = 120, MAX_NAME_COLUMNS = 200 };

static const struct look {
    const char *word;
    enum tone tone;
    const char *mark;
} looks[STATUS_COUNT] = {
    [STATUS_ERROR] = {"Error", TONE_BAD, "\u26d4"},
    [STATUS_REGRESSION] = {"Regression", TONE_BAD, "\u274c"},
    [STATUS_INCONCLUSIVE] = {"Inconclusive", TONE_WARNING, "\u2754"},
    [STATUS_NOT_JUDGED] = {"Not judged", TONE_FAINT, ""},
    [STATUS_NEW] = {"New", TONE_PLAIN, ""},
    [STATUS_GONE] = {"Gone", TONE_PLAIN, ""},
    [STATUS_IMPROVED] = {"Improved", TONE_GOOD, ""},
    [STATUS_PASS] = {"Pass", TONE_GOOD, "\u2705"},
};

struct sentence {
    enum status status;
    const char *text;
};

static void add_sentence(struct pool *pool, struct list *sentences, enum status status,
                         const char *text)
{
    struct sentence *sentence = pool_alloc(pool, sizeof *sentence);
    *sentence = (struct sentence){status, text};
    list_append(pool, sentences, sentence);
}

/* A kernel's name may run to several KiB. */
static const char *with_short_name(struct pool *pool, const struct finding *finding)
{
    const char *name = finding->kernel;
    const char *at = name && strlen(name) > MAX_NAME_COLUMNS ? strstr(finding->text, name) : NULL;
    if (!at)
        return finding->text;
    return pool_printf(pool, "%.*s%s%s", (int)(at - finding->text), finding->text,
                       display_cut(pool, display_safe(pool, name), MAX_NAME_COLUMNS, CUT_SYMBOL),
                       at + strlen(name));
}

static const char *and_more(struct pool *pool, int64_t count)
{
    return pool_printf(pool, "and %s more; --format json lists them all",
                       format_count(pool, count));
}

/* What did not simply pass, in words. */
static struct list sentences_of(struct pool *pool, const struct verdict *verdict)
{
    struct list sentences = {0};
    int64_t counts[STATUS_COUNT] = {0};
    const struct list *findings = &verdict->findings;
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = findings->items[i];
        enum status status = finding->status;
        bool is_last = i + 1 == findings->count ||
                       ((struct finding *)findings->items[i + 1])->status != status;
        if (status == STATUS_PASS)
            break;
        if (++counts[status] <= MAX_SENTENCES)
            add_sentence(pool, &sentences, status, with_short_name(pool, finding));
        else if (is_last)
            add_sentence(pool, &sentences, status, and_more(pool, counts[status] - MAX_SENTENCES));
    }
    return sentences;
}

static const char *const culprit_headings[] = {
    "Candidates, since the profiles do not settle which is the cause", "Where"};

/* Of const char *: the places that are certain, or those that are not. */
static struct list culprit_sentences(struct pool *pool, const struct list *culprits, bool certain)
{
    struct list sentences = {0};
    int64_t count = 0;
    for (size_t i = 0; i < culprits->count; i++) {
        const struct culprit *culprit = culprits->items[i];
        if (culprit->is_certain == certain && ++count <= MAX_SENTENCES)
            list_append(pool, &sentences, (void *)culprit_sentence(pool, culprit));
    }
    if (count > MAX_SENTENCES)
        list_append(pool, &sentences, (void *)and_more(pool, count - MAX_SENTENCES));
    return sentences;
}

const char *metric_fitted(struct pool *pool, const char *metric, const char *kernel, size_t columns)
{
    enum { OTHER_COLUMNS = 51, LEAST_FOR_A_NAME = 16 };
    const char *figure = strrchr(metric, ']');
    size_t room = columns > OTHER_COLUMNS ? columns - OTHER_COLUMNS : 0;
    const char *open = strchr(metric, '[');
    if (!kernel || !figure || !open || figure < open || !figure[1] || columns == 0 ||
        strlen(metric) <= room)
        return metric;
    const char *label = pool_text_bytes(pool, open + 1, (size_t)(figure - open - 1));
    figure = pool_text_bytes(pool, figure + 2, strcspn(figure + 2, "."));
    room = room > LEAST_FOR_A_NAME + strlen(figure) ? room - strlen(figure) - 1 : LEAST_FOR_A_NAME;
    return pool_printf(pool, "%s %s",
                       display_cut(pool, display_safe(pool, label), room, CUT_MIDDLE), figure);
}

static void add_amount(struct table *table, double value, enum unit unit)
{
    table_value(table, quantity_format(table->pool, value, unit), value);
}

static void add_budget_row(struct table *table, const struct finding *finding)
{
    table_text(table, finding->metric);
    add_amount(table, finding->value, finding->unit);
    add_amount(table, finding->limit, finding->unit);
    table_end_row(table, TONE_PLAIN);
}

static void add_time_row(struct table *table, const struct finding *finding, size_t width)
{
    struct pool *pool = table->pool;
    table_text(table, metric_fitted(pool, finding->title, finding->kernel, width));
    add_amount(table, finding->baseline, finding->unit);
    add_amount(table, finding->value, finding->unit);
    table_text(table, format_change(pool, finding->change));
    table_text(table, pool_printf(pool, "%s to %s", format_change(pool, finding->change_low),
                                  format_change(pool, finding->change_high)));
    table_end_row(table, TONE_PLAIN);
}

/*
 * Whether a passed time gets a row. One that is tiny, or passed only as
 * negligible, would confuse.
 */
static bool is_telling_time(const struct finding *finding, double threshold)
{
    bool is_tiny = finding->unit != UNIT_NS || (!finding->kernel && finding->value < 1e6);
    return (!is_tiny && finding->change_high < threshold) || strcmp(finding->metric, "wall") == 0;
}

/* The checks that passed by one method: all of a budget, and the largest times. */
static struct table *table_of(struct pool *pool, const struct verdict *verdict, const char *method,
                              size_t width)
{
    static const struct column of_budget[] = {
        {"metric", .cut = CUT_MIDDLE}, {.title = "now"}, {.title = "limit"}, {0}};
    static const struct column of_times[] = {
        {"metric", .cut = CUT_MIDDLE}, {.title = "baseline"},     {.title = "now"},
        {.title = "change"},           {.title = "95% interval"}, {0}};
    bool is_budget = strcmp(method, METHOD_BUDGET) == 0;
    struct table *table = is_budget ? table_new(pool, "Within budget", of_budget)
                                    : table_new(pool, "Times that held", of_times);
    for (size_t i = 0; i < verdict->findings.count; i++) {
        const struct finding *finding = verdict->findings.items[i];
        if (finding->status != STATUS_PASS || strcmp(finding->method, method) != 0)
            continue;
        if (is_budget && table_rows(table) < MAX_BUDGET_ROWS)
            add_budget_row(table, finding);
        if (!is_budget && table_rows(table) < MAX_TIME_ROWS &&
            is_telling_time(finding, verdict->threshold))
            add_time_row(table, finding, width);
    }
    return table;
}

static const char *const tabled_methods[] = {METHOD_BUDGET, METHOD_INTERVAL};

enum { TABLE_COUNT = sizeof tabled_methods / sizeof *tabled_methods };

static void write_text(struct text *out, const struct verdict *verdict,
                       const struct text_style *style)
{
    struct pool *pool = out->pool;
    const struct look *look = &looks[verdict->status];
    text_add_paragraph(out, style, look->tone, pool_printf(pool, "%s: ", look->word),
                       verdict->summary);
    struct list culprits = culprits_of(pool, verdict);
    for (int certain = 1; certain >= 0; certain--) {
        struct list places = culprit_sentences(pool, &culprits, certain);
        if (places.count > 0) {
            text_add_char(out, '\n');
            text_add_wrapped(out, style, TONE_STRONG, 0,
                             pool_printf(pool, "%s:", culprit_headings[certain]));
        }
        for (size_t i = 0; i < places.count; i++)
            text_add_paragraph(out, style, look->tone, "  - ", places.items[i]);
    }
    struct list sentences = sentences_of(pool, verdict);
    for (size_t i = 0; i < sentences.count; i++) {
        const struct sentence *sentence = sentences.items[i];
        const struct sentence *before = i > 0 ? sentences.items[i - 1] : NULL;
        look = &looks[sentence->status];
        if (sentence->status != (before ? before->status : verdict->status) ||
            (!before && culprits.count > 0)) {
            text_add_char(out, '\n');
            text_add_toned(out, style, look->tone, look->word);
            text_add(out, ":\n");
        }
        text_add_paragraph(out, style, look->tone, "  - ", sentence->text);
    }
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        struct table *table = table_of(pool, verdict, tabled_methods[i], style_columns(style));
        text_add(out, table_rows(table) > 0 ? "\n" : "");
        table_draw(out, table, style);
    }
    text_add(out, verdict->notes.count > 0 ? "\n" : "");
    for (size_t i = 0; i < verdict->notes.count; i++)
        text_add_paragraph(out, style, TONE_FAINT, "Note: ", verdict->notes.items[i]);
}

static void write_markdown(struct text *out, const struct verdict *verdict)
{
    struct pool *pool = out->pool;
    const struct look *look = &looks[verdict->status];
    text_add(out, pool_printf(pool, "### %s gpuprof: %s\n\n", look->mark, verdict->status_name));
    markdown_add_text(out, verdict->summary);
    text_add(out, "\n\n");
    struct list culprits = culprits_of(pool, verdict);
    for (int certain = 1; certain >= 0; certain--) {
        struct list places = culprit_sentences(pool, &culprits, certain);
        if (places.count > 0)
            text_add(out, pool_printf(pool, "**%s**\n\n", culprit_headings[certain]));
        for (size_t i = 0; i < places.count; i++) {
            text_add(out, "- ");
            markdown_add_text(out, places.items[i]);
            text_add(out, i + 1 < places.count ? "\n" : "\n\n");
        }
    }
    text_add(out, culprits.count > 0 ? "**Findings**\n\n" : "");
    struct list sentences = sentences_of(pool, verdict);
    for (size_t i = 0; i < sentences.count; i++) {
        const struct sentence *sentence = sentences.items[i];
        text_add(out, pool_printf(pool, "- **%s:** ", looks[sentence->status].word));
        markdown_add_text(out, sentence->text);
        text_add(out, i + 1 < sentences.count ? "\n" : "\n\n");
    }
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        struct table *table = table_of(pool, verdict, tabled_methods[i], 0);
        if (table_rows(table) == 0)
            continue;
        text_add(out, pool_printf(pool, "**%s**\n\n", table->title));
        markdown_add_table(out, table);
    }
    for (size_t i = 0; i < verdict->notes.count; i++) {
        text_add(out, "> ");
        markdown_add_text(out, verdict->notes.items[i]);
        text_add(out, "\n\n");
    }
}

void verdict_write(struct text *out, const struct verdict *verdict, enum verdict_format format,
                   const struct text_style *style)
{
    switch (format) {
    case VERDICT_TEXT:
        write_text(out, verdict, style);
        break;
    case VERDICT_JSON:
        json_write(out, &verdict_shape, verdict);
        break;
    case VERDICT_MARKDOWN:
        write_markdown(out, verdict);
        break;
    case VERDICT_JUNIT:
        verdict_write_junit(out, verdict);
        break;
    case VERDICT_GITHUB:
        write_text(out, verdict, style);
        verdict_write_github(out, verdict);
        break;
    }
}
