#include <criterion/criterion.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "command/load/load.h"
#include "random.h"
#include "report/json/json.h"
#include "report/profile/profile.h"

struct row {
    const char *name;
    int64_t count;
    int64_t least;
    bool any;
};

static const struct field row_fields[] = {
    {"name", offsetof(struct row, name), FIELD_TEXT, .merge = MERGE_KEY},
    {"count", offsetof(struct row, count), FIELD_COUNT, .nullable = true},
    {"least", offsetof(struct row, least), FIELD_COUNT, .merge = MERGE_MIN},
    {"any", offsetof(struct row, any), FIELD_BOOL, .merge = MERGE_MAX},
    {0},
};

static const struct shape row_shape = {"row", sizeof(struct row), row_fields, NULL};

static struct pool pool;

static void free_pool(void)
{
    pool_free(&pool);
}

TestSuite(shapes, .fini = free_pool);

Test(shapes, each_field_merges_by_its_rule)
{
    struct list rows = {0};
    shape_add(&pool, &rows, &row_shape, &(struct row){"a", PROFILE_NULL, 7, false});
    shape_add(&pool, &rows, &row_shape, &(struct row){"a", 2, 5, true});
    struct row *row = shape_add(&pool, &rows, &row_shape, &(struct row){"a", 3, 6, false});
    cr_assert(rows.count == 1 && row->count == 5 && row->least == 5 && row->any);

    shape_add(&pool, &rows, &row_shape, &(struct row){.name = "a", .count = INT64_MAX});
    cr_assert_eq(row->count, INT64_MAX);
}

Test(shapes, long_lists_merge_by_key_and_copy_their_texts)
{
    enum { NAMES = 100, ROUNDS = 3 };
    struct list rows = {0};
    char name[16];
    for (int i = 0; i < NAMES * ROUNDS; i++) {
        snprintf(name, sizeof name, "%d", i % NAMES);
        shape_add(&pool, &rows, &row_shape, &(struct row){.name = name, .count = 1});
    }
    cr_assert_eq(rows.count, NAMES);
    struct row *row = shape_find(&rows, &row_shape, &(struct row){.name = "42"});
    cr_assert(row == rows.items[42] && row->count == ROUNDS);
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

static void check_shape(const struct shape *shape, json_t *names, json_t *keys)
{
    json_t *known = json_object_get(names, shape->name);
    cr_expect(!known || json_integer_value(known) == (intptr_t)shape, "two are %s", shape->name);
    json_object_set_new(names, shape->name, json_integer((intptr_t)shape));
    for (const struct field *field = shape->fields; field->key; field++) {
        if (field->hidden)
            continue;
        json_t *inner_keys = field->kind == FIELD_INLINE ? json_incref(keys) : json_object();
        if (field->shape && field->kind != FIELD_DICT)
            check_shape(field->shape, names, inner_keys);
        json_decref(inner_keys);
        if (field->kind == FIELD_INLINE)
            continue;
        cr_expect_null(json_object_get(keys, field->key), "%s is there twice", field->key);
        json_object_set_new(keys, field->key, json_true());
        cr_expect(field->doc && ends_with(field->doc, "."), "%s.%s", shape->name, field->key);
        cr_expect(field->kind != FIELD_NS || ends_with(field->key, "_ns"), "%s", field->key);
        cr_expect(field->kind != FIELD_BYTES || strstr(field->key, "bytes"), "%s", field->key);
    }
}

Test(shapes, every_key_is_unique_documented_and_carries_its_unit)
{
    json_t *names = json_object();
    json_t *keys = json_object();
    check_shape(&profile_shape, names, keys);
    cr_assert_not_null(json_object_get(keys, "kernels"));
    json_decref(names);
    json_decref(keys);
}

Test(shapes, any_bytes_become_an_inert_json_string)
{
    uint64_t seed = 5;
    for (int round = 0; round < 3000; round++) {
        char bytes[9] = {0};
        for (size_t i = 0; i + 1 < sizeof bytes; i++)
            bytes[i] = (char)(random_next(&seed) % (round % 2 ? 127 : 255) + 1);
        struct text out = {.pool = &pool};
        json_add_string(&out, bytes);
        json_t *read = json_loads(text_string(&out), JSON_DECODE_ANY, NULL);
        json_t *valid = json_string(bytes);
        if (!read || (valid && !json_equal(read, valid)) || strpbrk(out.bytes, "<>&\033\n\177"))
            cr_assert_fail("%s", out.bytes);
        json_decref(read);
        json_decref(valid);
    }
}

static void fill(const struct shape *shape, void *item, uint64_t *seed);

static void *new_filled(const struct shape *shape, uint64_t *seed)
{
    void *item = shape_new(&pool, shape);
    fill(shape, item, seed);
    return item;
}

static char *random_text(uint64_t *seed)
{
    char text[40];
    snprintf(text, sizeof text, "\"é<%lu>\n", (unsigned long)random_next(seed));
    return pool_text(&pool, text);
}

static void fill_field(const struct field *field, void *member, uint64_t *seed)
{
    if (field_is_integer(field))
        *(int64_t *)member = field->kind == FIELD_PROCESS ? 0 : (int64_t)random_magnitude(seed, 62);
    else if (field->kind == FIELD_REAL)
        *(double *)member = (double)(random_next(seed) % 1000) / 8;
    else if (field->kind == FIELD_BOOL)
        *(bool *)member = random_next(seed) % 2;
    else if (field->kind == FIELD_TEXT)
        *(const char **)member = random_text(seed);
    else if (field->kind == FIELD_HISTOGRAM)
        histogram_add(&pool, member, (unsigned)(random_next(seed) % DURATION_BUCKETS), 3);
    else if (field->kind == FIELD_TEXTS)
        list_append(&pool, member, random_text(seed));
    else if (field_is_list(field))
        list_append(&pool, member, new_filled(field->shape, seed));
    else if (field->kind == FIELD_OPTIONAL)
        *(void **)member = new_filled(field->shape, seed);
    else
        fill(field->shape, member, seed);
}

static void fill(const struct shape *shape, void *item, uint64_t *seed)
{
    for (const struct field *field = shape->fields; field->key; field++)
        if (!field->hidden && !(field->nullable && random_next(seed) % 4 == 0))
            fill_field(field, field_in(field, item), seed);
}

static struct profile *random_profile(uint64_t *seed)
{
    struct profile *profile = profile_new(&pool);
    fill(&profile_shape, profile, seed);
    profile->format = PROFILE_FORMAT;
    profile->version = PROFILE_VERSION;
    profile_derive(profile);
    return profile;
}

static const char *as_json(const struct profile *profile)
{
    struct text out = {.pool = &pool};
    json_write(&out, &profile_shape, profile);
    return text_string(&out);
}

Test(shapes, every_field_survives_writing_reading_and_copying)
{
    for (uint64_t round = 0; round < 20; round++) {
        const char *written = as_json(random_profile(&(uint64_t){round << 32}));
        const char *error = "";
        struct profile *read =
            load_profile_bytes(&pool, written, strlen(written), ABSENT_IS_ZERO, &error);
        cr_assert_not_null(read, "%s", error);
        cr_assert(strcmp(as_json(read), written) == 0);
        cr_assert(strcmp(as_json(shape_copy(&pool, &profile_shape, read)), written) == 0);
    }
}

Test(shapes, merging_profiles_renumbers_their_processes)
{
    struct profile *into = random_profile(&(uint64_t){1});
    profile_merge(into, random_profile(&(uint64_t){1 << 20}));
    cr_assert_eq(into->job.processes.count, 2);
    cr_assert_eq(((struct profile_process *)into->job.processes.items[1])->id, 1);
}
