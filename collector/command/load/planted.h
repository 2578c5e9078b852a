/* The files that say what a folder is. In a shared folder, anybody can make one of their names. */
#ifndef COMMAND_LOAD_PLANTED_H
#define COMMAND_LOAD_PLANTED_H

#include <stdbool.h>

/* Whether it is in a shared folder, and not the reader's, root's or the folder's owner's. */
bool is_planted(const char *path);

/* Whether `gpuprof watch` moves the folder's finished records into its database. */
bool folder_is_watched(const char *folder);

#endif
