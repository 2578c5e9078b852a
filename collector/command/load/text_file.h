/* Text files as people save them: UTF-8, with or without a BOM. */
#ifndef COMMAND_LOAD_TEXT_FILE_H
#define COMMAND_LOAD_TEXT_FILE_H

#include "base/text.h"

/*
 * Puts a file's bytes into the empty `out`, less the BOM. Returns NULL, or what is wrong, without
 * its subject: "is not UTF-8 text...".
 */
const char *text_of_file(struct text *out, const void *bytes, size_t length);

/* The line with single spaces, and with ASCII for what a word processor puts in its place. */
char *text_tidied(struct pool *pool, const char *line);

#endif
