/* Writes a file so that a reader, such as node_exporter, sees the old one or the new one whole. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command/export/export.h"

static int write_and_close(int fd, const struct text *document)
{
    int error = 0;
    for (size_t done = 0; done < document->length && !error;) {
        ssize_t written = write(fd, document->bytes + done, document->length - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            error = errno;
    }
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

/* The temporary name is hidden and has no ending that a collector of files looks for. */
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

/* Such as /dev/stdout: whatever it leads to is open elsewhere, and must keep its place. */
static bool names_a_descriptor(const char *path)
{
    return strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
           strncmp(path, "/proc/self/fd/", 14) == 0;
}

int export_save(const char *path, const struct text *document)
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
    /* A writable file in a closed folder, or one that is mounted into a container on its own. */
    if (error == EACCES || error == EPERM || error == EBUSY || error == EROFS)
        return save_in_place(target, O_TRUNC, document);
    return error;
}
