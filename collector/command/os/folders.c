#include "command/os/folders.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/mappable.h"

bool make_folders(const char *path)
{
    char prefix[PATH_MAX];
    errno = ENAMETOOLONG;
    if (snprintf(prefix, sizeof prefix, "%s", path) >= PATH_MAX)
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

bool folder_needs_spool(const char *path)
{
    if (folder_is_on_network(path))
        return true;
    char trial[PATH_MAX];
    bool fits = snprintf(trial, sizeof trial, "%s/.trial-XXXXXX", path) < PATH_MAX;
    int fd = fits ? mkostemp(trial, O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    unlink(trial);
    int error = mappable_prepare(fd);
    if (!error)
        error = mappable_reserve(fd, 0, 1);
    close(fd);
    return error == -EOPNOTSUPP;
}

bool folder_is_shared(const char *path)
{
    const mode_t by_all = S_ISVTX | S_IROTH | S_IWOTH, by_group = S_ISVTX | S_IRGRP | S_IWGRP;
    struct stat info;
    return stat(path, &info) == 0 &&
           ((info.st_mode & by_all) == by_all || (info.st_mode & by_group) == by_group);
}

bool is_anothers_in_shared_folder(const char *path)
{
    char copy[PATH_MAX];
    struct stat info;
    return lstat(path, &info) == 0 && info.st_uid != geteuid() &&
           snprintf(copy, sizeof copy, "%s", path) < PATH_MAX && folder_is_shared(dirname(copy));
}

uint64_t free_bytes(const char *folder)
{
    struct statfs info;
    if (statfs(folder, &info) != 0)
        return 0;
    return info.f_blocks ? info.f_bavail * (uint64_t)info.f_bsize : UINT64_MAX;
}
