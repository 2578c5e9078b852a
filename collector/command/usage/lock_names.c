#include "command/usage/lock_names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/path.h"
#include "base/text.h"

enum { UUID_HEAD_DIGITS = 8, MOST_NUMBER_DIGITS = 2 };

/* What follows "gpu" or "cuda" in the name, past one separator; NULL if it has neither. */
static const char *after_word(const char *name)
{
    const char *gpu = strcasestr(name, "gpu"), *cuda = strcasestr(name, "cuda");
    const char *rest = gpu ? gpu + strlen("gpu") : cuda ? cuda + strlen("cuda") : NULL;
    return rest && *rest && strchr("-_.:", *rest) ? rest + 1 : rest;
}

bool lock_may_be_for(const char *path, const char *gpu_uuid, int64_t gpu_number)
{
    const char *rest = after_word(path_base_name(path));
    while (rest && after_word(rest))
        rest = after_word(rest);
    if (!rest)
        return true;
    if (strspn(rest, "0123456789abcdef") == UUID_HEAD_DIGITS && rest[UUID_HEAD_DIGITS] == '-')
        return !gpu_uuid || memmem(gpu_uuid, strlen(gpu_uuid), rest, UUID_HEAD_DIGITS);
    size_t digits = strspn(rest, "0123456789");
    bool is_one_number =
        digits > 0 && digits <= MOST_NUMBER_DIGITS &&
        !(rest[digits] && rest[digits] != '.' && isdigit((unsigned char)rest[digits + 1]));
    return !is_one_number || gpu_number < 0 || strtol(rest, NULL, 10) == gpu_number;
}

char *lock_name(struct pool *pool, const char *path)
{
    struct text name = {.pool = pool};
    const char *base = path_base_name(path);
    for (const char *at = path; *at; at++) {
        if (at < base || !isdigit((unsigned char)*at))
            text_add_char(&name, *at == '\n' ? '?' : *at);
        else if (!isdigit((unsigned char)at[1]))
            text_add_char(&name, '#');
    }
    return pool_text(pool, text_string(&name));
}
