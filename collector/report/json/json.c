#include "report/json/json.h"

#include <math.h>
#include <string.h>

#include "report/profile/duration.h"

/* A value of `depth` that means: write it all on one line, with no indentation. */
enum { ONE_LINE = -1 };

static void add_value(struct text *out, const struct field *field, const void *member, int depth);

/* Controls, markup, and the characters that break or reorder a line. */
static bool needs_escape(uint32_t c)
{
    return c < 0x20 || (c >= 0x7f && c < 0xa0) || c == '<' || c == '>' || c == '&' ||
           (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069) || c == 0xfffd;
}

void json_add_string(struct text *out, const char *string)
{
    text_add_char(out, '"');
    const char *plain = string;
    for (size_t length; *string; string += length) {
        uint32_t c;
        length = utf8_decode(string, &c);
        if (c != '"' && c != '\\' && !needs_escape(c) && !opens_log_command(string))
            continue;
        text_add_bytes(out, plain, (size_t)(string - plain));
        plain = string + length;
        text_add_char(out, '\\');
        if (c == '"' || c == '\\' || c == '\n') {
            text_add_char(out, c == '\n' ? 'n' : (char)c);
            continue;
        }
        text_add_char(out, 'u');
        for (int shift = 12; shift >= 0; shift -= 4)
            text_add_char(out, "0123456789abcdef"[c >> shift & 0xf]);
    }
    text_add(out, plain);
    text_add_char(out, '"');
}

static int deeper(int depth)
{
    return depth == ONE_LINE ? ONE_LINE : depth + 1;
}

static void start_line(struct text *out, int depth)
{
    if (depth != ONE_LINE) {
        text_add_char(out, '\n');
        text_add_repeated(out, "  ", (size_t)depth);
    }
}

static bool just_opened(const struct text *out)
{
    char last = out->bytes[out->length - 1];
    return last == '{' || last == '[';
}

/* Goes before each member of an object or array that stands at `depth`. */
static void separate(struct text *out, int depth)
{
    if (!just_opened(out))
        text_add(out, depth == ONE_LINE ? ", " : ",");
    start_line(out, deeper(depth));
}

static void close_with(struct text *out, char bracket, int depth)
{
    if (!just_opened(out))
        start_line(out, depth);
    text_add_char(out, bracket);
}

static void add_member(struct text *out, const char *key, const struct field *field,
                       const void *item, int depth)
{
    separate(out, depth);
    json_add_string(out, key ? key : "");
    text_add(out, ": ");
    add_value(out, field, field_in(field, item), deeper(depth));
}

static void add_members(struct text *out, const struct shape *shape, const void *item, int depth)
{
    for (const struct field *field = shape->fields; field->key; field++) {
        if (field->hidden)
            continue;
        if (field->kind == FIELD_INLINE)
            add_members(out, field->shape, field_in(field, item), depth);
        else
            add_member(out, field->key, field, item, depth);
    }
}

/* Whether the shape is small enough, and flat enough, to read best on one line. */
static bool fits_one_line(const struct shape *shape)
{
    size_t count = 0;
    for (const struct field *field = shape->fields; field->key; field++) {
        if (field->shape && !field->hidden)
            return false;
        count += !field->hidden;
    }
    return count <= 8;
}

static void add_object(struct text *out, const struct shape *shape, const void *item, int depth)
{
    depth = depth > 0 && fits_one_line(shape) ? ONE_LINE : depth;
    text_add_char(out, '{');
    add_members(out, shape, item, depth);
    close_with(out, '}', depth);
}

static void add_list(struct text *out, const struct field *field, const struct list *list,
                     int depth)
{
    depth = field->kind == FIELD_TEXTS ? ONE_LINE : depth;
    text_add_char(out, '[');
    for (size_t i = 0; i < list->count; i++) {
        separate(out, depth);
        if (field->kind == FIELD_TEXTS)
            json_add_string(out, list->items[i] ? list->items[i] : "");
        else
            add_object(out, field->shape, list->items[i], deeper(depth));
    }
    close_with(out, ']', depth);
}

static void add_dict(struct text *out, const struct shape *shape, const struct list *list,
                     int depth)
{
    text_add_char(out, '{');
    for (size_t i = 0; i < list->count; i++)
        add_member(out, *(const char **)field_in(&shape->fields[0], list->items[i]),
                   &shape->fields[1], list->items[i], depth);
    close_with(out, '}', depth);
}

static void add_histogram(struct text *out, const struct profile_histogram *histogram)
{
    text_add_char(out, '[');
    for (unsigned i = 0; i < histogram->length; i++) {
        if (histogram->counts[i] == 0)
            continue;
        separate(out, ONE_LINE);
        text_add_char(out, '[');
        text_add_int(out, (int64_t)duration_bucket_floor_ns(histogram->first + i));
        text_add_char(out, ',');
        text_add_int(out, histogram->counts[i]);
        text_add_char(out, ']');
    }
    text_add_char(out, ']');
}

static void add_real(struct text *out, double number)
{
    text_add_fixed(out, number, 9);
    while (out->bytes[out->length - 1] == '0' && out->bytes[out->length - 2] != '.')
        out->length--;
}

static bool is_null(const struct field *field, const void *member)
{
    if (field_is_integer(field))
        return *(const int64_t *)member == PROFILE_NULL;
    if (field->kind == FIELD_REAL)
        return !isfinite(*(const double *)member);
    if (field->kind == FIELD_OPTIONAL || (field->kind == FIELD_TEXT && field->nullable))
        return *(void *const *)member == NULL;
    return false;
}

static void add_value(struct text *out, const struct field *field, const void *member, int depth)
{
    if (is_null(field, member))
        text_add(out, "null");
    else if (field_is_integer(field))
        text_add_int(out, *(const int64_t *)member);
    else if (field->kind == FIELD_REAL)
        add_real(out, *(const double *)member);
    else if (field->kind == FIELD_BOOL)
        text_add(out, *(const bool *)member ? "true" : "false");
    else if (field->kind == FIELD_TEXT)
        json_add_string(out, *(const char *const *)member ? *(const char *const *)member : "");
    else if (field->kind == FIELD_HISTOGRAM)
        add_histogram(out, member);
    else if (field->kind == FIELD_DICT)
        add_dict(out, field->shape, member, depth);
    else if (field_is_list(field))
        add_list(out, field, member, depth);
    else
        add_object(out, field->shape,
                   field->kind == FIELD_OPTIONAL ? *(void *const *)member : member, depth);
}

void json_write(struct text *out, const struct shape *shape, const void *item)
{
    add_object(out, shape, item, 0);
    text_add_char(out, '\n');
}
