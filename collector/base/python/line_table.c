#include "base/python/line_table.h"

struct table_cursor {
    const struct python_view *view;
    struct python_data rest;
    const char *next, *end;
    char buffer[512];
};

/* -1 at the end. If that came because of a failure, some of `rest` is left. */
static int take_byte(struct table_cursor *at)
{
    if (at->next == at->end) {
        size_t bytes = at->rest.count < sizeof at->buffer ? at->rest.count : sizeof at->buffer;
        at->next = at->end =
            bytes ? python_fetch(at->view, at->rest.address, at->buffer, bytes) : NULL;
        if (!at->next)
            return -1;
        at->end += bytes;
        at->rest.address += bytes;
        at->rest.count -= bytes;
    }
    return (unsigned char)*at->next++;
}

/* A signed byte. */
static int take_change(struct table_cursor *at)
{
    int byte = take_byte(at);
    return byte > INT8_MAX ? byte - 256 : byte;
}

/* Pairs of bytes to skip and lines to add from there on. */
static int64_t line_in_3_9(struct table_cursor *at, int64_t line, int64_t offset)
{
    for (int bytes; (bytes = take_byte(at)) >= 0;) {
        if ((offset -= bytes) < 0)
            return line;
        line += take_change(at);
    }
    return at->rest.count ? 0 : line;
}

/* Pairs of a range's bytes and the lines to add for it. */
static int64_t line_in_3_10(struct table_cursor *at, int64_t line, int64_t offset)
{
    for (int bytes; (bytes = take_byte(at)) >= 0;) {
        int change = take_change(at);
        bool has_line = change != INT8_MIN;
        line += has_line ? change : 0;
        if ((offset -= bytes) < 0)
            return has_line ? line : 0;
    }
    return 0;
}

/* Six bits a byte, the low ones first. The lowest of all is the sign. */
static int64_t take_signed(struct table_cursor *at)
{
    int64_t number = 0;
    int byte = 64;
    for (unsigned shift = 0; byte >= 64 && shift < 36; shift += 6) {
        byte = take_byte(at);
        number |= (int64_t)(byte & 63) << shift;
    }
    return number & 1 ? -(number >> 1) : number >> 1;
}

/* Only an entry's first byte has the top bit set. It has the form, and the range's length. */
static int64_t line_in_3_11(struct table_cursor *at, int64_t line, int64_t offset)
{
    enum { SAME_LINE = 10, FAR = 13, NO_LINE = 15 };
    for (int head; (head = take_byte(at)) >= 0;) {
        if (head < 0x80)
            continue;
        int form = head >> 3 & 15;
        if (form >= SAME_LINE && form != NO_LINE)
            line += form < FAR ? form - SAME_LINE : take_signed(at);
        if ((offset -= INT64_C(2) * ((head & 7) + 1)) < 0)
            return form == NO_LINE ? 0 : line;
    }
    return 0;
}

uint32_t python_line_at(const struct python_view *view, struct python_data table,
                        int32_t first_line, int32_t offset)
{
    struct table_cursor at;
    at.view = view;
    at.rest = table;
    at.next = at.end = NULL;
    unsigned minor = view->layout->minor;
    int64_t line = offset < 0    ? first_line
                   : minor == 9  ? line_in_3_9(&at, first_line, offset)
                   : minor == 10 ? line_in_3_10(&at, first_line, offset)
                                 : line_in_3_11(&at, first_line, offset);
    return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}
