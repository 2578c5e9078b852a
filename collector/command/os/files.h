/* Reads and writes the bytes of files. */
#ifndef COMMAND_OS_FILES_H
#define COMMAND_OS_FILES_H

#include <stdbool.h>

#include "base/text.h"

/*
 * Adds the file's bytes to `out`. "-" is standard input. Returns NULL, or what is wrong, worded to
 * follow the file's name: "is a folder".
 */
const char *file_read(struct text *out, const char *path, size_t max_bytes);

/* Reads the start of a file, such as one in /proc, and ends it with a NUL. -1 sets errno. */
long read_start(const char *path, char *text, size_t size);

/* False sets errno. */
bool write_all(int fd, const void *bytes, size_t length);

/* Whether both paths lead to one regular file. Either may be NULL. */
bool is_same_file(const char *a, const char *b);

#endif
