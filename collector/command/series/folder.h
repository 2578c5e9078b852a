/* What a series leaves on disk: a folder for each run, with its records, output and profile. */
#ifndef COMMAND_SERIES_FOLDER_H
#define COMMAND_SERIES_FOLDER_H

#include "report/profile/profile.h"

/* Makes the next free `parent`/run-NNN from `*number` on. NULL after a message. */
const char *folder_for_run(struct pool *pool, const char *parent, int64_t *number);

/* A failure is reported on stderr, and is not fatal. */
void folder_save_profile(const char *folder, const char *name, const struct profile *profile);

/* The last whole lines of a file, in at most `bytes`, with no newline at the end. */
const char *read_tail(struct pool *pool, int fd, size_t bytes);

/* Repeats the lines of a tail on stderr, indented. */
void say_tail(const char *tail);

#endif
