/* What the hooks of open, close, dup, read, write and rename do around the real call. */
#ifndef SHIM_SHARING_HOOKS_FILE_CALLS_H
#define SHIM_SHARING_HOOKS_FILE_CALLS_H

#include "sharing/locks/actor.h"

/* Before an open or a rename: returns the time, or 0 if the thread has no actor. */
uint64_t path_call_begin(void);

/* Call these only after the real call has succeeded, which proves the paths readable. */
void file_opened(int fd, const char *path, int flags, uint64_t start_ns);
void file_duplicated(int old_fd, int new_fd);

/* `error` is 0 or the call's errno. The paths are read only if it shows that the kernel did. */
void file_open_failed(const char *path, int flags, int error, uint64_t start_ns);
void file_renamed(const char *old_path, int new_folder, const char *new_path, int error,
                  uint64_t start_ns);

/* Returns the start of a read or write, or 0 if it is of no interest. */
uint64_t file_access_begin(int fd);
void file_access_end(int fd, enum event_kind kind, bool has_failed, uint64_t start_ns);

struct closing {
    int fd;
    struct open_file *file;
    uint64_t start_ns;
};

/* Untracks the descriptor before the real close, after which any thread may reuse its number. */
struct closing file_close_begin(int fd);
void file_close_end(const struct closing *closing, bool has_failed);

/* For dup2 and close_range, which close nothing if they fail. */
void file_close_undo(const struct closing *closing);

#endif
