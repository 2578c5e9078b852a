#include "report/labels/display.h"

#include <stdbool.h>
#include <string.h>

#include "report/labels/symbol.h"
#include "report/labels/widths.h"

static bool in_ranges(const uint32_t (*ranges)[2], size_t count, uint32_t character)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (character > ranges[middle][1])
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && character >= ranges[low][0];
}

#define IN_RANGES(ranges, character) in_ranges(ranges, sizeof(ranges) / sizeof *(ranges), character)

static size_t character_width(uint32_t character)
{
    if (character < 0x300)
        return 1;
    if (IN_RANGES(zero_width_ranges, character))
        return 0;
    return IN_RANGES(wide_ranges, character) ? 2 : 1;
}

static bool is_unsafe(uint32_t character)
{
    static const uint32_t unsafe_ranges[][2] = {
        {0x00, 0x1f},     {0x7f, 0x9f},     {0x61c, 0x61c},   {0x200e, 0x200f},
        {0x2028, 0x202e}, {0x2066, 0x2069}, {0xfffe, 0xffff},
    };
    return IN_RANGES(unsafe_ranges, character);
}

static void add_escape(struct text *out, uint32_t character)
{
    if (character == '\n' || character == '\t' || character == '\r') {
        text_add(out, character == '\n' ? "\\n" : character == '\t' ? "\\t" : "\\r");
        return;
    }
    text_add(out, character > 0xff ? "\\u" : "\\x");
    for (int shift = character > 0xff ? 12 : 4; shift >= 0; shift -= 4)
        text_add_char(out, "0123456789abcdef"[character >> shift & 15]);
}

const char *display_safe(struct pool *pool, const char *name)
{
    if (!name)
        return "?";
    struct text safe = {.pool = pool};
    const char *copied = name, *at = name;
    while (*at) {
        if (*at >= ' ' && *at <= '~' && !opens_log_command(at)) {
            at++;
            continue;
        }
        uint32_t character;
        size_t length = utf8_decode(at, &character);
        if (length == 1 || is_unsafe(character)) {
            text_add_bytes(&safe, copied, (size_t)(at - copied));
            add_escape(&safe, length == 1 ? (unsigned char)*at : character);
            copied = at + length;
        }
        at += length;
    }
    if (copied == name)
        return name;
    text_add(&safe, copied);
    return text_string(&safe);
}

/* Steps over one character and returns its width. */
static size_t step(const char **at)
{
    uint32_t character;
    *at += utf8_decode(*at, &character);
    return character_width(character);
}

size_t display_width(const char *text)
{
    size_t width = 0;
    while (*text)
        width += step(&text);
    return width;
}

size_t display_prefix(const char *text, size_t columns)
{
    const char *end = text;
    for (size_t width = 0; *end;) {
        const char *next = end;
        width += step(&next);
        if (width > columns)
            break;
        end = next;
    }
    return (size_t)(end - text);
}

/* A unit stays on the line of its number. */
static bool is_unit(const char *word)
{
    static const char *const units[] = {"ns", "µs", "ms", "s", "B", "KiB", "MiB", "GiB", "TiB"};
    size_t length = strcspn(word, " .,:;)");
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (strlen(units[i]) == length && memcmp(word, units[i], length) == 0)
            return true;
    return false;
}

size_t display_line(const char *text, size_t columns)
{
    size_t fitting = display_prefix(text, columns);
    if (text[fitting] == '\0')
        return fitting;
    for (size_t end = fitting; end > 0; end--)
        if (text[end] == ' ' && !is_unit(text + end + 1))
            return end;
    return fitting;
}

/* The longest end of `text` that fits in `columns` and starts with no combining character. */
static const char *suffix(const char *text, size_t width, size_t columns)
{
    while (*text) {
        const char *next = text;
        size_t first = step(&next);
        if (width <= columns && first > 0)
            break;
        width -= first;
        text = next;
    }
    return text;
}

const char *display_cut(struct pool *pool, const char *text, size_t columns, enum cut cut)
{
    size_t width = display_width(text);
    if (width <= columns || cut == CUT_NEVER)
        return text;
    if (columns == 0)
        return "";
    if (cut == CUT_SYMBOL)
        return symbol_cut(pool, text, columns);
    size_t kept = columns - 1;
    size_t tail = cut == CUT_START ? kept : cut == CUT_MIDDLE ? kept * 2 / 5 : 0;
    struct text result = {.pool = pool};
    text_add_bytes(&result, text, display_prefix(text, kept - tail));
    text_add(&result, "…");
    text_add(&result, suffix(text, width, tail));
    return text_string(&result);
}
