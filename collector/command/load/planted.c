#include "command/load/planted.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "command/os/folders.h"

bool is_planted(const char *path)
{
    char copy[PATH_MAX];
    struct stat file, folder;
    return is_anothers_in_shared_folder(path) && snprintf(copy, sizeof copy, "%s", path) > 0 &&
           lstat(path, &file) == 0 && stat(dirname(copy), &folder) == 0 && file.st_uid != 0 &&
           file.st_uid != folder.st_uid;
}

bool folder_is_watched(const char *folder)
{
    char path[PATH_MAX];
    struct stat info;
    return snprintf(path, sizeof path, "%s/usage.db", folder) < PATH_MAX &&
           lstat(path, &info) == 0 && S_ISREG(info.st_mode) && !is_planted(path);
}
