#include "report/labels/commands.h"

#include <string.h>

#include "base/path.h"
#include "report/labels/display.h"
#include "report/labels/labels.h"
#include "report/labels/units.h"

enum { SHORT_COLUMNS = 26, LONG_VALUE_BYTES = 16, VALUE_COLUMNS = 32, MOST_DIFFERENCES = 4 };

/* An operand, or a flag with its value. */
struct argument {
    const char *text;
    size_t value_at;   /* past "--flag " or "name=" */
    const char *key;   /* in the set's `arguments` */
    size_t same_bytes; /* of its start, that its counterparts in other commands have too */
    bool tells;
};

struct command {
    const char *program;
    struct list arguments; /* of struct argument; the first is the path of the program or script */
    struct name_sums keys;
    bool is_compared;
};

struct command_set command_set(struct pool *pool)
{
    return (struct command_set){{.pool = pool}, {.pool = pool}, {.pool = pool}};
}

/* An interpreter and its own flags are left out. */
static struct list from_program_on(const struct profile_process *process)
{
    const char *program = process_program(process);
    struct list words = {.items = process->command.items, .count = process->command.count};
    while (words.count > 1 && path_base_name(words.items[0]) != program) {
        words.items++;
        words.count--;
    }
    return words;
}

static const char *whole_text(struct pool *pool, const struct profile_process *process)
{
    struct list words = from_program_on(process);
    struct text text = {.pool = pool};
    for (size_t i = 0; i < words.count; i++) {
        text_add(&text, words.items[i]);
        text_add_char(&text, '\n');
    }
    return text_string(&text);
}

static struct command *parsed(struct pool *pool, const struct profile_process *process)
{
    struct list words = from_program_on(process);
    struct command *command = pool_alloc(pool, sizeof *command);
    *command = (struct command){process_program(process), .keys.pool = pool};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *next = i + 1 < words.count ? words.items[i + 1] : "-";
        const char *sign = strchr(word, '=');
        struct argument *argument = pool_alloc(pool, sizeof *argument);
        *argument = (struct argument){word, .value_at = sign ? (size_t)(sign - word) + 1 : 0};
        if (i > 0 && word[0] == '-' && !sign && next[0] != '-') {
            argument->text = format_strings(pool, "%s %s", word, next);
            argument->value_at = strlen(word) + 1;
            i++;
        }
        argument->key = format_strings(pool, "%s %s", command->program, argument->text);
        list_append(pool, &command->arguments, argument);
    }
    return command;
}

void command_set_add(struct command_set *set, const struct profile_process *process)
{
    struct pool *pool = set->commands.pool;
    const char *text = whole_text(pool, process);
    if (process->command.count == 0 || name_sums_find(&set->commands, text))
        return;
    struct command *command = parsed(pool, process);
    name_sums_file(&set->commands, text, 1, command);
    name_sums_file(&set->programs, command->program, 1, command);
    for (size_t i = 0; i < command->arguments.count; i++) {
        const char *key = ((const struct argument *)command->arguments.items[i])->key;
        if (name_sums_add(&command->keys, key, 1)->sum == 1)
            name_sums_file(&set->arguments, key, 1, command);
    }
}

/* The longest start that `text` shares with any of the command's arguments. */
static size_t same_start(const char *text, const struct command *other)
{
    size_t longest = 0;
    for (size_t i = 0; i < other->arguments.count; i++) {
        const char *theirs = ((const struct argument *)other->arguments.items[i])->text;
        size_t length = 0;
        while (text[length] && text[length] == theirs[length])
            length++;
        longest = length > longest ? length : longest;
    }
    return longest;
}

/* Marks each argument that some command lacks which had all those marked before it. */
static void compare(const struct command_set *set, struct command *command)
{
    enum { SAMPLES = 16 };
    const struct name_sum *all = name_sums_find(&set->programs, command->program);
    struct list alike = all->items;
    size_t marked = 0;
    command->is_compared = true;
    for (size_t i = 0; i < command->arguments.count && alike.count > 1; i++) {
        struct argument *argument = command->arguments.items[i];
        if (name_sums_find(&set->arguments, argument->key)->sum == all->sum)
            continue;
        struct list still_alike = {0};
        argument->same_bytes = SIZE_MAX;
        for (size_t at = 0, samples = 0; at < alike.count; at++) {
            struct command *other = alike.items[at];
            if (name_sums_find(&other->keys, argument->key)) {
                list_append(set->commands.pool, &still_alike, other);
            } else if (samples++ < SAMPLES) {
                size_t same = same_start(argument->text, other);
                argument->same_bytes = same < argument->same_bytes ? same : argument->same_bytes;
            }
        }
        argument->tells = still_alike.count < alike.count;
        alike = still_alike;
        if (argument->tells && ++marked == MOST_DIFFERENCES)
            return;
    }
}

static const struct command *compared(const struct command_set *set,
                                      const struct profile_process *process)
{
    const struct name_sum *entry =
        name_sums_find(&set->commands, whole_text(set->commands.pool, process));
    struct command *command = entry ? entry->items.items[0] : NULL;
    if (command && !command->is_compared)
        compare(set, command);
    return command;
}

/* A long value loses the start that all have: "--config …/large.yaml". */
static const char *telling_part(struct pool *pool, const struct argument *argument)
{
    const char *text = argument->text, *value = text + argument->value_at;
    const char *rest = text + argument->same_bytes;
    while (rest > value &&
           (!*rest || !strchr("/_-.,", *rest) || rest == text + argument->same_bytes))
        rest--;
    if (strlen(value) > LONG_VALUE_BYTES && rest > value + 1)
        value = format_strings(pool, "…%s", rest);
    return format_strings(pool, "%s%s",
                          display_safe(pool, pool_text_bytes(pool, text, argument->value_at)),
                          display_cut(pool, display_safe(pool, value), VALUE_COLUMNS, CUT_MIDDLE));
}

const char *command_difference(const struct command_set *set, const struct profile_process *process)
{
    const struct command *command = compared(set, process);
    struct text text = {.pool = set->commands.pool};
    for (size_t i = 0; command && i < command->arguments.count; i++) {
        const struct argument *argument = command->arguments.items[i];
        if (!argument->tells || strcmp(argument->text, command->program) == 0)
            continue;
        text_add(&text, text.length ? " " : "");
        text_add(&text, telling_part(text.pool, argument));
    }
    return text_string(&text);
}

const char *command_in_short(const struct command_set *set, const struct profile_process *process)
{
    struct pool *pool = set->commands.pool;
    const struct command *command = compared(set, process);
    if (!command)
        return NULL;
    const struct argument *script = command->arguments.items[0];
    struct text text = {.pool = pool};
    text_add(&text,
             script->tells ? telling_part(pool, script) : display_safe(pool, command->program));
    bool is_alone = !*command_difference(set, process), has_skipped = false;
    for (size_t i = 1; i < command->arguments.count; i++) {
        const struct argument *argument = command->arguments.items[i];
        const char *part =
            argument->tells ? telling_part(pool, argument) : display_safe(pool, argument->text);
        bool fits = display_width(text_string(&text)) + 1 + display_width(part) <= SHORT_COLUMNS;
        bool is_shown = argument->tells || (is_alone && fits && !has_skipped);
        if (is_shown || !has_skipped)
            text_add(&text, format_strings(pool, " %s", is_shown ? part : "…"));
        has_skipped = !is_shown;
    }
    return text_string(&text);
}
