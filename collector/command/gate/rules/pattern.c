#include "command/gate/rules/pattern.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

static const char *past_blanks(const char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

static int folded(char c)
{
    return tolower((unsigned char)c);
}

/* Where the pattern goes on after a class that holds `c`, or NULL. */
static const char *after_class(const char *pattern, char c)
{
    const char *at = pattern + 1;
    bool negated = *at == '!' || *at == '^';
    bool found = false;
    for (at += negated; *at && *at != ']'; at++) {
        int first = folded(*at);
        if (at[1] == '-' && at[2] && at[2] != ']')
            at += 2;
        found |= first <= folded(c) && folded(c) <= folded(*at);
    }
    return *at && found != negated ? at + 1 : NULL;
}

/* Matches one character, and moves past it on both sides. */
static bool step(const char **pattern, const char **name)
{
    const char *at = *pattern;
    size_t length = 1;
    if (*at == '?') {
        uint32_t character;
        length = utf8_decode(*name, &character);
        at++;
    } else if (*at == '[' && **name != '[') {
        at = after_class(at, **name);
    } else {
        at += at[0] == '\\' && at[1];
        at = folded(*at) == folded(**name) ? at + 1 : NULL;
    }
    if (!at)
        return false;
    *pattern = at;
    *name += length;
    return true;
}

bool glob_matches(const char *pattern, const char *name)
{
    /* Only the latest star need be tried again, which bounds the work by the lengths' product. */
    const char *after_star = NULL;
    const char *retry = NULL;
    while (name) {
        pattern = past_blanks(pattern);
        name = past_blanks(name);
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = name;
        } else if (!*name) {
            return !*pattern;
        } else if (!step(&pattern, &name)) {
            pattern = after_star;
            name = after_star ? ++retry : NULL;
        }
    }
    return false;
}

const char *glob_quote(struct pool *pool, const char *name)
{
    struct text out = {.pool = pool};
    for (const char *at = name; *at;) {
        uint32_t character;
        size_t length = utf8_decode(at, &character);
        if (character < ' ' || character > '~') {
            text_add_char(&out, character == '\t' ? ' ' : '?');
        } else {
            if (strchr("*?[]\\\"'=", *at))
                text_add_char(&out, '\\');
            text_add_char(&out, *at);
        }
        at += length;
    }
    return text_string(&out);
}
