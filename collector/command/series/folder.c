#include "command/series/folder.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command/os/folders.h"
#include "command/os/printf.h"
#include "command/os/save.h"
#include "command/os/say.h"
#include "report/json/json.h"

const char *folder_for_run(struct pool *pool, const char *parent, int64_t *number)
{
    /* The runs of an earlier series in the same folder stay, and these are numbered after them. */
    for (bool usable = make_folders(parent); usable; usable = errno == EEXIST) {
        const char *path = pool_printf(pool, "%s/run-%03" PRId64, parent, ++*number);
        if (mkdir(path, 0777) == 0)
            return path;
    }
    say("cannot make a folder in %s: %s; this run's files are not kept", parent, strerror(errno));
    return NULL;
}

void folder_save_profile(const char *folder, const char *name, const struct profile *profile)
{
    struct pool scratch = {0};
    struct text json = {.pool = &scratch};
    json_write(&json, &profile_shape, profile);
    const char *path = pool_printf(&scratch, "%s/%s", folder, name);
    if (!save_file(path, &json))
        say("cannot write %s: %s", path, strerror(errno));
    pool_free(&scratch);
}

const char *read_tail(struct pool *pool, int fd, size_t bytes)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return "";
    off_t start = status.st_size > (off_t)bytes ? status.st_size - (off_t)bytes : 0;
    char *tail = pool_alloc(pool, bytes + 1);
    ssize_t length = pread(fd, tail, bytes, start);
    while (length > 0 && tail[length - 1] == '\n')
        tail[--length] = '\0';
    const char *first_break = strchr(tail, '\n');
    return start > 0 && first_break ? first_break + 1 : tail;
}

void say_tail(const char *tail)
{
    while (*tail) {
        size_t length = strcspn(tail, "\n");
        say("  | %.*s", (int)length, tail);
        tail += length + (tail[length] != '\0');
    }
}
