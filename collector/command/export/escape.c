#include "command/export/escape.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "report/labels/display.h"

void xml_add_text(struct text *out, const char *string)
{
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    for (const char *rest = display_safe(out->pool, string); *rest;) {
        size_t plain = strcspn(rest, special);
        text_add_bytes(out, rest, plain);
        rest += plain;
        if (*rest)
            text_add(out, entities[strchr(special, *rest++) - special]);
    }
}

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c);
}

/* Whether the character at `at` could open markup. Others stay unescaped, for a readable source. */
static bool needs_backslash(const char *start, const char *at)
{
    if (*at == '_')
        return at == start || !is_word_character(at[-1]) || !is_word_character(at[1]);
    if (at == start && strchr("+-=", *at))
        return at[1] != '\0' && !isdigit((unsigned char)at[1]);
    if (*at == '.' || *at == ')')
        return at > start && (at[1] == ' ' || !at[1]) &&
               strspn(start, "0123456789") == (size_t)(at - start);
    return strchr("\\`*[]<>|~&#$", *at) != NULL;
}

/* Sites such as GitHub turn these into links even when escaped: a URL, @someone, #123. */
static bool starts_a_link(const char *start, const char *at)
{
    if (*at == '@' || *at == '#')
        return is_word_character(at[1]);
    if (*at == '.')
        return at - start >= 3 && strncasecmp(at - 3, "www", 3) == 0;
    return strncmp(at, "://", 3) == 0;
}

void markdown_add_text(struct text *out, const char *string)
{
    const char *start = display_safe(out->pool, string);
    start += strspn(start, " ");
    for (const char *at = start; *at; at++) {
        if (needs_backslash(start, at))
            text_add_char(out, '\\');
        bool breaks_link = starts_a_link(start, at);
        if (breaks_link && *at == '.')
            text_add(out, "<!---->");
        text_add_char(out, *at);
        if (breaks_link && *at != '.')
            text_add(out, "<!---->");
    }
}

void markdown_add_code_cell(struct text *out, const char *string)
{
    const char *safe = display_safe(out->pool, string);
    if (!*safe)
        return;
    /* Parsers disagree on a backslash before a bar in a table, so that case is no code span. */
    if (strstr(safe, "\\|")) {
        markdown_add_text(out, safe);
        return;
    }
    size_t fence = 1;
    for (const char *at = strchr(safe, '`'); at; at = strchr(at, '`')) {
        size_t run = strspn(at, "`");
        fence = run >= fence ? run + 1 : fence;
        at += run;
    }
    text_add_repeated(out, "`", fence);
    text_add_repeated(out, " ", fence > 1);
    for (; *safe; safe++) {
        text_add_repeated(out, "\\", *safe == '|');
        text_add_char(out, *safe);
    }
    text_add_repeated(out, " ", fence > 1);
    text_add_repeated(out, "`", fence);
}

void quoted_add_text(struct text *out, const char *string)
{
    text_add_char(out, '"');
    for (const char *at = display_safe(out->pool, string); *at; at++) {
        if (*at == '\\' || *at == '"')
            text_add_char(out, '\\');
        text_add_char(out, *at);
    }
    text_add_char(out, '"');
}
