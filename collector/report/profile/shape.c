/* Making, copying and walking the structs that shapes describe. */
#include "report/profile/shape.h"

#include <math.h>
#include <string.h>

#include "report/profile/duration.h"

void shape_init(const struct shape *shape, void *item)
{
    memset(item, 0, shape->size);
    for (const struct field *field = shape->fields; field->key; field++) {
        void *member = field_in(field, item);
        if (field->kind == FIELD_OBJECT || field->kind == FIELD_INLINE)
            shape_init(field->shape, member);
        else if (field->nullable && field_is_integer(field))
            *(int64_t *)member = PROFILE_NULL;
        else if (field->nullable && field->kind == FIELD_REAL)
            *(double *)member = NAN;
    }
}

void *shape_new(struct pool *pool, const struct shape *shape)
{
    void *item = pool_alloc(pool, shape->size);
    shape_init(shape, item);
    return item;
}

void field_adopt(struct pool *pool, const struct field *field, void *member)
{
    if (field->kind == FIELD_TEXT) {
        *(const char **)member = pool_text(pool, *(const char **)member);
    } else if (field->kind == FIELD_HISTOGRAM) {
        struct profile_histogram copy = {0};
        histogram_merge(pool, &copy, member);
        *(struct profile_histogram *)member = copy;
    } else if (field->kind == FIELD_OBJECT || field->kind == FIELD_INLINE) {
        for (const struct field *inner = field->shape->fields; inner->key; inner++)
            field_adopt(pool, inner, field_in(inner, member));
    } else if (field->kind == FIELD_OPTIONAL && *(void **)member) {
        *(void **)member = shape_copy(pool, field->shape, *(void **)member);
    } else if (field_is_list(field)) {
        struct list *list = member;
        struct list copy = {0};
        for (size_t i = 0; i < list->count; i++)
            list_append(pool, &copy,
                        field->kind == FIELD_TEXTS
                            ? pool_text(pool, list->items[i])
                            : shape_copy(pool, field->shape, list->items[i]));
        *list = copy;
    }
}

void *shape_copy(struct pool *pool, const struct shape *shape, const void *item)
{
    void *copy = memcpy(pool_alloc(pool, shape->size), item, shape->size);
    for (const struct field *field = shape->fields; field->key; field++)
        field_adopt(pool, field, field_in(field, copy));
    return copy;
}

void shape_walk(const struct shape *shape, void *item,
                void (*visit)(const struct shape *shape, void *item, void *context), void *context)
{
    for (const struct field *field = shape->fields; field->key; field++) {
        void *member = field_in(field, item);
        if (field->kind == FIELD_OBJECT || field->kind == FIELD_INLINE) {
            shape_walk(field->shape, member, visit, context);
        } else if (field->kind == FIELD_OPTIONAL && *(void **)member) {
            shape_walk(field->shape, *(void **)member, visit, context);
        } else if (field->kind == FIELD_LIST || field->kind == FIELD_DICT) {
            const struct list *list = member;
            for (size_t i = 0; i < list->count; i++)
                shape_walk(field->shape, list->items[i], visit, context);
        }
    }
    visit(shape, item, context);
}
