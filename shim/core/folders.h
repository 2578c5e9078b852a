/* The folders that the library's files go in. Other users may be able to write to them. */
#ifndef SHIM_CORE_FOLDERS_H
#define SHIM_CORE_FOLDERS_H

#include <stdbool.h>
#include <sys/stat.h>

/*
 * Makes the folder of the file `path`, with all its parents. Returns 0 or minus the error number.
 * `path` is changed meanwhile.
 */
int folders_make_for(char *path);

/* Calls `visit` with the folder's descriptor and each name in it. */
void folders_visit(const char *path, void (*visit)(int folder, const char *name, void *context),
                   void *context);

/* Whether users share the folder and cannot remove each other's files. */
bool folders_is_sticky(const char *path);

/* Whether it is a plain file of this user's, with no other name. */
bool folders_is_own_file(const struct stat *info);

/* Opens only such a file. Returns the descriptor, or minus the error number. */
int folders_open_own_file(const char *path, int flags);

enum { DEFAULT_SPOOL_BYTES = 64 };

/* Writes the default spool folder's path. Returns whether it exists and is this user's own. */
bool folders_find_default_spool(char path[DEFAULT_SPOOL_BYTES]);

/* As folders_find_default_spool, but makes it if need be. Returns 0 or minus the error number. */
int folders_make_default_spool(char path[DEFAULT_SPOOL_BYTES]);

#endif
