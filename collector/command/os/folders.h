/* Makes, removes and sizes up folders. */
#ifndef COMMAND_OS_FOLDERS_H
#define COMMAND_OS_FOLDERS_H

#include <stdbool.h>
#include <stdint.h>

/* As `mkdir -p`. False sets errno. */
bool make_folders(const char *path);

/* Removes a folder of our own making, and the files in it. */
void remove_folder(const char *path);

/* Whether the library would refuse to map a record in this folder, and keep it in a spool. */
bool folder_needs_spool(const char *path);

/* Whether it is as /tmp is: others can list it and add files, and remove only their own. */
bool folder_is_shared(const char *path);

/* Whether the name is another user's, in such a folder. A link is not followed. */
bool is_anothers_in_shared_folder(const char *path);

/* UINT64_MAX on a file system that states no size. */
uint64_t free_bytes(const char *folder);

#endif
