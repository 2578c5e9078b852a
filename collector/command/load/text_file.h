/* Text files as people save them: UTF-8, with or without a BOM. */
#ifndef COMMAND_LOAD_TEXT_FILE_H
#define COMMAND_LOAD_TEXT_FILE_H

#include "base/text.h"

/*
 * Puts a file's bytes into the empty `out`, less the BOM. Returns NULL, or what is wrong, worded to
 * follow the file's name: "is not UTF-8 text...".
 */
const char *text_of_file(struct text *out, const void *bytes, size_t length);

/* The line trimmed, with single spaces, and ASCII for Unicode's double quotes, <= and >=. */
char *text_tidied(struct pool *pool, const char *line);

#endif
