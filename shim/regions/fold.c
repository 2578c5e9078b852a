#include "regions/fold.h"

#include <stdbool.h>
#include <string.h>

#include "record/regions_names.h"

enum { SHORTEST_HEX_ID = 8 };

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_hex(char c)
{
    return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
}

static bool is_in_word(char c)
{
    return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || (c & 0x80);
}

/* The length of the address, hash or UUID at `text`, or 0. */
static size_t hex_id_length(const char *text)
{
    size_t prefix = text[0] == '0' && text[1] == 'x' ? 2 : 0;
    size_t length = prefix;
    bool has_digit = false;
    while (is_hex(text[length]) ||
           (text[length] == '-' && length >= SHORTEST_HEX_ID && is_hex(text[length + 1])))
        has_digit |= is_digit(text[length++]);
    bool is_id = prefix ? length > prefix : has_digit && length >= SHORTEST_HEX_ID;
    return is_id && !is_in_word(text[length]) ? length : 0;
}

/* The length of the whole or decimal number at `text`, or 0. */
static size_t number_length(const char *text)
{
    size_t length = 0;
    while (is_digit(text[length]) ||
           (length > 0 && text[length] == '.' && is_digit(text[length + 1])))
        length++;
    return length;
}

static size_t counter_length(char before, const char *text, enum fold_reach reach)
{
    if (!is_hex(*text))
        return 0;
    bool starts_word = !is_in_word(before);
    size_t length = starts_word || before == '_' ? hex_id_length(text) : 0;
    if (length)
        return length;
    length = number_length(text);
    if (reach == FOLD_ALL_DIGITS)
        return length;
    return starts_word && before != '.' && before != '-' && !is_in_word(text[length]) ? length : 0;
}

size_t fold_counters(char *text, enum fold_reach reach)
{
    size_t kept = 0;
    char before = ' ';
    for (const char *rest = text; *rest;) {
        size_t length = counter_length(before, rest, reach);
        bool has_sign = before == REGION_COUNTER_SIGN;
        rest += length ? length : 1;
        before = rest[-1];
        if (!length)
            text[kept++] = before;
        else if (!has_sign)
            text[kept++] = REGION_COUNTER_SIGN;
    }
    text[kept] = '\0';
    return kept;
}

bool fold_would_change(const char *text)
{
    for (char before = ' '; *text; before = *text++)
        if (counter_length(before, text, FOLD_WORDS))
            return true;
    return false;
}

/* No number or id goes on across such a character. */
static bool is_separator(char c)
{
    return !is_in_word(c) && c != '.' && c != '-';
}

bool fold_gives(const char *name, const char *folded)
{
    char before = ' ';
    for (; *folded; before = *folded++) {
        if (*folded != REGION_COUNTER_SIGN) {
            if (*name++ != *folded)
                return false;
            continue;
        }
        bool has_sign = *name == REGION_COUNTER_SIGN;
        size_t digits = 0;
        for (name += has_sign; is_digit(*name); name++)
            digits++;
        bool stands_alone =
            has_sign || (digits && is_separator(before) && before != REGION_COUNTER_SIGN);
        if (!stands_alone || digits >= SHORTEST_HEX_ID || !is_separator(*name))
            return false;
    }
    return !*name;
}
