/* Merging the structs that shapes describe, and finding them in a list by their keys. */
#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "report/profile/duration.h"
#include "report/profile/shape.h"

/* A shorter list is searched linearly, and gets no hash index. */
enum { INDEXED_FROM_COUNT = 8 };

struct probe {
    const struct shape *shape;
    const void *item;
};

int64_t profile_sum(int64_t a, int64_t b)
{
    int64_t sum;
    if (a == PROFILE_NULL || b == PROFILE_NULL)
        return a == PROFILE_NULL ? b : a;
    if (__builtin_add_overflow(a, b, &sum) || sum == PROFILE_NULL)
        return a < 0 ? -INT64_MAX : INT64_MAX;
    return sum;
}

static int64_t merged_integer(const struct field *field, int64_t a, int64_t b)
{
    if (a == PROFILE_NULL || b == PROFILE_NULL)
        return a == PROFILE_NULL ? b : a;
    switch (field->merge) {
    case MERGE_DEFAULT:
        return field->kind <= FIELD_NS ? profile_sum(a, b) : a;
    case MERGE_MIN:
        return a < b ? a : b;
    case MERGE_MAX:
        return a > b ? a : b;
    default:
        return a;
    }
}

static double merged_real(const struct field *field, double a, double b)
{
    if (isnan(a) || isnan(b))
        return isnan(a) ? b : a;
    return (field->merge == MERGE_MIN && b < a) || (field->merge == MERGE_MAX && b > a) ? b : a;
}

static void merge_lists(struct pool *pool, const struct field *field, struct list *into,
                        const struct list *from)
{
    if (field->kind != FIELD_TEXTS && field->merge == MERGE_DEFAULT) {
        for (size_t i = 0; i < from->count; i++)
            shape_add(pool, into, field->shape, from->items[i]);
    } else if (into->count == 0) {
        *into = *from;
        field_adopt(pool, field, into);
    }
}

static void merge_field(struct pool *pool, const struct field *field, void *into, const void *from)
{
    switch (field->kind) {
    case FIELD_REAL:
        *(double *)into = merged_real(field, *(double *)into, *(const double *)from);
        break;
    case FIELD_BOOL:
        if (field->merge == (*(const bool *)from ? MERGE_MAX : MERGE_MIN))
            *(bool *)into = *(const bool *)from;
        break;
    case FIELD_TEXT:
        if (!*(const char **)into)
            *(const char **)into = pool_text(pool, *(const char *const *)from);
        break;
    case FIELD_HISTOGRAM:
        histogram_merge(pool, into, from);
        break;
    case FIELD_OBJECT:
    case FIELD_INLINE:
        shape_merge(pool, field->shape, into, from);
        break;
    case FIELD_OPTIONAL:
        if (!*(void **)into) {
            *(void **)into = *(void *const *)from;
            field_adopt(pool, field, into);
        } else if (*(void *const *)from && field->merge == MERGE_DEFAULT) {
            shape_merge(pool, field->shape, *(void **)into, *(void *const *)from);
        }
        break;
    case FIELD_TEXTS:
    case FIELD_LIST:
    case FIELD_DICT:
        merge_lists(pool, field, into, from);
        break;
    default:
        *(int64_t *)into = merged_integer(field, *(int64_t *)into, *(const int64_t *)from);
    }
}

void shape_merge(struct pool *pool, const struct shape *shape, void *into, const void *from)
{
    for (const struct field *field = shape->fields; field->key; field++)
        merge_field(pool, field, field_in(field, into), field_in(field, from));
}

static uint64_t hash_optional_text(uint64_t hash, const char *text)
{
    return text ? hash_text(hash, text) : hash;
}

/* The struct in a FIELD_OBJECT or a FIELD_OPTIONAL; NULL if there is none. */
static const void *object_in(const struct field *field, const void *member)
{
    return field->kind == FIELD_OPTIONAL ? *(void *const *)member : member;
}

static uint64_t hash_keys(const struct shape *shape, const void *item)
{
    uint64_t hash = 0;
    for (const struct field *field = shape->fields; field->key; field++) {
        const void *member = field_in(field, item);
        if (field->merge != MERGE_KEY)
            continue;
        if (field_is_integer(field)) {
            hash = hash_number(hash + 1, *(const uint64_t *)member);
        } else if (field->kind == FIELD_TEXT) {
            hash = hash_optional_text(hash, *(const char *const *)member);
        } else if (field->kind == FIELD_TEXTS) {
            const struct list *texts = member;
            for (size_t i = 0; i < texts->count; i++)
                hash = hash_optional_text(hash, texts->items[i]);
        } else if (field->shape && object_in(field, member)) {
            hash = hash_number(hash + 1, hash_keys(field->shape, object_in(field, member)));
        }
    }
    return hash;
}

static bool same_text(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

static bool same_texts(const struct list *a, const struct list *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (!same_text(a->items[i], b->items[i]))
            return false;
    return true;
}

static bool has_probes_keys(const void *item, const void *key);

static bool same_key(const struct field *field, const void *a, const void *b)
{
    switch (field->kind) {
    case FIELD_TEXT:
        return same_text(*(const char *const *)a, *(const char *const *)b);
    case FIELD_TEXTS:
        return same_texts(a, b);
    case FIELD_OBJECT:
    case FIELD_OPTIONAL:
        a = object_in(field, a);
        b = object_in(field, b);
        return a && b ? has_probes_keys(a, &(struct probe){field->shape, b}) : a == b;
    case FIELD_BOOL:
        return *(const bool *)a == *(const bool *)b;
    default:
        return *(const int64_t *)a == *(const int64_t *)b;
    }
}

static bool has_probes_keys(const void *item, const void *key)
{
    const struct probe *probe = key;
    for (const struct field *field = probe->shape->fields; field->key; field++)
        if (field->merge == MERGE_KEY &&
            !same_key(field, field_in(field, item), field_in(field, probe->item)))
            return false;
    return true;
}

static bool has_keys(const struct shape *shape)
{
    for (const struct field *field = shape->fields; field->key; field++)
        if (field->merge == MERGE_KEY)
            return true;
    return false;
}

void *shape_find(const struct list *list, const struct shape *shape, const void *probe)
{
    struct probe key = {shape, probe};
    if (list->by_key.count == list->count)
        return index_find(&list->by_key, hash_keys(shape, probe), has_probes_keys, &key);
    for (size_t i = 0; i < list->count; i++)
        if (has_probes_keys(list->items[i], &key))
            return list->items[i];
    return NULL;
}

void shape_index(struct pool *pool, struct list *list, const struct shape *shape)
{
    list->by_key = (struct index){0};
    for (size_t i = 0; i < list->count; i++)
        index_add(pool, &list->by_key, hash_keys(shape, list->items[i]), list->items[i]);
}

void *shape_add(struct pool *pool, struct list *list, const struct shape *shape, const void *item)
{
    bool keyed = has_keys(shape);
    bool indexed = keyed && list->count >= INDEXED_FROM_COUNT;
    if (!indexed)
        list->by_key = (struct index){0};
    else if (list->by_key.count != list->count)
        shape_index(pool, list, shape);

    void *found = keyed ? shape_find(list, shape, item) : NULL;
    if (found) {
        shape_merge(pool, shape, found, item);
        return found;
    }
    void *copy = shape_copy(pool, shape, item);
    list_append(pool, list, copy);
    if (indexed)
        index_add(pool, &list->by_key, hash_keys(shape, copy), copy);
    return copy;
}
