/* The productions are those of the Itanium C++ ABI, section 5.1. */
#include "report/labels/kernels/skim.h"

#include <stdbool.h>
#include <string.h>

#include "base/text.h"
#include "report/labels/kernels/words.h"

enum { MOST_DEPTH = 96 };

struct skim {
    const char *at;
    const char *end;
    struct text out;
    unsigned depth;
};

static void skim_type(struct skim *skim);
static void skim_function(struct skim *skim);

static void give_up(struct skim *skim)
{
    skim->at = skim->end;
}

static bool take(struct skim *skim, const char *code)
{
    bool is_next = starts_with(skim->at, code);
    skim->at += is_next ? strlen(code) : 0;
    return is_next;
}

static bool is_over(struct skim *skim)
{
    return !*skim->at || take(skim, "E");
}

static size_t take_number(struct skim *skim)
{
    size_t number = 0;
    for (; is_digit(*skim->at); skim->at++)
        number = number < 1 << 24 ? number * 10 + (size_t)(*skim->at - '0') : number;
    return number;
}

static void cut_back(struct skim *skim, size_t length)
{
    if (length < skim->out.length)
        skim->out.bytes[skim->out.length = length] = '\0';
}

static void skim_identifier(struct skim *skim)
{
    size_t length = take_number(skim);
    if (length == 0 || length > (size_t)(skim->end - skim->at))
        return give_up(skim);
    if (starts_with(skim->at, "_GLOBAL__N"))
        text_add(&skim->out, "(anonymous namespace)");
    else
        text_add_bytes(&skim->out, skim->at, length);
    skim->at += length;
}

static void skim_list(struct skim *skim, const char *open, const char *close)
{
    text_add(&skim->out, open);
    for (const char *comma = ""; !is_over(skim); comma = ", ") {
        text_add(&skim->out, comma);
        skim_type(skim);
    }
    text_add(&skim->out, close);
}

static void skim_parameters(struct skim *skim)
{
    take(skim, "v");
    skim_list(skim, "(", ")");
}

static void skim_part(struct skim *skim)
{
    take(skim, "L");
    if (is_digit(*skim->at) || take(skim, "B")) {
        skim_identifier(skim);
    } else if (take(skim, "St")) {
        text_add(&skim->out, "std::");
        skim_identifier(skim);
    } else if (take(skim, "S") || take(skim, "T")) {
        skim->at += strspn(skim->at, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
        skim->at += *skim->at != '\0';
        text_add(&skim->out, SKIM_UNKNOWN);
    } else if (take(skim, "Ul")) {
        text_add(&skim->out, "{lambda");
        skim_parameters(skim);
        text_add_char(&skim->out, '#');
        text_add_int(&skim->out, is_digit(*skim->at) ? (int64_t)take_number(skim) + 2 : 1);
        text_add_char(&skim->out, '}');
        take(skim, "_");
    } else if (take(skim, "cl")) {
        text_add(&skim->out, "operator()");
    } else if (take(skim, "C1") || take(skim, "C2")) {
        text_add(&skim->out, SKIM_UNKNOWN);
    } else {
        give_up(skim);
    }
}

static void skim_name(struct skim *skim)
{
    if (++skim->depth > MOST_DEPTH) {
        give_up(skim);
    } else if (take(skim, "Z")) {
        skim_function(skim);
        text_add(&skim->out, "::");
        skim_name(skim);
        if (take(skim, "_"))
            skim->at += is_digit(*skim->at);
    } else if (take(skim, "N")) {
        skim->at += strspn(skim->at, "rVKRO");
        for (const char *colons = ""; !is_over(skim); colons = "::") {
            if (take(skim, "I")) {
                skim_list(skim, "<", ">");
            } else {
                text_add(&skim->out, colons);
                skim_part(skim);
            }
        }
    } else {
        skim_part(skim);
        if (take(skim, "I"))
            skim_list(skim, "<", ">");
    }
    skim->depth--;
}

/* Only a template's return type is mangled. */
static void skim_function(struct skim *skim)
{
    skim_name(skim);
    size_t length = skim->out.length;
    if (length == 0 || is_over(skim))
        return;
    if (skim->out.bytes[length - 1] == '>') {
        skim_type(skim);
        cut_back(skim, length);
    }
    skim_parameters(skim);
}

static void skim_literal(struct skim *skim)
{
    size_t length = skim->out.length;
    if (take(skim, "_Z"))
        return skim_function(skim);
    if (take(skim, "b")) {
        text_add(&skim->out, take_number(skim) ? "true" : "false");
    } else {
        skim_type(skim);
        cut_back(skim, length);
        text_add(&skim->out, take(skim, "n") ? "-" : "");
        length = strspn(skim->at, "0123456789abcdef");
        text_add_bytes(&skim->out, skim->at, length);
        skim->at += length;
    }
    if (!take(skim, "E"))
        give_up(skim);
}

static bool skim_builtin(struct skim *skim)
{
    static const char names['z' - 'a' + 1][20] = {
        ['a' - 'a'] = "signed char",
        ['b' - 'a'] = "bool",
        ['c' - 'a'] = "char",
        ['d' - 'a'] = "double",
        ['f' - 'a'] = "float",
        ['h' - 'a'] = "unsigned char",
        ['i' - 'a'] = "int",
        ['j' - 'a'] = "unsigned int",
        ['l' - 'a'] = "long",
        ['m' - 'a'] = "unsigned long",
        ['s' - 'a'] = "short",
        ['t' - 'a'] = "unsigned short",
        ['v' - 'a'] = "void",
        ['x' - 'a'] = "long long",
        ['y' - 'a'] = "unsigned long long",
    };
    if (!is_lower(*skim->at))
        return false;
    const char *name = names[*skim->at++ - 'a'];
    text_add(&skim->out, *name ? name : SKIM_UNKNOWN);
    return true;
}

/* A type, or any other template argument. */
static void skim_type(struct skim *skim)
{
    if (++skim->depth > MOST_DEPTH) {
        give_up(skim);
    } else if (take(skim, "P")) {
        skim_type(skim);
        text_add_char(&skim->out, '*');
    } else if (take(skim, "R") || take(skim, "O")) {
        skim_type(skim);
        text_add_char(&skim->out, '&');
    } else if (take(skim, "K")) {
        skim_type(skim);
        text_add(&skim->out, " const");
    } else if (take(skim, "V") || take(skim, "r") || take(skim, "Dp")) {
        skim_type(skim);
    } else if (take(skim, "A")) {
        take_number(skim);
        take(skim, "_");
        skim_type(skim);
    } else if (take(skim, "L")) {
        skim_literal(skim);
    } else if (take(skim, "J") || take(skim, "Xad")) {
        skim_list(skim, "", "");
    } else if (take(skim, "F")) {
        skim_list(skim, "(", ")");
    } else if (!skim_builtin(skim)) {
        skim_name(skim);
    }
    skim->depth--;
}

const char *skim_mangled(struct pool *pool, const char *name)
{
    struct skim skim = {name, name + strlen(name), {.pool = pool}, 0};
    if (take(&skim, "_Z"))
        skim_function(&skim);
    const char *text = text_string(&skim.out);
    return *text && !starts_with(text, SKIM_UNKNOWN) && !strchr("<:", *text) ? text : NULL;
}
