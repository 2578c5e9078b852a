/* Saves a file so that a reader, such as node_exporter, sees the old one or the new one whole. */
#ifndef COMMAND_OS_SAVE_H
#define COMMAND_OS_SAVE_H

#include <stdbool.h>

#include "base/text.h"

/*
 * Replaces a regular file in one step, so that a failure keeps the old one. Anything else, such as
 * a pipe or /dev/stdout, is written to. "-" is stdout. False sets errno.
 */
bool save_file(const char *path, const struct text *document);

/* For a service's file: always by a rename, which follows no link, and readable by all. */
bool save_public_file(const char *path, const struct text *document);

/* Whether save_file is likely to succeed: for finding out before a long job, not after it. */
bool can_save_file(const char *path);

#endif
