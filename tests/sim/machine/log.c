#include "machine/log.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "machine/machine.h"

enum { CHUNK_BYTES = 256 << 10, LINE_BYTES = 256 };

static char path[PATH_MAX];
static char *chunk;
static size_t written;

static void append(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++, written++) {
        if (written % CHUNK_BYTES == 0) {
            if (chunk)
                munmap(chunk, CHUNK_BYTES);
            chunk = machine_map_file(path, written, CHUNK_BYTES);
        }
        /* In order, so that a kill leaves whole lines and then at most one without its end. */
        ((volatile char *)chunk)[written % CHUNK_BYTES] = text[i];
    }
}

static bool is_wanted(void)
{
    const char *folder = machine()->log_folder;
    /* The time tells apart the programs that one process executes. */
    if (folder && !*path)
        snprintf(path, sizeof path, "%s/%d-%llu.log", folder, getpid(),
                 (unsigned long long)machine_now_ns());
    return folder;
}

void log_line(const char *format, ...)
{
    if (!is_wanted())
        return;
    char line[LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    append(line, strlen(line));
    append("\n", 1);
}

void log_text(const char *what, uint32_t id, const char *text)
{
    if (!is_wanted())
        return;
    char start[40];
    append(start, (size_t)snprintf(start, sizeof start, "%s id=%u hex=", what, id));
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        append((char[]){"0123456789abcdef"[*byte >> 4], "0123456789abcdef"[*byte & 15]}, 2);
    append("\n", 1);
}

void log_look_ahead(void)
{
    size_t ahead = written % CHUNK_BYTES + LINE_BYTES;
    if (written % CHUNK_BYTES && ahead < CHUNK_BYTES)
        ((volatile char *)chunk)[ahead] = '\0';
}

void log_after_fork(void)
{
    *path = '\0';
    chunk = NULL;
    written = 0;
}
