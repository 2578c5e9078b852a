#include "core/folders.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>

#include "core/line.h"
#include "core/private.h"
#include "core/sys.h"
#include "record/folder.h"

static int make_folder(const char *path, mode_t mode)
{
    int error = (int)sys_call(SYS_mkdirat, AT_FDCWD, (long)path, mode, 0);
    return error == -EEXIST ? 0 : error;
}

static int make_folder_up_to(char *path, char *slash)
{
    *slash = '\0';
    int error = make_folder(path, 0777);
    *slash = '/';
    return error;
}

int folders_make_for(char *path)
{
    char *last = strrchr(path, '/');
    int error = last && last != path ? make_folder_up_to(path, last) : 0;
    if (error != -ENOENT)
        return error;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        int failure = make_folder_up_to(path, slash);
        error = failure == -ENOENT && error != -ENOENT ? error : failure;
    }
    return error;
}

void folders_visit(const char *path, void (*visit)(int folder, const char *name, void *context),
                   void *context)
{
    enum { NAMES_BYTES = 16 * 1024 };
    int folder = sys_open(path, O_RDONLY | O_DIRECTORY, 0);
    if (folder < 0)
        return;
    char *names = private_map(NAMES_BYTES);
    long length;
    while (names && (length = sys_call(SYS_getdents64, folder, (long)names, NAMES_BYTES, 0)) > 0) {
        for (const char *at = names; at < names + length;) {
            const struct dirent64 *entry = (const void *)at;
            visit(folder, entry->d_name, context);
            at += entry->d_reclen;
        }
    }
    if (names)
        private_unmap(names, NAMES_BYTES);
    sys_close(folder);
}

bool folders_is_sticky(const char *path)
{
    struct stat info;
    return sys_stat(path, &info) == 0 && (info.st_mode & S_ISVTX);
}

bool folders_is_own_file(const struct stat *info)
{
    return S_ISREG(info->st_mode) && info->st_nlink == 1 &&
           info->st_uid == (uid_t)sys_call(SYS_geteuid, 0, 0, 0, 0);
}

int folders_open_own_file(const char *path, int flags)
{
    int fd = sys_open(path, flags | O_NOFOLLOW | O_NONBLOCK, 0600);
    struct stat info;
    if (fd < 0 || (sys_fstat(fd, &info) == 0 && folders_is_own_file(&info)))
        return fd;
    sys_close(fd);
    return -EACCES;
}

/* Anyone may make a folder of that name, so it has to prove to be this user's own. */
bool folders_find_default_spool(char path[DEFAULT_SPOOL_BYTES])
{
    uid_t uid = (uid_t)sys_call(SYS_geteuid, 0, 0, 0, 0);
    struct line folder = line_start(path, DEFAULT_SPOOL_BYTES);
    line_add(&folder, RECORD_DEFAULT_SPOOL);
    line_add_number(&folder, uid);
    struct stat info;
    sys_stat_link(AT_FDCWD, path, &info);
    return S_ISDIR(info.st_mode) && info.st_uid == uid && !(info.st_mode & 022);
}

int folders_make_default_spool(char path[DEFAULT_SPOOL_BYTES])
{
    if (folders_find_default_spool(path))
        return 0;
    int error = make_folder(path, 0700);
    if (error)
        return error;
    return folders_find_default_spool(path) ? 0 : -EACCES;
}
