#include "command/os/save.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command/os/files.h"

static int write_and_close(int fd, const struct text *document)
{
    int error = write_all(fd, document->bytes, document->length) ? 0 : errno;
    if (close(fd) != 0 && !error)
        error = errno;
    return error;
}

static int save_in_place(const char *path, int flags, const struct text *document)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | flags, 0666);
    return fd < 0 ? errno : write_and_close(fd, document);
}

static mode_t default_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* The temporary file is hidden and has no suffix, so that readers such as node_exporter skip it. */
static int save_by_rename(const char *path, mode_t mode, const struct text *document)
{
    const char *slash = strrchr(path, '/');
    char temporary[PATH_MAX];
    int folder_length = slash ? (int)(slash - path) + 1 : 0;
    if (snprintf(temporary, sizeof temporary, "%.*s.gpuprof-XXXXXX", folder_length, path) >=
        (int)sizeof temporary)
        return ENAMETOOLONG;
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return errno;
    fchmod(fd, mode);
    int error = write_and_close(fd, document);
    if (!error && rename(temporary, path) != 0)
        error = errno;
    if (error)
        unlink(temporary);
    return error;
}

/* A path such as /dev/fd/3. Its file is open elsewhere, so it must not be replaced by a rename. */
static bool names_a_descriptor(const char *path)
{
    return strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
           strncmp(path, "/proc/self/fd/", 14) == 0;
}

static int save_by_name(const char *path, const struct text *document)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return errno == ENOENT ? save_by_rename(path, default_mode(), document) : errno;
    if (!S_ISREG(info.st_mode) || names_a_descriptor(path))
        return save_in_place(path, O_APPEND, document);
    char target[PATH_MAX];
    if (!realpath(path, target) || access(target, W_OK) != 0)
        return errno;
    int error = save_by_rename(target, info.st_mode & 0777, document);
    /* Renaming fails if the folder is not writable, or the file is a bind mount in a container. */
    if (error == EACCES || error == EPERM || error == EBUSY || error == EROFS)
        return save_in_place(target, O_TRUNC, document);
    return error;
}

/* The descriptor for stdout or stderr, or -1. Reopening one by name would lose its file offset. */
static int stream_named(const char *path)
{
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    return strcmp(path, "/dev/stderr") == 0 ? STDERR_FILENO : -1;
}

bool save_file(const char *path, const struct text *document)
{
    if (stream_named(path) >= 0)
        return write_all(stream_named(path), document->bytes, document->length);
    errno = save_by_name(path, document);
    return errno == 0;
}

bool save_public_file(const char *path, const struct text *document)
{
    struct stat info;
    bool is_device = lstat(path, &info) == 0 && S_ISCHR(info.st_mode);
    if (is_device || stream_named(path) >= 0 || names_a_descriptor(path))
        return save_file(path, document);
    errno = save_by_rename(path, 0644, document);
    return errno == 0;
}

bool can_save_file(const char *path)
{
    if (stream_named(path) >= 0)
        return true;
    struct stat info;
    if (stat(path, &info) == 0) {
        errno = EISDIR;
        return !S_ISDIR(info.st_mode) && access(path, W_OK) == 0;
    }
    char copy[PATH_MAX];
    return errno == ENOENT && snprintf(copy, sizeof copy, "%s", path) < PATH_MAX &&
           access(dirname(copy), W_OK | X_OK) == 0;
}
