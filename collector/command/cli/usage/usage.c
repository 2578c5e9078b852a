/* gpuprof usage: who held which GPU when, and what they did with it. */
#include "command/cli/usage/usage.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/path.h"
#include "command/os/clock.h"
#include "command/records/record_file.h"
#include "command/store/database.h"
#include "command/usage/calendar.h"
#include "command/usage/formats.h"

static const char *const format_names[] = {"text", "json", "csv", "html", NULL};
static usage_writer *const writers[] = {usage_write_text, usage_write_json, usage_write_csv,
                                        usage_write_html};
enum { AS_TEXT, AS_JSON, AS_CSV, AS_HTML };

static int format_for_path(const char *path)
{
    const char *ending = path ? strrchr(path, '.') : NULL;
    for (int i = 0; ending && format_names[i]; i++)
        if (strcasecmp(ending + 1, format_names[i]) == 0)
            return i;
    return ending && strcasecmp(ending, ".htm") == 0 ? AS_HTML : AS_TEXT;
}

static void add_key(struct usage_query *query, enum usage_key key)
{
    if (!usage_query_has(query, key))
        query->keys[query->key_count++] = key;
}

static void read_keys(struct pool *pool, const struct usage *usage, const struct list *values,
                      struct usage_query *query)
{
    for (size_t i = 0; i < values->count; i++) {
        char *rest = pool_text(pool, values->items[i]);
        for (const char *word; (word = strsep(&rest, ","));) {
            enum usage_key key = 0;
            word += strspn(word, " ");
            while (key < USAGE_KEY_COUNT && strcasecmp(word, usage_key_names[key]) != 0)
                key++;
            if (key == USAGE_KEY_COUNT)
                cli_bad_usage(usage, "--by takes user, program, gpu or time, not '%s'", word);
            add_key(query, key);
        }
    }
    if (query->step_ns)
        add_key(query, USAGE_TIME);
    if (query->key_count)
        return;
    add_key(query, USAGE_USER);
    add_key(query, USAGE_PROGRAM);
}

static bool holds_measurements(const char *path)
{
    return has_record_magic(path) ||
           strncmp(path_base_name(path), STORE_FILE, strlen(STORE_FILE)) == 0;
}

int usage_main(struct pool *pool, int argc, char **argv)
{
    const char *since = NULL, *until = NULL, *step = NULL, *path = NULL;
    struct list keys = {0};
    int format = -1;
    bool is_full = false;
    const struct flag flags[] = {
        {"since", "TIME",
         "from then on: a time ago (90s, 1h, 7d) or a local date and time ('2026-03-01 02:00'); by "
         "default from the first record",
         FLAG_TEXT, .target = &since},
        {"until", "TIME", "up to then; by default up to now", FLAG_TEXT, .target = &until},
        {"by", "KEY",
         "a row for each user, program, gpu or time; may be repeated; by default user and program",
         FLAG_TEXTS, .target = &keys},
        {"step", "TIME", "by time, in rows of this length; by default one that suits the range",
         FLAG_TEXT, .target = &step},
        {"format", "FORMAT", "by default as FILE's ending suggests", FLAG_CHOICE, &format,
         .choices = format_names},
        {"output", "FILE", "write there, not to stdout", FLAG_TEXT, &path, .letter = 'o'},
        {"full", NULL, "in text and HTML, show every row", FLAG_SWITCH, .target = &is_full},
        {0},
    };
    const struct usage usage = {
        "usage",
        "DIR...",
        "Says who held the GPUs, how busy they kept them, and who waited for whom. It\n"
        "reads record folders, with the database of 'gpuprof watch' where there is one.\n",
        flags,
        .min_operands = 1,
        .max_operands = -1,
    };
    int first = cli_parse(pool, &usage, argc, argv);
    tzset();
    int64_t now_ns = epoch_now_ns();
    struct usage_query query = {instant_of_flag(pool, &usage, "since", since, now_ns),
                                instant_of_flag(pool, &usage, "until", until, now_ns), now_ns,
                                .step_ns = step_of_flag(pool, &usage, step)};
    if (since && until && query.since_epoch_ns > query.until_epoch_ns)
        cli_bad_usage(&usage, "--since %s (%s) is after --until %s (%s)", since,
                      calendar_format(pool, "%F %T", query.since_epoch_ns), until,
                      calendar_format(pool, "%F %T", query.until_epoch_ns));
    read_keys(pool, &usage, &keys, &query);
    format = format < 0 ? format_for_path(path) : format;
    if (path && holds_measurements(path))
        cli_bad_usage(&usage, "%s holds measurements, which the table would replace", path);

    struct usage_sources sources = {0};
    if (!usage_sources_read(&sources, pool, argv + first, (size_t)(argc - first), &query))
        return EXIT_BAD_INPUT;
    query.dropped_epoch_ns = sources.dropped_epoch_ns;
    struct usage_answer *answer = usage_ask(pool, &query, &sources.pieces);
    if (!answer)
        cli_bad_usage(&usage,
                      "--step %s would make over %d steps; give a longer one, or a shorter range",
                      step, USAGE_MOST_STEPS);
    answer->notes = sources.notes;
    for (size_t i = 0; (path || (format != AS_TEXT)) && i < answer->notes.count; i++)
        say("%s", (const char *)answer->notes.items[i]);
    struct text document = {.pool = pool};
    struct text_style style = cli_report_style(path ? -1 : STDOUT_FILENO, is_full);
    writers[format](&document, answer, &style);
    return cli_save(path, &document) ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}
