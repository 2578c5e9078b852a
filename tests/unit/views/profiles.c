/* A saved profile may hold anything that its shapes allow. Every view must still be well formed. */
#include <jansson.h>
#include <math.h>

#include "command/export/export.h"
#include "fixture.h"
#include "report/advice/advice.h"
#include "report/labels/display.h"

static void fill(uint64_t *seed, const struct shape *shape, void *item, int depth);

/* Large, but no larger than a week's job makes them. */
static bool is_plausible;

static int64_t plausible_number(uint64_t *seed, const struct field *field)
{
    uint64_t limit = field->kind == FIELD_COUNT     ? 999999999
                     : field->kind == FIELD_PROCESS ? 3
                     : field->kind != FIELD_NUMBER  ? UINT64_C(1) << draw(seed, 50)
                     : strstr(field->key, "id")     ? 4194304
                                                    : 256;
    return (int64_t)draw(seed, limit);
}

static int64_t any_number(uint64_t *seed, const struct field *field)
{
    static const int64_t edges[] = {0, 0, 1, 2, 100, 5000, 1 << 30, INT64_C(1) << 40, INT64_MAX};
    if (field->nullable && draw(seed, 4) == 0)
        return PROFILE_NULL;
    if (is_plausible)
        return plausible_number(seed, field);
    if (field->kind == FIELD_NUMBER && draw(seed, 8) == 0)
        return draw(seed, 2) ? -1 : -INT64_MAX;
    return edges[draw(seed, field->kind == FIELD_PROCESS ? 5 : sizeof edges / sizeof *edges)];
}

static const char *any_text(uint64_t *seed, const struct field *field)
{
    static const char *const words[] = {"hold",    "memory", "range",  "mark", "sync",
                                        "running", "host",   "launch", "copy"};
    static const char *const resources[] = {RESOURCE_LOCK, RESOURCE_ROOM, RESOURCE_VRAM};
    if (field->nullable && draw(seed, 3) == 0)
        return NULL;
    if ((strcmp(field->key, "resource") == 0 || strcmp(field->key, "waiting_for") == 0) &&
        draw(seed, 4) > 0)
        return resources[draw(seed, 3)];
    if (is_plausible && (strcmp(field->key, "end") == 0 || strcmp(field->key, "kind") == 0))
        return "unknown";
    return draw(seed, 2) ? words[draw(seed, sizeof words / sizeof *words)] : awkward_name(seed, 20);
}

static void *any_item(uint64_t *seed, const struct shape *shape, int depth)
{
    void *item = shape_new(&pool, shape);
    fill(seed, shape, item, depth + 1);
    return item;
}

static void fill_field(uint64_t *seed, const struct field *field, void *place, int depth)
{
    uint64_t items = draw(seed, depth == 0 && draw(seed, 8) == 0 ? 40 : depth < 2 ? 4 : 2);
    if (field_is_integer(field))
        *(int64_t *)place = any_number(seed, field);
    else if (field->kind == FIELD_REAL)
        *(double *)place = (const double[]){NAN, 0.5, -3, 1e300}[draw(seed, is_plausible ? 2 : 4)];
    else if (field->kind == FIELD_BOOL)
        *(bool *)place = draw(seed, 2);
    else if (field->kind == FIELD_TEXT)
        *(const char **)place = any_text(seed, field);
    else if (field->kind == FIELD_OBJECT || field->kind == FIELD_INLINE)
        fill(seed, field->shape, place, depth);
    else if (field->kind == FIELD_OPTIONAL && items)
        *(void **)place = any_item(seed, field->shape, depth);
    else if (field->kind != FIELD_HISTOGRAM)
        while (items-- > 0)
            list_append(&pool, place,
                        field->kind == FIELD_TEXTS ? (void *)awkward_name(seed, 6)
                                                   : any_item(seed, field->shape, depth));
}

static void fill(uint64_t *seed, const struct shape *shape, void *item, int depth)
{
    for (const struct field *field = shape->fields; field->key; field++)
        if (!field->hidden)
            fill_field(seed, field, field_in(field, item), depth);
}

/* Fails unless each line is safe to display. */
static const char *written(const struct profile *profile, const char *format)
{
    struct text out = {.pool = &pool};
    export_find(format)->write(&out, profile, &(struct text_style){0});
    cr_assert(out.length > 0 || strcmp(format, "prometheus") == 0, "%s is empty", format);
    for (const char *at = text_string(&out); *at; at = strchr(at, '\n') + 1) {
        const char *line = pool_text_bytes(&pool, at, strcspn(at, "\n"));
        if (strcmp(display_safe(&pool, line), line) != 0)
            cr_assert_fail("%s: %s", format, display_safe(&pool, line));
    }
    return text_string(&out);
}

static void assert_json(const char *text, size_t flags)
{
    json_error_t error;
    json_t *value = json_loads(text, flags | JSON_REJECT_DUPLICATES, &error);
    cr_assert_not_null(value, "line %d: %s", error.line, error.text);
    json_decref(value);
}

Test(profiles, any_profile_gives_well_formed_views)
{
    static const char chart_data[] = "id=\"chart-data\">";
    for (uint64_t round = 0; round < 150; round++) {
        uint64_t seed = round;
        struct profile *profile = profile_new(&pool);
        fill(&seed, &profile_shape, profile, 0);
        if (round % 2)
            advise(profile);
        written(profile, "text");
        written(profile, "markdown");
        written(profile, "prometheus");
        assert_json(written(profile, "perfetto"), 0);
        assert_json(strstr(written(profile, "html"), chart_data) + strlen(chart_data),
                    JSON_DISABLE_EOF_CHECK);
        pool_free(&pool);
    }
}

Test(profiles, any_plausible_profile_fits_80_columns)
{
    is_plausible = true;
    for (uint64_t round = 0; round < 150; round++) {
        uint64_t seed = round;
        struct profile *profile = profile_new(&pool);
        fill(&seed, &profile_shape, profile, 0);
        for (const char *at = written(profile, "text"); *at; at = strchr(at, '\n') + 1) {
            const char *line = pool_text_bytes(&pool, at, strcspn(at, "\n"));
            if (display_width(line) > 80)
                cr_assert_fail("%s", line);
        }
        pool_free(&pool);
    }
}
