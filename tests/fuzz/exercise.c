#include "exercise.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command/export/export.h"
#include "command/gate/verdict/render.h"
#include "command/load/load.h"

void broken(const char *promise, const char *detail)
{
    fprintf(stderr, "broken promise: %s: %s\n", promise, detail);
    abort();
}

static void expect_inert(const struct text *out, const char *format)
{
    for (size_t i = 0; i < out->length; i++)
        if ((unsigned char)out->bytes[i] < ' ' && out->bytes[i] != '\n')
            broken("output holds no control character", format);
}

static void expect_json(const struct text *out)
{
    json_error_t error;
    json_t *root = json_loadb(out->bytes, out->length, JSON_DECODE_INT_AS_REAL, &error);
    if (!root)
        broken("JSON is valid", error.text);
    json_decref(root);
}

void exercise_views(struct pool *pool, const struct profile *profile)
{
    char *names = pool_text(pool, EXPORT_FORMAT_NAMES);
    for (const char *name; (name = strsep(&names, "|"));) {
        struct text out = {.pool = pool};
        export_find(name)->write(&out, profile, &(struct text_style){0});
        const char *error;
        if (strcmp(name, "json") == 0 &&
            !load_profile_bytes(pool, out.bytes, out.length, ABSENT_IS_ZERO, &error))
            broken("a profile that is written can be read", error);
        if (strcmp(name, "perfetto") == 0)
            expect_json(&out);
        else if (strcmp(name, "html") != 0)
            expect_inert(&out, name);
    }
}

void exercise_verdict(struct verdict *verdict)
{
    verdict_finish(verdict, false);
    for (int format = VERDICT_TEXT; format <= VERDICT_JUNIT; format++) {
        struct text out = {.pool = verdict->pool};
        verdict_write(&out, verdict, format, &(struct text_style){0});
        expect_inert(&out, "verdict");
        if (format == VERDICT_JSON)
            expect_json(&out);
    }
}
