/*
 * A tally's file, in a folder where others may plant any name. Only a regular file of the reader's
 * own is read, and it is only ever replaced, never written to. Its lock is on the file itself,
 * which nobody else can open.
 */
#ifndef COMMAND_METRICS_TALLY_FILE_H
#define COMMAND_METRICS_TALLY_FILE_H

#include "base/text.h"

struct tally_file {
    const char *folder;
    const char *path; /* NULL if there is none */
    int fd;           /* holds the lock; or -1 */
    struct text content;
};

/*
 * Finds or makes the file, locks it and reads it. `run_id` may be NULL. Returns 0 or an errno,
 * which is ETIMEDOUT if another reader kept the lock.
 */
int tally_file_open(struct tally_file *file, struct pool *pool, const char *folder,
                    const char *run_id);

/* Keeps the lock. Returns 0 or an errno. */
int tally_file_replace(struct tally_file *file, const struct text *content);

/* Removes a file that is still empty. May be repeated. */
void tally_file_close(struct tally_file *file);

#endif
