#include "command/os/say.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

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
        fprintf(stderr, "gpuprof: %s\n", message);
        free(message);
    }
    errno = saved_errno;
}
