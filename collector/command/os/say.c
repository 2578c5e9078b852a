#include "command/os/say.h"

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static bool is_control(uint32_t character)
{
    bool turns_direction = (character >= 0x202a && character <= 0x202e) ||
                           (character >= 0x2066 && character <= 0x2069);
    return character < 0x20 || (character >= 0x7f && character < 0xa0) || turns_direction;
}

void mask_controls(char *text)
{
    char *out = text;
    while (*text) {
        uint32_t character;
        size_t length = utf8_decode(text, &character);
        if (is_control(character) || (character == 0xfffd && length == 1)) {
            *out++ = '?';
        } else {
            memmove(out, text, length);
            out += length;
        }
        text += length;
    }
    *out = '\0';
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
        fprintf(stderr, "gpuprof: %s\n", message);
        free(message);
    }
    errno = saved_errno;
}
