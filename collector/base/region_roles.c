#include "base/region_roles.h"

#include <string.h>

#include "base/hash.h"

/* A run of letters and digits. */
struct name_word {
    const char *text;
    size_t length;
    size_t letters; /* before its first digit */
};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_capital(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_letter(char c)
{
    return is_capital(c) || (c >= 'a' && c <= 'z') || (c & 0x80);
}

/* The first word at or after `text`; its length is 0 if there is none. */
static struct name_word word_at(const char *text)
{
    while (*text && !is_letter(*text) && !is_digit(*text))
        text++;
    struct name_word word = {text, 0, 0};
    while (is_letter(text[word.letters]))
        word.letters++;
    while (is_letter(text[word.length]) || is_digit(text[word.length]))
        word.length++;
    return word;
}

static struct name_word word_after(struct name_word word)
{
    return word_at(word.text + word.length);
}

/* Whether its letters are `wanted` in either case, or end with it as those of "trainStep" do. */
static bool ends_with(struct name_word word, const char *wanted)
{
    size_t length = strlen(wanted);
    if (word.letters < length)
        return false;
    const char *end = word.text + word.letters - length;
    for (size_t i = 0; i < length; i++)
        if ((end[i] | ' ') != wanted[i])
            return false;
    return end == word.text || is_capital(*end);
}

static bool names_a_request(const char *name)
{
    static const char methods[][8] = {"GET ", "POST ", "PUT ", "PATCH ", "DELETE "};
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++)
        if (strncmp(name, methods[i], strlen(methods[i])) == 0)
            return true;
    return ends_with(word_at(name), "req") || ends_with(word_at(name), "request");
}

/* "step 3 of 10", "iter_7". */
static bool starts_with_a_numbered_step(const char *name)
{
    struct name_word first = word_at(name);
    const char *rest = first.text + first.letters;
    while (*rest && strchr(" _-:=", *rest))
        rest++;
    return (ends_with(first, "step") || ends_with(first, "iter")) &&
           (!*rest || *rest == '#' || is_digit(*rest));
}

/* The step of an optimizer or a scheduler is only a part of one. */
static bool ends_with_a_step(const char *name)
{
    struct name_word last = word_at(name);
    for (struct name_word word = last; word.length; word = word_after(word))
        last = word.letters > 2 ? word : last;
    return (ends_with(last, "step") || ends_with(last, "iteration") ||
            ends_with(last, "request")) &&
           !strstr(name, "ptim") && !strstr(name, "ched");
}

enum region_role region_role_of(const char *name)
{
    if (strstr(name, ".py::") || strcmp(name, "(fixtures)") == 0)
        return REGION_IS_TEST;
    bool is_step =
        names_a_request(name) || starts_with_a_numbered_step(name) || ends_with_a_step(name);
    return is_step ? REGION_IS_STEP : REGION_IS_OTHER;
}

static bool starts_in_any_case(const char *name, const char *start)
{
    for (; *start; name++, start++)
        if ((is_capital(*name) ? *name | ' ' : *name) != *start)
            return false;
    return true;
}

bool region_names_a_test(const char *name)
{
    const char *dot = strchr(name, '.');
    return starts_in_any_case(name, "test") || (dot && strstr(dot, "::"));
}

bool region_names_fixtures(const char *name)
{
    return starts_in_any_case(name, "(fixtures)") && !name[strlen("(fixtures)")];
}

uint32_t region_likeness_of(const char *name)
{
    struct name_word word = word_at(name);
    uint64_t hash = hash_bytes(0, word.text, word.letters);
    while ((word = word_after(word)).length)
        if (word.letters == word.length)
            hash = hash_bytes(hash, word.text, word.length);
    return (uint32_t)(hash >> 32);
}
