#include "command/load/load.h"

#include <string.h>
#include <strings.h>

#include "command/load/fields.h"
#include "command/load/saved_names.h"
#include "command/load/text_file.h"
#include "command/os/files.h"
#include "command/os/printf.h"
#include "report/labels/python.h"

#define HOW_TO_MAKE_ONE "make one with `gpuprof run --json FILE` or GPUPROF_FORMAT=json"

static bool nests_deeper_than(json_t *value, int levels)
{
    if (!json_is_array(value) && !json_is_object(value))
        return false;
    bool is_deeper = levels == 0;
    for (size_t i = 0; !is_deeper && i < json_array_size(value); i++)
        is_deeper = nests_deeper_than(json_array_get(value, i), levels - 1);
    for (void *at = json_object_iter(value); !is_deeper && at;
         at = json_object_iter_next(value, at))
        is_deeper = nests_deeper_than(json_object_iter_value(at), levels - 1);
    return is_deeper;
}

static const char *too_deep(struct pool *pool)
{
    return pool_printf(pool, "nests deeper than the limit of %d levels", LOAD_MAX_DEPTH);
}

static const char *why_not_json(struct pool *pool, const json_error_t *error)
{
    if (json_error_code(error) == json_error_stack_overflow)
        return too_deep(pool);
    if (json_error_code(error) == json_error_premature_end_of_input)
        return pool_printf(pool, "is cut short: its JSON breaks off at line %d", error->line);
    if (json_error_code(error) == json_error_end_of_input_expected)
        return pool_printf(pool, "has more text after the profile, at line %d", error->line);
    return pool_printf(pool, "is not valid JSON at line %d, column %d: %s", error->line,
                       error->column, error->text);
}

static const char *parse(struct pool *scratch, struct pool *pool, const void *bytes, size_t length,
                         json_t **root)
{
    if (length > LOAD_MAX_BYTES)
        return pool_printf(pool, "is larger than the limit of %d MiB", LOAD_MAX_BYTES >> 20);
    if (length >= 8 && memcmp(bytes, "GPUPROF\n", 8) == 0)
        return "is a record file, not a profile; convert it with `gpuprof report --format json`";
    struct text text = {.pool = scratch};
    const char *error = text_of_file(&text, bytes, length);
    if (error)
        return pool_text(pool, error);

    const char *start = text_string(&text) + strspn(text_string(&text), " \t\r\n");
    if (!*start)
        return "is empty; " HOW_TO_MAKE_ONE;
    if (*start != '{')
        return "is not a gpuprof profile in JSON; " HOW_TO_MAKE_ONE;
    json_error_t json_error;
    *root = json_loadb(text.bytes, text.length, 0, &json_error);
    if (!*root)
        return why_not_json(pool, &json_error);
    return nests_deeper_than(*root, LOAD_MAX_DEPTH) ? too_deep(pool) : NULL;
}

static const char *check_version(struct pool *pool, json_t *root)
{
    const char *format = json_string_value(member_of(root, "format"));
    if (!format || strcasecmp(format, PROFILE_FORMAT) != 0)
        return "is not a gpuprof profile: it lacks \"format\": \"" PROFILE_FORMAT "\"";
    double version = json_number_value(member_of(root, "version"));
    if (version < 1)
        return "is not a gpuprof profile: its \"version\" is missing, or no number";
    if (version > PROFILE_VERSION)
        return pool_printf(pool,
                           "has format version %g, and this gpuprof reads up to %d; upgrade it",
                           version, PROFILE_VERSION);
    return NULL;
}

/* Process ids are used as indexes into `processes`, so each must equal its position. */
static const char *check_process_ids(struct pool *pool, json_t *processes)
{
    for (size_t i = 0; i < json_array_size(processes); i++) {
        json_t *id = member_of(json_array_get(processes, i), "id");
        if (!json_is_number(id) || json_number_value(id) != (double)i)
            return pool_printf(pool, "is damaged: processes[%zu].id should be %zu", i, i);
    }
    return NULL;
}

static const char *read_profile(struct profile *profile, json_t *root, enum load_absent absent)
{
    json_t *processes = member_of(root, "processes");
    const char *error = check_version(profile->pool, root);
    if (!error)
        error = check_process_ids(profile->pool, processes);
    if (error)
        return error;

    struct field_reader reader = {.pool = profile->pool,
                                  .absent = absent,
                                  .process_count = (int64_t)json_array_size(processes)};
    if (!read_fields(&reader, &profile_shape, root, profile))
        return pool_printf(profile->pool, "is damaged: %s %s", reader.place + 1, reader.fault);
    profile->format = PROFILE_FORMAT;
    return NULL;
}

struct profile *load_profile_bytes(struct pool *pool, const void *bytes, size_t length,
                                   enum load_absent absent, const char **error)
{
    struct pool scratch = {0};
    json_t *root = NULL;
    *error = parse(&scratch, pool, bytes, length, &root);
    pool_free(&scratch);
    struct profile *profile = profile_new(pool);
    if (!*error)
        *error = read_profile(profile, root, absent);
    json_decref(root);
    if (!*error)
        python_files_tell_apart(profile);
    return *error ? NULL : profile;
}

struct profile *load_profile_as(struct pool *pool, const char *path, enum load_absent absent,
                                const char **error)
{
    struct pool scratch = {0};
    struct text content = {.pool = &scratch};
    struct profile *profile = NULL;
    const char *fault = file_read(&content, path, LOAD_MAX_BYTES);
    if (!fault)
        profile = load_profile_bytes(pool, text_string(&content), content.length, absent, &fault);
    if (profile)
        name_saved_profile(profile);
    const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
    *error = fault ? pool_printf(pool, "%s %s", name, fault) : NULL;
    pool_free(&scratch);
    return profile;
}

struct profile *load_profile(struct pool *pool, const char *path, const char **error)
{
    return load_profile_as(pool, path, ABSENT_IS_ZERO, error);
}
