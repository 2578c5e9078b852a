#include "command/os/say.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/list.h"
#include "base/text.h"

static _Thread_local struct {
    bool is_on;
    struct round {
        struct pool pool;
        struct index messages; /* by their hashes */
    } now, before;
} news;

void say_only_news(void)
{
    pool_free(&news.before.pool);
    news.before = news.now;
    news.now = (struct round){0};
    news.is_on = true;
}

static bool is_news(const char *message)
{
    uint64_t hash = hash_text(0, message);
    if (index_find(&news.now.messages, hash, NULL, NULL))
        return false;
    index_add(&news.now.pool, &news.now.messages, hash, &news);
    return !index_find(&news.before.messages, hash, NULL, NULL);
}

void say(const char *format, ...)
{
    int saved_errno = errno;
    char *message;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&message, format, arguments);
    va_end(arguments);
    if (length >= 0) {
        mask_controls(message);
        if (!news.is_on || is_news(message))
            fprintf(stderr, "gpuprof: %s\n", message);
        free(message);
    }
    errno = saved_errno;
}
