/* The tables of usage. */
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "command/usage/calendar.h"
#include "command/usage/locks.h"
#include "command/usage/view.h"
#include "report/labels/units.h"

enum { MOST_COLUMNS = 16, MOST_LOCK_NOTES = 4 };

struct tabling {
    struct pool *pool;
    const struct usage_answer *answer;
    unsigned columns;
    struct section *section;
    const char *time_format;
    double idle_unit; /* in byte-seconds */
    bool has_mixed;
    bool has_unknown;
};

static int64_t sharing_ns(const struct usage_sum *sum)
{
    return profile_sum(profile_sum(sum->waited_ns, sum->blocked_others_ns), sum->unlocked_busy_ns);
}

static const struct column *choose_columns(struct tabling *tabling)
{
    static const struct column keys[USAGE_KEY_COUNT] = {
        [USAGE_USER] = {"user", CUT_END, .least = 8},
        [USAGE_PROGRAM] = {"program", CUT_MIDDLE, .least = 14},
        [USAGE_GPU] = {"GPU", CUT_MIDDLE, .least = 10},
        [USAGE_TIME] = {"time", .left = true},
    };
    const struct usage_query *query = tabling->answer->query;
    struct column *columns = pool_array(tabling->pool, MOST_COLUMNS, sizeof *columns),
                  *next = columns;
    bool is_in_seconds = tabling->answer->total.idle_byte_seconds < 0x1p30 * 3600;
    tabling->idle_unit = is_in_seconds ? 0x1p30 : 0x1p30 * 3600;
    for (size_t i = 0; i < query->key_count; i++)
        *next++ = keys[query->keys[i]];
    if (tabling->columns & USAGE_OF_GPUS) {
        *next++ = (struct column){.title = "held"};
        *next++ = (struct column){.title = "busy"};
        *next++ = (struct column){"use", .optional = 4};
        *next++ = (struct column){is_in_seconds ? "idle GiB·s" : "idle GiB·h", .optional = 1};
        *next++ = (struct column){"peak", .optional = 3};
        *next++ = (struct column){"launches", .optional = 2};
    }
    if (tabling->columns & USAGE_OF_SHARING) {
        *next++ = (struct column){.title = "waited"};
        *next++ = (struct column){.title = "blocked others"};
        *next++ = (struct column){.title = "without lock"};
    }
    return columns;
}

static const char *time_format_of(struct pool *pool, const struct usage_answer *answer)
{
    int64_t start_ns = answer->start_epoch_ns, last_ns = answer->end_epoch_ns - 1;
    if (answer->step_ns >= DAY_NS)
        return "%a %F";
    bool is_one_day =
        !strcmp(calendar_format(pool, "%F", start_ns), calendar_format(pool, "%F", last_ns));
    bool is_one_zone =
        !strcmp(calendar_format(pool, "%z", start_ns), calendar_format(pool, "%z", last_ns));
    return format_strings(pool, "%s%s%s", is_one_day ? "" : "%b %d ",
                          answer->step_ns % (60 * SECOND_NS) ? "%T" : "%H:%M",
                          is_one_zone ? "" : " %Z");
}

static void add_keys(struct tabling *tabling, const struct usage_line *line)
{
    const struct usage_query *query = tabling->answer->query;
    const struct usage_group *group = line->group;
    for (size_t i = 0; i < query->key_count; i++) {
        const char *names[] = {group->user, group->program, group->gpu ? group->gpu->label : NULL};
        enum usage_key key = query->keys[i];
        if (key == USAGE_TIME)
            table_value(tabling->section->table,
                        calendar_format(tabling->pool, tabling->time_format, line->step_epoch_ns),
                        (double)line->step_epoch_ns / 1e9);
        else
            table_text(tabling->section->table, names[key] ? names[key] : "unknown");
    }
}

/* A figure that leaves something unmeasured out is a lower bound. */
static struct cell *add_figure(struct tabling *tabling, const char *text, double value,
                               bool is_partial)
{
    tabling->has_unknown |= isnan(value);
    tabling->has_mixed |= is_partial && !isnan(value);
    if (isnan(value))
        return table_value(tabling->section->table, "-", NAN);
    return table_value(tabling->section->table,
                       is_partial ? format_strings(tabling->pool, "≥%s", text) : text, value);
}

static double known(int64_t number)
{
    return number == PROFILE_NULL ? NAN : (double)number;
}

static struct cell *add_ns(struct tabling *tabling, int64_t ns, bool is_partial)
{
    return add_figure(tabling, usage_format_ns(tabling->pool, ns), known(ns), is_partial);
}

static const char *format_idle(struct pool *pool, double amount)
{
    if (amount >= 99.95 && amount < 0x1p62)
        return format_count(pool, (int64_t)(amount + 0.5));
    return amount == 0 ? "0" : format_real(pool, amount, amount < 9.995 ? 2 : 1);
}

static void add_use(struct tabling *tabling, const struct usage_sum *sum, bool is_total)
{
    struct pool *pool = tabling->pool;
    bool is_partial = sum->unmeasured_ns > 0;
    double use = known(sum->busy_ns) / known(sum->held_ns);
    add_ns(tabling, sum->held_ns, false);
    add_ns(tabling, sum->busy_ns, is_partial);
    /* A job may work with no memory of its own. */
    if (sum->held_ns == 0 || use > 1.005) {
        table_skip(tabling->section->table, 1);
    } else {
        add_figure(tabling, format_strings(pool, "%s%%", format_real(pool, 100 * use, 0)), use,
                   is_partial)
            ->is_share = !isnan(use);
    }
    add_figure(tabling, format_idle(pool, sum->idle_byte_seconds / tabling->idle_unit),
               sum->idle_byte_seconds, is_partial)
        ->tone = !is_total && usage_is_mostly_idle(sum) ? TONE_WARNING : TONE_PLAIN;
    add_figure(tabling, sum->peak_bytes ? format_bytes(pool, sum->peak_bytes) : "0",
               known(sum->peak_bytes), false);
    add_figure(tabling, format_count(pool, sum->launches), known(sum->launches), false);
}

static void add_sum(struct tabling *tabling, const struct usage_sum *sum, bool is_total)
{
    if (tabling->columns & USAGE_OF_GPUS)
        add_use(tabling, sum, is_total);
    if (tabling->columns & USAGE_OF_SHARING) {
        add_ns(tabling, sum->waited_ns, false);
        add_ns(tabling, sum->blocked_others_ns, false);
        add_ns(tabling, sum->unlocked_busy_ns, sum->unmeasured_ns > 0 && sum->unlocked_busy_ns > 0)
            ->tone = !is_total && sum->unlocked_busy_ns > 0 ? TONE_WARNING : TONE_PLAIN;
    }
    table_end_row(tabling->section->table, is_total ? TONE_STRONG : TONE_PLAIN);
}

/* One row for a time in which nothing happened, however many steps that is. */
static void add_quiet(struct tabling *tabling, int64_t from_ns, int64_t until_ns)
{
    const struct usage_query *query = tabling->answer->query;
    struct table *table = tabling->section->table;
    if (from_ns >= until_ns || tabling->columns != USAGE_OF_GPUS ||
        !usage_query_has(query, USAGE_TIME))
        return;
    const char *words =
        format_strings(tabling->pool, "%s quiet", format_ns(tabling->pool, until_ns - from_ns));
    for (size_t i = 0; i < query->key_count; i++)
        table_text(table, query->keys[i] == USAGE_TIME ? words : "");
    table_end_row(table, TONE_FAINT);
}

static void add_note(struct tabling *tabling, const char *text)
{
    struct note *note = pool_alloc(tabling->pool, sizeof *note);
    *note = (struct note){TONE_FAINT, .text = text};
    list_append(tabling->pool, &tabling->section->notes, note);
}

static void add_lock_notes(struct tabling *tabling)
{
    const struct list *gpus = &tabling->answer->unlocked;
    for (size_t i = 0; i < gpus->count && i < MOST_LOCK_NOTES; i++) {
        const struct usage_gpu *gpu = gpus->items[i];
        struct list locks = usage_locks_leading(tabling->pool, gpu);
        struct text names = {.pool = tabling->pool};
        for (size_t at = 0; at < locks.count && at < MOST_LOCK_NOTES; at++) {
            text_add(&names, at ? " and " : "");
            text_add(&names, ((const struct usage_lock *)locks.items[at])->name);
        }
        if (locks.count)
            add_note(tabling,
                     format_strings(tabling->pool,
                                    locks.count > 1 ? "GPU %s has no one lock: as many take %s."
                                                    : "The lock of GPU %s is %s.",
                                    gpu->label, text_string(&names)));
    }
}

static void add_notes(struct tabling *tabling, size_t left_out)
{
    const struct usage_answer *answer = tabling->answer;
    if (left_out)
        add_note(tabling, format_strings(tabling->pool, "%s in the total, and --full shows all.",
                                         format_counted(tabling->pool, (int64_t)left_out,
                                                        "more row is", "more rows are")));
    if (tabling->columns & USAGE_OF_GPUS && answer->lines.count > 1 &&
        !(answer->query->key_count == 1 && answer->query->keys[0] >= USAGE_GPU))
        add_note(tabling,
                 "A GPU that several hold at once counts once in a row, and in the total.");
    if (tabling->columns & USAGE_OF_GPUS && (tabling->has_mixed || tabling->has_unknown))
        add_note(tabling,
                 format_strings(tabling->pool,
                                "%s: a process ran without the library or with device time off, "
                                "or did not wait for its last kernels.",
                                !tabling->has_mixed    ? "- is not known"
                                : tabling->has_unknown ? "- is not known, and ≥ known in part"
                                                       : "≥ is known in part"));
    if (tabling->columns & USAGE_OF_SHARING)
        add_lock_notes(tabling);
}

static const char *subtitle_of(struct pool *pool, const struct usage_answer *answer)
{
    int64_t step_ns = answer->step_ns;
    if (step_ns == PROFILE_NULL)
        return NULL;
    static const struct {
        int64_t ns;
        const char *name;
    } units[] = {{DAY_NS, "d"}, {HOUR_NS, "h"}, {60 * SECOND_NS, "min"}, {SECOND_NS, "s"}};
    size_t unit = 0;
    while (step_ns % units[unit].ns)
        unit++;
    return format_strings(pool, "in steps of %s %s", format_count(pool, step_ns / units[unit].ns),
                          units[unit].name);
}

static int by_sharing(const void *left, const void *right)
{
    const struct usage_line *a = left, *b = right;
    return larger_first(sharing_ns(&a->sum), sharing_ns(&b->sum));
}

/* A table with only some of the columns has only the rows that say something in those. */
static struct list choose_lines(const struct tabling *tabling)
{
    const struct usage_answer *answer = tabling->answer;
    struct list lines = {0};
    for (size_t i = 0; i < answer->lines.count; i++) {
        struct usage_line *line = answer->lines.items[i];
        const struct usage_sum *sum = &line->sum;
        bool has_use =
            sum->held_ns > 0 || sum->busy_ns > 0 || sum->launches > 0 || sum->unmeasured_ns > 0;
        if (tabling->columns == USAGE_OF_GPUS
                ? has_use
                : tabling->columns != USAGE_OF_SHARING || sharing_ns(sum) > 0)
            list_append(tabling->pool, &lines, line);
    }
    if (tabling->columns == USAGE_OF_SHARING && answer->step_ns == PROFILE_NULL)
        list_sort(tabling->pool, &lines, by_sharing);
    return lines;
}

static void add_rows(struct tabling *tabling, const struct list *lines, size_t count)
{
    const struct usage_answer *answer = tabling->answer;
    int64_t shown_until_ns = answer->start_epoch_ns;
    for (size_t i = 0; i < count; i++) {
        const struct usage_line *line = lines->items[i];
        add_quiet(tabling, shown_until_ns, line->start_epoch_ns);
        shown_until_ns = line->end_epoch_ns;
        add_keys(tabling, line);
        add_sum(tabling, &line->sum, false);
    }
    if (count == lines->count)
        add_quiet(tabling, shown_until_ns, answer->end_epoch_ns);
    if (lines->count > 1) {
        table_text(tabling->section->table, "total")->is_remainder = true;
        table_skip(tabling->section->table, answer->query->key_count - 1);
        add_sum(tabling, &answer->total, true);
    }
}

struct section *usage_section(struct pool *pool, const struct usage_answer *answer,
                              unsigned columns, size_t most_rows)
{
    struct section *section = pool_alloc(pool, sizeof *section);
    struct tabling tabling = {pool, answer, columns, .section = section};
    struct list lines = choose_lines(&tabling);
    if (!lines.count)
        return NULL;
    tabling.time_format = time_format_of(pool, answer);
    *section = (struct section){"usage", columns == USAGE_OF_SHARING ? "Sharing" : "Usage",
                                subtitle_of(pool, answer), .is_main = true};
    const char *title = section->subtitle
                            ? format_strings(pool, "%s (%s)", section->title, section->subtitle)
                            : section->title;
    section->table = table_new(pool, title, choose_columns(&tabling));
    size_t count = lines.count < most_rows ? lines.count : most_rows;
    add_rows(&tabling, &lines, count);
    add_notes(&tabling, lines.count - count);
    return section;
}
