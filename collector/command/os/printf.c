#include "command/os/printf.h"

#include <stdio.h>

char *pool_vprintf(struct pool *pool, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size_t size = length > 0 ? (size_t)length + 1 : 1;
    char *text = pool_alloc(pool, size);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *pool_printf(struct pool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = pool_vprintf(pool, format, arguments);
    va_end(arguments);
    return text;
}
