/* Small jobs on files and folders. A failure leaves its cause in errno. */
#ifndef COMMAND_OS_FILES_H
#define COMMAND_OS_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/pool.h"
#include "report/labels/labels.h"

/* As `mkdir -p`. */
bool make_folders(const char *path);

bool write_all(int fd, const void *bytes, size_t length);

/*
 * Replaces a regular file in one step, so that no reader sees a part of it and a failure keeps the
 * old one. Anything else, such as a pipe or /dev/stdout, is written to. "-" is stdout.
 */
bool save_file(const char *path, const void *bytes, size_t length);

/* Whether save_file is likely to succeed: for finding out before a long job, not after it. */
bool can_save_file(const char *path);

/* Reads the start of a file, such as one in /proc, and ends it with a NUL. -1 on failure. */
long read_start(const char *path, char *text, size_t size);

/* Removes a folder of our own making, and the files in it. */
void remove_folder(const char *path);

/* Whether both paths lead to one regular file. Either may be NULL. */
bool is_same_file(const char *a, const char *b);

/* Whether the library would refuse to map a record in this folder, and keep it in a spool. */
bool folder_needs_spool(const char *path);

/* UINT64_MAX on a file system that states no size. */
uint64_t free_bytes(const char *folder);

#endif
