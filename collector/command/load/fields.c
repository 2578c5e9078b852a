#include "command/load/fields.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "command/os/printf.h"

static bool read_field(struct field_reader *reader, const struct field *field, json_t *value,
                       void *item);

static bool fail(struct field_reader *reader, const char *fault)
{
    reader->place = "";
    reader->fault = fault;
    return false;
}

/* A failure's place is put together on the way out, so that success pays nothing for it. */
static bool fail_under(struct field_reader *reader, const char *key)
{
    reader->place = pool_printf(reader->pool, ".%s%s", key, reader->place);
    return false;
}

static bool fail_at(struct field_reader *reader, size_t index)
{
    reader->place = pool_printf(reader->pool, "[%zu]%s", index, reader->place);
    return false;
}

json_t *member_of(json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    if (value)
        return value;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (strcasecmp(json_object_iter_key(at), key) == 0)
            return json_object_iter_value(at);
    return NULL;
}

/* Tools that hold every number as a double write 1000 back as 1e3 or 1000.0. */
static bool whole_number(json_t *value, int64_t *number)
{
    if (json_is_integer(value)) {
        *number = json_integer_value(value);
        return *number != PROFILE_NULL;
    }
    double real = json_real_value(value);
    if (!json_is_real(value) || real != floor(real) || fabs(real) >= 0x1p63)
        return false;
    *number = (int64_t)real;
    return true;
}

static bool read_integer(struct field_reader *reader, const struct field *field, json_t *value,
                         int64_t *number)
{
    if (!whole_number(value, number))
        return fail(reader, "should be a whole number");
    if (*number < 0 && field->kind != FIELD_NUMBER)
        return fail(reader, "is negative");
    if (field->kind == FIELD_PROCESS && *number >= reader->process_count)
        return fail(reader, "is not the id of one of its processes");
    return true;
}

static bool read_text(struct field_reader *reader, json_t *value, const char **text)
{
    if (!json_is_string(value))
        return fail(reader, "should be a string");
    *text = pool_text(reader->pool, json_string_value(value));
    return true;
}

static bool read_bucket(struct field_reader *reader, json_t *pair,
                        struct profile_histogram *histogram)
{
    int64_t floor_ns;
    int64_t count;
    if (json_array_size(pair) != 2 || !whole_number(json_array_get(pair, 0), &floor_ns) ||
        !whole_number(json_array_get(pair, 1), &count))
        return fail(reader, "should be a pair of a time and a count");
    if (floor_ns < 0 || count < 0)
        return fail(reader, "is negative");
    if (count > 0)
        histogram_add(reader->pool, histogram, duration_bucket((uint64_t)floor_ns), count);
    return true;
}

static bool read_object(struct field_reader *reader, const struct shape *shape, json_t *value,
                        void *item)
{
    if (!json_is_object(value))
        return fail(reader, "should be an object");
    return read_fields(reader, shape, value, item);
}

static bool read_element(struct field_reader *reader, const struct field *field, json_t *element,
                         void *member)
{
    if (field->kind == FIELD_HISTOGRAM)
        return read_bucket(reader, element, member);
    if (field->kind == FIELD_TEXTS) {
        const char *text;
        if (!read_text(reader, element, &text))
            return false;
        list_append(reader->pool, member, (void *)text);
        return true;
    }
    void *item = shape_new(reader->pool, field->shape);
    list_append(reader->pool, member, item);
    return read_object(reader, field->shape, element, item);
}

static bool read_array(struct field_reader *reader, const struct field *field, json_t *array,
                       void *member)
{
    if (!json_is_array(array))
        return fail(reader, "should be an array");
    for (size_t i = 0; i < json_array_size(array); i++)
        if (!read_element(reader, field, json_array_get(array, i), member))
            return fail_at(reader, i);
    return true;
}

static bool read_dict(struct field_reader *reader, const struct shape *shape, json_t *object,
                      struct list *list)
{
    if (!json_is_object(object))
        return fail(reader, "should be an object");
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        void *item = shape_new(reader->pool, shape);
        *(const char **)field_in(&shape->fields[0], item) = pool_text(reader->pool, key);
        list_append(reader->pool, list, item);
        if (!read_field(reader, &shape->fields[1], json_object_iter_value(at), item))
            return fail_under(reader, key);
    }
    return true;
}

static bool read_field(struct field_reader *reader, const struct field *field, json_t *value,
                       void *item)
{
    void *member = field_in(field, item);
    if (json_is_null(value) && (field->nullable || field->kind == FIELD_OPTIONAL))
        return true;
    switch (field->kind) {
    case FIELD_REAL:
        *(double *)member = json_number_value(value);
        return json_is_number(value) || fail(reader, "should be a number");
    case FIELD_BOOL:
        *(bool *)member = json_is_true(value);
        return json_is_boolean(value) || fail(reader, "should be true or false");
    case FIELD_TEXT:
        return read_text(reader, value, member);
    case FIELD_TEXTS:
    case FIELD_HISTOGRAM:
    case FIELD_LIST:
        return read_array(reader, field, value, member);
    case FIELD_DICT:
        return read_dict(reader, field->shape, value, member);
    case FIELD_OPTIONAL:
        *(void **)member = shape_new(reader->pool, field->shape);
        return read_object(reader, field->shape, value, *(void **)member);
    case FIELD_OBJECT:
    case FIELD_INLINE:
        return read_object(reader, field->shape, value, member);
    default:
        return read_integer(reader, field, value, member);
    }
}

static bool fill_absent(struct field_reader *reader, const struct field *field, void *item)
{
    void *member = field_in(field, item);
    if (field->kind == FIELD_OBJECT)
        return read_fields(reader, field->shape, NULL, member);
    if (field->nullable)
        return true;
    if (field->kind == FIELD_PROCESS && !field->hidden)
        return fail(reader, "is missing");
    if (field->kind == FIELD_TEXT)
        *(const char **)member = "";
    if (field->kind <= FIELD_NS && reader->absent == ABSENT_IS_NULL)
        *(int64_t *)member = PROFILE_NULL;
    return true;
}

bool read_fields(struct field_reader *reader, const struct shape *shape, json_t *object, void *item)
{
    for (const struct field *field = shape->fields; field->key; field++) {
        if (field->kind == FIELD_INLINE) {
            if (!read_fields(reader, field->shape, object, field_in(field, item)))
                return false;
            continue;
        }
        json_t *value = field->hidden ? NULL : member_of(object, field->key);
        if (!(value ? read_field(reader, field, value, item) : fill_absent(reader, field, item)))
            return fail_under(reader, field->key);
    }
    return true;
}
