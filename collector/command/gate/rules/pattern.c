#include "command/gate/rules/pattern.h"

#include <fnmatch.h>
#include <locale.h>
#include <string.h>
#include <wctype.h>

#include "base/hash.h"

struct candidate {
    void *item;
    uint64_t name_hash;
    enum match match;
};

/* Names are UTF-8 whatever the user's locale is, and `?` must stand for a whole character. */
static locale_t enter_utf8(void)
{
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    return uselocale(utf8);
}

/* A byte that is no UTF-8 becomes U+FFFD, as it does in a profile's JSON. */
static const char *add_unless_blank(struct text *out, const char *at)
{
    uint32_t character;
    size_t length = utf8_decode(at, &character);
    if (character == 0xfffd)
        text_add(out, "\ufffd");
    else if (character != ' ' && character != '\t')
        text_add_bytes(out, at, length);
    return at + length;
}

static const char *as_glob(struct pool *pool, const char *at, bool with_plain_brackets)
{
    struct text glob = {.pool = pool};
    while (*at) {
        bool is_escaped = at[0] == '\\' && at[1];
        at += is_escaped;
        bool is_plain = is_escaped || *at == '\\' || (*at == '[' && with_plain_brackets);
        if (is_plain && !strchr(" \t", *at))
            text_add_char(&glob, '\\');
        at = add_unless_blank(&glob, at);
    }
    return text_string(&glob);
}

struct pattern pattern_of(struct pool *pool, const char *text)
{
    return (struct pattern){as_glob(pool, text, false),
                            strchr(text, '[') ? as_glob(pool, text, true) : NULL,
                            {.pool = pool}};
}

static size_t ascii_length(const char *text, signed char lowest)
{
    size_t length = 0;
    while ((signed char)text[length] >= lowest)
        length++;
    return length;
}

static bool is_ascii(const char *text)
{
    return text[ascii_length(text, 1)] == '\0';
}

static void take_name(struct pattern *pattern, const char *name)
{
    pattern->name.length = 0;
    while (*name) {
        size_t plain = ascii_length(name, ' ' + 1);
        text_add_bytes(&pattern->name, name, plain);
        name = name[plain] ? add_unless_blank(&pattern->name, name + plain) : name + plain;
    }
}

static bool fits(const struct pattern *pattern, int flags)
{
    const char *name = text_string(&pattern->name);
    return fnmatch(pattern->glob, name, flags) == 0 ||
           (pattern->with_plain_brackets &&
            fnmatch(pattern->with_plain_brackets, name, flags) == 0);
}

enum match pattern_match(struct pattern *pattern, const char *name)
{
    if (!name)
        return MATCH_NONE;
    take_name(pattern, name);
    enum match match = MATCH_NONE;
    /* In a UTF-8 locale fnmatch first widens both strings, which takes longer than the match. */
    bool is_wide = !is_ascii(name) || !is_ascii(pattern->glob);
    locale_t before = is_wide ? enter_utf8() : uselocale((locale_t)0);
    if (fits(pattern, FNM_CASEFOLD))
        match = fits(pattern, 0) ? MATCH_EXACT : MATCH_IN_OTHER_CASE;
    uselocale(before);
    return match;
}

uint64_t hash_in_lower_case(const char *name)
{
    uint64_t hash = 0;
    locale_t before = enter_utf8();
    for (uint32_t character; *name; hash = hash_number(hash, towlower(character)))
        name += utf8_decode(name, &character);
    uselocale(before);
    return hash;
}

void choice_offer(struct choice *choice, void *item, const char *name, enum match match)
{
    if (match == MATCH_NONE)
        return;
    struct candidate *candidate = pool_alloc(choice->pool, sizeof *candidate);
    *candidate = (struct candidate){item, hash_in_lower_case(name), match};
    list_append(choice->pool, &choice->candidates, candidate);
    if (match == MATCH_EXACT && !index_find(&choice->exact_names, candidate->name_hash, NULL, NULL))
        index_add(choice->pool, &choice->exact_names, candidate->name_hash, candidate);
}

struct list choice_items(const struct choice *choice)
{
    struct list items = {0};
    for (size_t i = 0; i < choice->candidates.count; i++) {
        const struct candidate *candidate = choice->candidates.items[i];
        if (candidate->match == MATCH_EXACT ||
            !index_find(&choice->exact_names, candidate->name_hash, NULL, NULL))
            list_append(choice->pool, &items, candidate->item);
    }
    return items;
}

const char *pattern_quote(struct pool *pool, const char *name)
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
