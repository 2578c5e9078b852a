#include "command/os/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "command/export/export.h"
#include "record/folder.h"

static bool copy_path(char copy[PATH_MAX], const char *path)
{
    errno = ENAMETOOLONG;
    return snprintf(copy, PATH_MAX, "%s", path) < PATH_MAX;
}

bool make_folders(const char *path)
{
    char prefix[PATH_MAX];
    if (!copy_path(prefix, path))
        return false;
    for (char *slash = strchr(prefix, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(prefix, 0777); /* the last step finds the cause of any failure */
        *slash = '/';
    }
    struct stat info;
    if ((mkdir(path, 0777) != 0 && errno != EEXIST) || stat(path, &info) != 0)
        return false;
    errno = ENOTDIR;
    return S_ISDIR(info.st_mode);
}

bool write_all(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t count = write(fd, (const char *)bytes + done, length - done);
        if (count < 0 && errno != EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

/* Opening these again by name would start over at the top of a file that they are sent to. */
static int stream_named(const char *path)
{
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    return strcmp(path, "/dev/stderr") == 0 ? STDERR_FILENO : -1;
}

bool save_file(const char *path, const void *bytes, size_t length)
{
    if (stream_named(path) >= 0)
        return write_all(stream_named(path), bytes, length);
    errno = export_save(path, &(struct text){.bytes = (char *)bytes, .length = length});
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
    char folder[PATH_MAX];
    return errno == ENOENT && copy_path(folder, path) && access(dirname(folder), W_OK | X_OK) == 0;
}

long read_start(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return -1;
    size_t length = 0;
    ssize_t count = 0;
    while (length + 1 < size && (count = read(fd, text + length, size - 1 - length)) > 0)
        length += (size_t)count;
    close(fd);
    text[length] = '\0';
    return count < 0 ? -1 : (long)length;
}

void remove_folder(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
    rmdir(path);
}

bool is_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool can_reserve_blocks(int fd, bool is_btrfs)
{
    if (is_btrfs && ioctl(fd, FS_IOC_SETFLAGS, &(long){FS_NOCOW_FL}) != 0)
        return false;
    /* Under a size limit of 0, even one byte would raise SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur == 0)
        return true;
    return fallocate(fd, 0, 0, 1) == 0 || errno != EOPNOTSUPP;
}

bool folder_needs_spool(const char *path)
{
    struct statfs info;
    if (statfs(path, &info) != 0)
        return false;
    if (folder_type_is_network((uint64_t)info.f_type))
        return true;
    char trial[PATH_MAX];
    bool fits = snprintf(trial, sizeof trial, "%s/.trial-XXXXXX", path) < PATH_MAX;
    int fd = fits ? mkostemp(trial, O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    unlink(trial);
    bool can_reserve = can_reserve_blocks(fd, (uint32_t)info.f_type == BTRFS_SUPER_MAGIC);
    close(fd);
    return !can_reserve;
}

uint64_t free_bytes(const char *folder)
{
    struct statfs info;
    if (statfs(folder, &info) != 0)
        return 0;
    return info.f_blocks ? info.f_bavail * (uint64_t)info.f_bsize : UINT64_MAX;
}
