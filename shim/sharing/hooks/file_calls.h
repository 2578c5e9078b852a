/* What the hooks of open, close, dup, read, write and rename do around the real call. */
#ifndef SHIM_SHARING_HOOKS_FILE_CALLS_H
#define SHIM_SHARING_HOOKS_FILE_CALLS_H

#include "sharing/locks/actor.h"

/* Before a call that names a path: its start, or 0 if the thread has nothing going on. */
uint64_t path_call_begin(void);

/* These follow a success, so their paths are readable. */
void file_opened(int fd, const char *path, int flags, uint64_t start_ns);
void file_renamed(const char *old_path, int new_folder, const char *new_path, uint64_t start_ns);
void file_duplicated(int old_fd, int new_fd);

/* Returns the start of a read or write, or 0 if it is of no interest. */
uint64_t file_access_begin(int fd);
void file_access_end(int fd, enum event_kind kind, uint64_t start_ns);

struct closing {
    int fd;
    struct open_file *file;
    uint64_t start_ns;
};

/* The descriptor is untracked before the real call, after which its number is anyone's. */
struct closing file_close_begin(int fd);
void file_close_end(const struct closing *closing);

/* For dup2, which closes nothing if it fails. */
void file_close_undo(const struct closing *closing);

#endif
