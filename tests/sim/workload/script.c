/* Parses a script and runs its statements. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "workload.h"

_Thread_local long repeat_number, thread_number;
_Thread_local bool may_fail;
_Thread_local uint64_t random_state;

void script_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("workload: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(99);
}

uint64_t script_random(void)
{
    /* A Weyl sequence, scrambled so that neighbouring seeds have nothing in common. */
    uint64_t bits = random_state += 0x9e3779b97f4a7c15;
    for (int round = 0; round < 3; round++)
        bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
    return bits ^ bits >> 32;
}

static uint64_t quantity(const char *word)
{
    static const struct {
        const char *suffix;
        double factor;
    } units[] = {{"", 1},    {"ns", 1},      {"us", 1e3},    {"ms", 1e6},
                 {"s", 1e9}, {"K", 1 << 10}, {"M", 1 << 20}, {"G", 1 << 30}};
    char *suffix;
    double number = strtod(word, &suffix);
    for (size_t i = 0; suffix != word && i < sizeof units / sizeof *units; i++)
        if (!strcmp(suffix, units[i].suffix))
            return (uint64_t)(number * units[i].factor + 0.001);
    script_fail("'%s' is not a number", word);
}

uint64_t script_number(const char *word, uint64_t fallback)
{
    if (!word)
        return fallback;
    const char *dots = strstr(word, "..");
    if (!dots)
        return quantity(word);
    uint64_t low = quantity(strndupa(word, (size_t)(dots - word))), high = quantity(dots + 2);
    if (high < low)
        script_fail("'%s' is an empty range", word);
    return low + script_random() % (high - low + 1);
}

/* Reads statements up to a closing brace or the end of the text. */
static struct statement *parse(const char **text)
{
    struct statement *first = NULL, **link = &first, *open = NULL;
    while (*(*text += strspn(*text, " \t"))) {
        size_t length = strcspn(*text, " \t\n;{}");
        if (length == 0) {
            char mark = *(*text)++;
            if (mark == '}')
                break;
            if (mark == '{' && open)
                open->body = parse(text);
            open = NULL;
            continue;
        }
        if (!open) {
            open = *link = calloc(1, sizeof *open);
            link = &open->next;
        }
        if (open->count == MAX_WORDS)
            script_fail("'%s' has too many words", open->words[0]);
        open->words[open->count++] = strndup(*text, length);
        *text += length;
    }
    return first;
}

/* Gives the word itself if there is nothing in it to replace. */
static char *expand(char *word)
{
    if (!strpbrk(word, "\\%"))
        return word;
    char *expanded = malloc(10 * strlen(word) + 1), *end = expanded;
    for (const char *at = word; *at; at++) {
        if (at[0] == '%' && (at[1] == 'i' || at[1] == 't')) {
            end += sprintf(end, "%ld", *++at == 'i' ? repeat_number : thread_number);
        } else if (at[0] == '\\' && at[1] && at[2]) {
            *end++ = (char)strtol((char[]){at[1], at[2], 0}, NULL, 16);
            at += 2;
        } else {
            *end++ = *at;
        }
    }
    *end = '\0';
    return expanded;
}

static const struct verb *find_verb(const struct verb *verb, const char *name)
{
    while (verb->name && strcmp(verb->name, name) != 0)
        verb++;
    return verb->name ? verb : NULL;
}

static void run_statement(const struct statement *statement)
{
    may_fail = statement->count > 1 && !strcmp(statement->words[0], "try");
    char *const *words = statement->words + may_fail;
    int count = statement->count - may_fail - 1;
    const struct verb *verb = find_verb(gpu_verbs, *words) ?: find_verb(memory_verbs, *words) ?: find_verb(host_verbs, *words);
    if (!verb || count < verb->least_arguments)
        script_fail("'%s' is no statement, or lacks an argument", *words);
    char *arguments[MAX_WORDS] = {0};
    for (int i = 0; i < count; i++)
        arguments[i] = expand(words[i + 1]);
    verb->run(arguments, statement->body);
    for (int i = 0; i < count; i++)
        if (arguments[i] != words[i + 1])
            free(arguments[i]);
}

void script_run(const struct statement *first)
{
    for (; first; first = first->next)
        run_statement(first);
}

int script_main(const char *script)
{
    script_run(parse(&script));
    return 0;
}
