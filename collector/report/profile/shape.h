/*
 * A shape is a table that describes a struct at run time: for each field its JSON key, offset, type
 * and rule for merging. Merging, the JSON writer and reader, the schema and the CI gate's metrics
 * all walk the shapes, so a new field takes only a member and one row of a table.
 */
#ifndef REPORT_PROFILE_SHAPE_H
#define REPORT_PROFILE_SHAPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/list.h"

/* A number that was not measured. Texts and optional objects use NULL, reals NAN. */
#define PROFILE_NULL INT64_MIN

enum __attribute__((packed)) field_kind {
    FIELD_COUNT,     /* int64_t */
    FIELD_BYTES,     /* int64_t */
    FIELD_NS,        /* int64_t: a length of time */
    FIELD_NUMBER,    /* int64_t that measures nothing: an id, a code, an instant */
    FIELD_PROCESS,   /* int64_t: an id in `processes`, renumbered when profiles merge */
    FIELD_REAL,      /* double */
    FIELD_BOOL,      /* bool; MERGE_MAX is "or", MERGE_MIN is "and" */
    FIELD_TEXT,      /* const char * */
    FIELD_TEXTS,     /* struct list of const char * */
    FIELD_HISTOGRAM, /* struct profile_histogram */
    FIELD_OBJECT,    /* a struct of `shape`, in place */
    FIELD_INLINE,    /* as FIELD_OBJECT, but in JSON its keys stand among its parent's */
    FIELD_OPTIONAL,  /* a pointer to a struct of `shape`, or NULL */
    FIELD_LIST,      /* struct list of pointers to structs of `shape` */
    FIELD_DICT,      /* as FIELD_LIST for a shape of two fields, a text key and a value;
                        in JSON an object from key to value */
};

/* How two values of a field are merged. If one is null, the result is the other. */
enum __attribute__((packed)) field_merge {
    MERGE_DEFAULT, /* counts, bytes, times and histograms add up; objects merge field by field;
                      lists merge by key, or are joined if their shape has none; else the first */
    MERGE_KEY,     /* with the other keys, it names a list's item: an integer, bool, text or texts,
                      or an object, which stands for its own keys */
    MERGE_FIRST,
    MERGE_MIN,
    MERGE_MAX,
};

/* Kept small: the loader relocates every table of these in each process that starts. */
struct field {
    const char *key;
    uint32_t offset;
    enum field_kind kind;
    enum field_merge merge;
    bool nullable;
    bool hidden;     /* working state that is merged but stays out of JSON */
    const char *doc; /* one sentence, for the schema */
    const struct shape *shape;
};

struct shape {
    const char *name; /* its name in the schema */
    size_t size;
    const struct field *fields; /* ends with a NULL key */
    /* Computes derived fields, after the members' own `finish`. Must be idempotent. */
    void (*finish)(void *item);
};

static inline bool field_is_integer(const struct field *field)
{
    return field->kind <= FIELD_PROCESS;
}

static inline bool field_is_list(const struct field *field)
{
    return field->kind == FIELD_TEXTS || field->kind == FIELD_LIST || field->kind == FIELD_DICT;
}

static inline void *field_in(const struct field *field, const void *item)
{
    return (char *)item + field->offset;
}

/* Makes `item` empty: zero, but null where a field is nullable. */
void shape_init(const struct shape *shape, void *item);
void *shape_new(struct pool *pool, const struct shape *shape);

/* A copy in `pool` of the item and all that it points to. */
void *shape_copy(struct pool *pool, const struct shape *shape, const void *item);

/* Replaces all that one member points to by copies in `pool`. */
void field_adopt(struct pool *pool, const struct field *field, void *member);

/* Merges `from` into `into`, copying into `pool` whatever it keeps. */
void shape_merge(struct pool *pool, const struct shape *shape, void *into, const void *from);

/* Merges `item` into the list's item with the same keys, or appends a copy. Returns that item. */
void *shape_add(struct pool *pool, struct list *list, const struct shape *shape, const void *item);

/* The list's item with the keys of `probe`, or NULL. */
void *shape_find(const struct list *list, const struct shape *shape, const void *probe);

/*
 * Rebuilds the list's hash index. That speeds up shape_find on a list that shape_add did not build,
 * and is required after an item's keys have changed.
 */
void shape_index(struct pool *pool, struct list *list, const struct shape *shape);

/* Calls `visit` on `item` and on every struct inside it, the innermost first. */
void shape_walk(const struct shape *shape, void *item,
                void (*visit)(const struct shape *shape, void *item, void *context), void *context);

/* Saturating addition. If one operand is PROFILE_NULL, the result is the other. */
int64_t profile_sum(int64_t a, int64_t b);

/* Converts a record's unsigned counter to a profile's number, clamped to INT64_MAX. */
static inline int64_t profile_number(uint64_t counter)
{
    return counter > INT64_MAX ? INT64_MAX : (int64_t)counter;
}

#endif
