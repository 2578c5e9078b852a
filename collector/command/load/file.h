/* Text files as people save them: UTF-8 with or without a BOM, or UTF-16 as PowerShell writes it.
 */
#ifndef COMMAND_LOAD_FILE_H
#define COMMAND_LOAD_FILE_H

#include "base/text.h"

/* These return NULL, or what is wrong, without its subject: "is a folder". */

/* Adds the file's bytes to `out`. "-" is standard input. */
const char *file_read(struct text *out, const char *path, size_t max_bytes);

/* Adds `bytes` to `out` as UTF-8 with no BOM. */
const char *file_decode(struct text *out, const void *bytes, size_t length);

/* The line with single spaces, and with ASCII for what a word processor puts in its place. */
char *text_tidied(struct pool *pool, const char *line);

#endif
